"""Rules that the database enforces by triggers, whatever code is talking to it."""

from typing import NamedTuple

from approvals.models import MoneyEvent
from approvals.models.refunds import TERMS

REFUNDS, PAYOUTS, EVENTS = "approvals_refundrequest", "approvals_payout", "approvals_moneyevent"

REFUND_MOVES = {
    "pending_approval": ("approved", "rejected", "withdrawn", "replaced"),
    "approved": ("paid", "failed", "pending_approval"),
    "paid": ("failed",),
    "failed": ("replaced", "closed"),
}
PAYOUT_MOVES = {
    "queued": ("sent",),
    "sent": ("paid", "failed", "waiting", "unknown", "queued"),
    "waiting": ("paid", "failed"),
    "unknown": ("paid", "failed", "waiting", "sent"),
    "paid": ("failed",),
}


class Guard(NamedTuple):
    """`rule` names the trigger and is its error message. `{differs}` stands for a null-safe `<>`."""

    rule: str
    event: str
    table: str
    broken_when: str = "1 = 1"


def _changes(*columns: str) -> str:
    return " OR ".join(f"NEW.{column} {{differs}} OLD.{column}" for column in columns)


def _strays(column: str, moves: dict[str, tuple[str, ...]]) -> str:
    legal = ", ".join(f"'{old}>{new}'" for old, targets in moves.items() for new in targets)
    return f"NEW.{column} <> OLD.{column} AND OLD.{column} || '>' || NEW.{column} NOT IN ({legal})"


_EVENT_FACTS = [field.attname for field in MoneyEvent._meta.fields if field.name != "reference"]
_ITS_PAYOUT = f"SELECT 1 FROM {PAYOUTS} WHERE refund_id = NEW.id"

GUARDS = [
    Guard(
        "refund_starts_pending_or_approved",
        "INSERT",
        REFUNDS,
        "NEW.status NOT IN ('pending_approval', 'approved')",
    ),
    Guard(
        "refund_terms_never_change",
        "UPDATE",
        REFUNDS,
        _changes(*TERMS, "digest", "reason", "requester", "requested_by_id", "replaces_id"),
    ),
    Guard("refund_status_moves_legally", "UPDATE", REFUNDS, _strays("status", REFUND_MOVES)),
    Guard(
        "refund_once_sent_is_not_reviewed_again",
        "UPDATE",
        REFUNDS,
        f"NEW.status = 'pending_approval' AND EXISTS ({_ITS_PAYOUT})",
    ),
    Guard(
        "refund_is_settled_by_its_payout",
        "UPDATE",
        REFUNDS,
        f"NEW.status IN ('paid', 'failed') AND NOT EXISTS ({_ITS_PAYOUT} AND state = NEW.status)",
    ),
    Guard("refund_is_never_deleted", "DELETE", REFUNDS),
    Guard(
        "payout_needs_an_approved_refund",
        "INSERT",
        PAYOUTS,
        f"NOT EXISTS (SELECT 1 FROM {REFUNDS} WHERE id = NEW.refund_id AND status = 'approved'"
        " AND order_id = NEW.order_id AND NOT (connection_id {differs} NEW.connection_id))",
    ),
    Guard(
        "payout_terms_never_change",
        "UPDATE",
        PAYOUTS,
        _changes("refund_id", "shop_id", "order_id", "connection_id"),
    ),
    Guard("payout_state_moves_legally", "UPDATE", PAYOUTS, _strays("state", PAYOUT_MOVES)),
    # A person can give up a claim. What reached a gateway cannot be taken back or sent differently.
    Guard(
        "payout_once_sent_stays_as_sent",
        "UPDATE",
        PAYOUTS,
        "OLD.connection_id IS NOT NULL AND OLD.state <> 'queued'"
        f" AND (NEW.state = 'queued' OR {_changes('sent_at', 'variables')})",
    ),
    Guard("payout_once_sent_is_never_deleted", "DELETE", PAYOUTS, "OLD.state <> 'queued'"),
    # A reference typed by hand can name a person, so erasure may blank it.
    Guard(
        "money_event_never_changes",
        "UPDATE",
        EVENTS,
        f"{_changes(*_EVENT_FACTS)} OR NEW.reference NOT IN (OLD.reference, '')",
    ),
    Guard("money_event_is_never_deleted", "DELETE", EVENTS),
]


def create_guards(vendor: str) -> list[str]:
    statements = []
    for rule, event, table, broken_when in GUARDS:
        trigger = f"CREATE TRIGGER {rule} BEFORE {event} ON {table} FOR EACH ROW"
        if vendor == "sqlite":
            condition = broken_when.format(differs="IS NOT")
            statements.append(f"{trigger} WHEN {condition} BEGIN SELECT RAISE(ABORT, '{rule}'); END")
        else:
            statements += [
                f"CREATE FUNCTION {rule}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
                f" IF {broken_when.format(differs='IS DISTINCT FROM')} THEN"
                f" RAISE integrity_constraint_violation USING MESSAGE = '{rule}'; END IF;"
                f" RETURN {'OLD' if event == 'DELETE' else 'NEW'}; END $$",
                f"{trigger} EXECUTE FUNCTION {rule}()",
            ]
    return statements


def drop_guards(vendor: str) -> list[str]:
    drop = "DROP TRIGGER IF EXISTS {}" if vendor == "sqlite" else "DROP FUNCTION IF EXISTS {}() CASCADE"
    return [drop.format(guard.rule) for guard in GUARDS]
