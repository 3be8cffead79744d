import pytest

from tests.factories import as_customer, make_order, token_for
from tests.live import Chat


@pytest.fixture
def orders(ada):
    return [
        make_order(
            ada, "1001", 30_000, lines=[("Mug", 2, 2_500), ("Lamp", 1, 25_000)], tracking_number="TRK1"
        ),
        make_order(ada, "1002", 10_000, lines=[("Kettle", 1, 10_000)]),
    ]


@pytest.fixture
def chat(llm, live, ada, orders):
    return Chat(live, token_for(as_customer(ada)))


@pytest.fixture(params=["chat", "responses"])
def either_protocol(request, llm, settings):
    settings.LLM_PROTOCOL = request.param
