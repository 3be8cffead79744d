from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms

from orders.shops.errors import Conflict, Invalid
from orders.shops.money import decimals, to_decimal, to_minor


class ConsoleForm(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""


class MoneyField(forms.DecimalField):
    """Shows an amount and gives back minor units."""

    def __init__(self, currency: str, *, label: Any, initial: int | None = None, **options: Any) -> None:
        self.currency = currency
        super().__init__(
            label=f"{label} ({currency})",
            initial=None if initial is None else to_decimal(initial, currency),
            min_value=0,
            decimal_places=decimals(currency),
            **options,
        )

    def clean(self, value: Any) -> int | None:
        amount = super().clean(value)
        try:
            return None if amount is None else to_minor(amount, self.currency)
        except Invalid as refusal:
            raise forms.ValidationError(str(refusal)) from None


@contextmanager
def refusals_shown_in(form: forms.BaseForm, field: str | None = None) -> Iterator[None]:
    """A service's objection appears beside the field, and what was typed stays on the page."""
    try:
        yield
    except (Invalid, Conflict) as refusal:
        form.add_error(field, str(refusal))
