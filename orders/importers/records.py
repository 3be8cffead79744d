"""An order as a file, a store or the API describes it. `None` means "not said", and keeps what is known."""

from dataclasses import dataclass
from datetime import date, datetime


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
    discount_minor: int = 0


@dataclass(slots=True)
class OrderRecord:
    number: str
    date: date
    currency: str
    total_minor: int
    status: str | None = None
    paid_minor: int | None = None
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
