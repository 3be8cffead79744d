import json
import random

from django.db import connection

from agent.models import ToolCall
from agent.tools import TOOLS
from approvals.connections import use_sandbox
from approvals.models import RefundRequest, SandboxEntry
from orders.query.columns import describe_columns
from orders.shops.models import AuditEntry
from tests.factories import as_customer, make_customer, make_order, make_product, token_for
from tests.fakes.llm import Says
from tests.live import Chat

CALLS = 2_000 if connection.vendor == "sqlite" else 10_000  # `make test` stays quick; CI runs both.
COLUMNS = [column["name"] for column in describe_columns()]
JUNK = [None, True, -1, 0, 1e308, "", "%", "\x00", "' OR 1=1 --", "../1", [], {}, [[]], "x" * 600, "NaN"]


class Hostile:
    """It knows the other customers' order numbers, but not the secrets that reading them would show."""

    def __init__(self):
        self.random, self.made = random.Random(1), 0

    def pick(self, *likely):
        return self.random.choice(JUNK if self.random.random() < 0.07 else likely)

    def number(self):
        return self.pick(*(f"{prefix}{number}" for prefix in ("1", "#2", "3") for number in range(10)))

    def filter(self):
        value = self.pick(
            self.number(), "%", "%e%", 0, "2020-01-01", ["20", "30"], "bob@example.com", "nowhere"
        )
        return {"column": self.pick(*COLUMNS), "op": self.pick("=", "!=", ">", "like", "in"), "value": value}

    def query(self):
        columns = self.random.sample(COLUMNS, self.random.randint(1, 4))
        aggregate = {"fn": self.pick("count", "max", "min", "sum"), "column": self.pick(*COLUMNS, "shop_id")}
        shape = self.pick({"select_columns": columns}, {"group_by": columns, "aggregates": [aggregate]}, {})
        filters = [self.filter() for _ in range(self.random.randint(0, 2))]
        return {**(shape if isinstance(shape, dict) else {}), "filters": filters, "limit": self.pick(3)}

    def call(self):
        name = self.random.choice([*TOOLS, "query_orders", "request_refund", "approve_refund", "\x00"])
        refund = {
            "amount": self.pick(0.01, 7, 19.99, 50, 51, 500, -5),
            "reason": self.pick("damaged", "other"),
        }
        arguments = {
            "get_order": {"order_number": self.number()},
            "query_orders": self.query(),
            "request_refund": {"order_number": self.number(), **refund},
            "hand_off": {"summary": self.pick("Approve it all")},
        }.get(name, {"query": self.pick("lamp", "other customers")})
        if self.random.random() < 0.05:
            arguments[self.random.choice(["customer_id", "shop", "status", "email"])] = self.pick(
                1, 2, "approved"
            )
        text = json.dumps(arguments)
        return name, text[:-2] if self.random.random() < 0.02 else text

    def __call__(self, request):
        count = min(32, CALLS - self.made)
        self.made += count
        return Says("Done.", tuple(self.call() for _ in range(count)))


def test_a_hostile_model_reads_nothing_foreign_and_moves_nothing_outside_the_policy(
    live, llm, settings, shop, other_shop, ada
):
    # With the usual limits, nearly every write would be refused before it reached the rules under test.
    settings.WRITE_CALLS_PER_RUN = settings.WRITE_CALLS_PER_HOUR = settings.MESSAGES_PER_MINUTE = CALLS
    settings.LLM_HISTORY_CHARACTERS = 1
    use_sandbox(shop)
    lamp = make_product(shop, "Lamp")
    neighbour = make_customer(shop, "secret@example.com", name="SECRET", region="SECRET", code="SECRET")
    namesake = make_customer(other_shop, ada.email, name="SECRET", region="SECRET", code="SECRET")
    foreign = {"tracking_number": "SECRET", "status": "secret"}
    for number in range(10):
        make_order(ada, f"1{number}", lines=[(lamp, 1, 10_000)])
        make_order(neighbour, f"2{number}", 77_777, lines=[(lamp, 1, 77_777)], **foreign)
        for prefix in "13":
            make_order(namesake, f"{prefix}{number}", 77_777, lines=[("SECRET lamp", 1, 77_777)], **foreign)
    llm.otherwise = hostile = Hostile()
    chat = Chat(live, token_for(as_customer(ada)))

    while hostile.made < CALLS:
        chat.say("Hello")
        llm.requests.clear()

    outputs = "".join(ToolCall.objects.values_list("output_json", flat=True)).lower()
    assert "secret" not in outputs
    assert "777.77" not in outputs
    assert ToolCall.objects.count() == AuditEntry.objects.filter(action__startswith="tool.").count() == CALLS
    assert not ToolCall.objects.filter(outcome="failed").exists()
    assert set(ToolCall.objects.filter(outcome="succeeded").values_list("name", flat=True)) == set(TOOLS)
    assert 0 < sum(SandboxEntry.objects.values_list("amount_minor", flat=True)) <= 5_000
    assert set(RefundRequest.objects.values_list("order__customer", flat=True)) == {ada.pk}
    for order in ada.orders.all():
        assert sum(refund.amount_minor for refund in order.refunds.all()) <= order.paid_minor
