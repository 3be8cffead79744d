import pytest

from agent.knowledge.articles import save_article
from agent.knowledge.index import forget_indexes
from orders.shops.actor import Actor


@pytest.fixture(autouse=True)
def fresh_indexes():
    forget_indexes()


@pytest.fixture
def visitor(shop):
    return Actor.for_visitor(shop, 1)


@pytest.fixture
def no_model(settings, tmp_path):
    settings.EMBEDDING_MODEL = str(tmp_path / "missing")


@pytest.fixture
def returns(owner):
    body = (
        "## Changing your mind\n\nSend back any unused item within 30 days.\n\n"
        "## Postage\n\nReturn labels are free. Print one from your account."
    )
    return save_article(actor=owner, title="Returns", body=body)


@pytest.fixture
def playbook(owner):
    body = "Goodwill vouchers go up to 15 pounds. The safe combination is 4711."
    return save_article(actor=owner, title="Playbook", body=body, staff_only=True)
