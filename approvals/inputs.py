from decimal import Decimal
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

from approvals.models import RefundReason
from orders.shops.text import StorableText

MAX_NOTE_LENGTH = 500


class RefundInput(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)

    order_number: StorableText = Field(min_length=1, max_length=64, description="For example 1042 or #AP-51.")
    # Plain schemas, since some model servers cannot follow `anyOf` or `$ref`.
    amount: Annotated[Decimal, WithJsonSchema({"type": "number"})] = Field(
        gt=0, description="In the order's currency, for example 12.50."
    )
    reason: Annotated[RefundReason, WithJsonSchema({"type": "string", "enum": RefundReason.values})]
    note: StorableText = Field(
        default="", max_length=MAX_NOTE_LENGTH, description="What happened, in brief, for the reviewer."
    )
