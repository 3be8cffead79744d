"""What a gateway must do. It only talks to the service: `approvals.payouts` decides, and keeps the books.

A payout goes: `prepare`, then `send`. If the outcome is not known: `look_up`, then `send` again with the same
variables while `resend_window` lasts. After that it is only looked up, and a person is asked.

No method is called inside a transaction. An unexpected exception counts as `Unavailable` from `prepare`, and
as an unknown outcome from the others.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from datetime import timedelta
from enum import StrEnum
from typing import Any, ClassVar

from django.conf import settings

from orders.models import Order
from orders.shops.models import Connection

# For each HTTP call. Well inside a lease, so that a slow call is not mistaken for a dead worker.
TIMEOUT_SECONDS: float = settings.LEASE_SECONDS / 2


@dataclass(frozen=True, slots=True)
class Payment:
    """The stored request. `refund_id` is its one idempotency key; put it on the refund, to find it again."""

    refund_id: str
    order_number: str
    amount_minor: int
    currency: str
    payment_reference: str
    store_id: str
    # What `prepare` returned, as stored before the first send.
    variables: dict[str, Any] = field(default_factory=dict)
    # The gateway's own id for the refund, once it has given one.
    reference: str = ""


@dataclass(frozen=True, slots=True)
class Books:
    """What we believe about the order, for `prepare` to compare with what the service says."""

    total_minor: int
    paid_minor: int
    # Our other refunds of this order that went, or may have gone, through this kind of gateway.
    own_refund_ids: frozenset[str]
    # All that we know to have been refunded apart from those.
    refunded_elsewhere_minor: int


class Result(StrEnum):
    PAID = "paid"
    WAITING = "waiting"  # The refund exists, and is still pending there.
    FAILED = "failed"  # The refund exists, and has failed there.
    # The call was turned down. That proves a failure only if no earlier call can have gone through.
    REFUSED = "refused"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Outcome:
    result: Result
    reference: str = ""
    message: str = ""  # for staff; never a secret
    disputed: bool = False


@dataclass(frozen=True, slots=True)
class Prepared:
    # JSON. Every send gets exactly this.
    variables: dict[str, Any] = field(default_factory=dict)
    # A store's figures, read afresh. They are written to the order before its balance is checked.
    # With `existing`, the refunded figure is the store's apart from that refund.
    paid_minor: int | None = None
    refunded_minor: int | None = None
    # Our refund is there already, as after a restore from backup. Nothing is sent.
    existing: Outcome | None = None


class NeedsReview(Exception):
    """From `prepare`: the request goes back to the queue, with this text as the reason."""

    def __init__(self, reason: str, *, disputed: bool = False) -> None:
        super().__init__(reason)
        self.disputed = disputed


class Unavailable(Exception):
    """From `prepare` or `look_up`: the service cannot say now, and will be asked again."""


class Gateway(ABC):
    label: ClassVar[str]
    # What `connect` asks for. Each flag is a command-line switch with its help, kept in `Connection.options`.
    secret_names: ClassVar[tuple[str, ...]] = ()
    flags: ClassVar[dict[str, str]] = {}
    needs_url: ClassVar[bool] = False
    is_store: ClassVar[bool] = False
    # For how long after the first send the service honours our key. Zero means that it is sent only once.
    resend_window: ClassVar[timedelta] = timedelta(0)

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    @classmethod
    def can_pay(cls, order: Order) -> bool:
        """If not, as when the order has no usable reference, staff pay by hand."""
        return True

    @property
    def is_booked(self) -> bool:
        """Whether the store's refunded figure will come to include these payouts."""
        return True

    def check(self) -> str:
        """Try the credentials of the unsaved connection, and raise `Invalid` with what is wrong or missing.

        Return what identifies the account. Connecting the same account again only renews its secrets.
        """
        return self.connection.url

    def next_steps(self) -> str:
        """What `connect` tells the operator to do now."""
        return ""

    def prepare(self, payment: Payment, books: Books) -> Prepared:
        """Read what is needed, and move no money. It can be called any number of times."""
        return Prepared()

    @abstractmethod
    def send(self, payment: Payment) -> Outcome:
        """Make one attempt, with no retries of its own."""

    def look_up(self, payment: Payment) -> Outcome | None:
        """What became of our refund. None if it is not there, or if the service cannot be asked."""
        return None
