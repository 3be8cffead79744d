"""An order as a file, a store or the API describes it. `None` means "not said", and keeps what is known."""

from dataclasses import dataclass
from datetime import date, datetime

# The sizes of the columns that these go into.
MAX_NUMBER_LENGTH = MAX_STATUS_LENGTH = 64
MAX_CODE_LENGTH = 100
MAX_REFERENCE_LENGTH = 255
# Indexed text: PostgreSQL refuses an index entry above about 2,700 bytes.
MAX_TEXT_LENGTH = 500
MAX_QUANTITY = 10**9
MAX_MINOR = 10**15


@dataclass(slots=True)
class ProductRecord:
    code: str | None = None
    name: str | None = None
    category: str | None = None
    description: str | None = None


@dataclass(slots=True)
class LineRecord:
    product: ProductRecord
    quantity: int | None = None
    unit_price_minor: int | None = None
    discount_minor: int = 0  # for the whole line


@dataclass(slots=True)
class OrderRecord:
    number: str
    date: date
    currency: str
    total_minor: int | None  # for a new order, the sum of its lines unless said
    status: str | None = None  # ours, or a store's word
    paid_minor: int | None = None  # for a new order, the total unless said or the status means unpaid
    refunded_minor: int | None = None
    customer_code: str | None = None
    customer_name: str | None = None
    email: str | None = None
    region: str | None = None
    payment_reference: str | None = None
    tracking_number: str | None = None
    is_disputed: bool | None = None
    store_id: str | None = None
    store_updated_at: datetime | None = None
    lines: list[LineRecord] | None = None
    # All of the order's discounts. What its lines do not account for is shared out among them.
    discount_minor: int | None = None
    # The source names no currency, so a known order keeps its own.
    currency_is_assumed: bool = False
    # The source cannot tell whether this order was paid, and most like it were not.
    presumed_unpaid: bool = False
