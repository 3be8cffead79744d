import os
import shutil
from pathlib import Path

import pytest
from django.core.cache import cache
from hypothesis import settings as hypothesis_settings

from agent.knowledge.index import forget_indexes
from tests import factories
from tests.fakes.llm import FakeLlm
from tests.installation import Installation
from tests.live import serving
from tests.services import RedisServer, lacking, new_database, running_postgres

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since tests with real processes spend much of their time waiting."""
    return (yield) + 1


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(items):
    """After the shuffle, files with slow tests go first, so that no core is idle while the last one runs."""
    yield
    slow_files = {item.path for item in items if item.get_closest_marker("processes")}
    items.sort(key=lambda item: item.path not in slow_files)


@pytest.fixture(autouse=True)
def fresh_process_state():
    cache.clear()
    forget_indexes()


@pytest.fixture
def shop(db):
    return factories.make_shop("acme")


@pytest.fixture
def other_shop(db):
    return factories.make_shop("rival")


@pytest.fixture
def owner(shop):
    return factories.make_staff(shop, "owner")


@pytest.fixture
def reviewer(shop):
    return factories.make_staff(shop, "reviewer")


@pytest.fixture
def support(shop):
    return factories.make_staff(shop, "support")


@pytest.fixture
def ada(shop):
    return factories.make_customer(shop, "ada@example.com")


@pytest.fixture
def bob(shop):
    return factories.make_customer(shop, "bob@example.com")


@pytest.fixture(scope="session")
def sample_data():
    """The folder of real order files, which are not ours to distribute."""
    if not os.environ.get("SAMPLE_DATA"):
        pytest.skip("SAMPLE_DATA does not name a folder of sample order files")
    return Path(os.environ["SAMPLE_DATA"]).resolve()


@pytest.fixture(scope="session")
def postgres_server():
    with running_postgres() as url:
        yield url


@pytest.fixture
def redis_server():
    with RedisServer() as server:
        yield server


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    template = Installation(tmp_path_factory.mktemp("migrated"))
    template.run("migrate")
    return template.home


@pytest.fixture
def installation(tmp_path, migrated_home):
    """One machine: SQLite, with the worker inside the web process."""
    with Installation(shutil.copytree(migrated_home, tmp_path / "home")) as one_machine:
        yield one_machine


@pytest.fixture
def cluster(tmp_path, postgres_server, redis_server):
    """Many machines: PostgreSQL and Redis. Start the web processes, workers and beat that the test needs."""
    services = {"DATABASE_URL": new_database(postgres_server), "REDIS_URL": redis_server.url}
    with Installation(tmp_path / "cluster", **services) as many_machines:
        many_machines.run("migrate")
        yield many_machines


@pytest.fixture(scope="session")
def embedding_model():
    """Ask for this in any test that needs the real embedding model."""
    from agent.knowledge.embeddings import EmbeddingsUnavailable, embed

    try:
        embed(["ready"])
    except EmbeddingsUnavailable as error:
        lacking(str(error))


@pytest.fixture
def live(transactional_db):
    """The address of a real server in this process, on the test database."""
    with serving() as url:
        yield url


@pytest.fixture
def fake_llm():
    with FakeLlm() as fake:
        yield fake
    assert fake.faults == []


@pytest.fixture
def llm(fake_llm, settings):
    """A scripted model, which this process is set to use."""
    settings.OPENAI_BASE_URL, settings.LLM_PROTOCOL, settings.LLM_REASONING_EFFORT = fake_llm.url, "chat", ""
    return fake_llm
