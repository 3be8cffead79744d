"""Columns, operators and functions as staff read them."""

from django.utils.translation import gettext_lazy as _

from orders.query.plan import Term

COLUMN_LABELS = {
    "order_id": _("Order"),
    "order_date": _("Date"),
    "order_month": _("Month"),
    "status": _("Status"),
    "total": _("Order total"),
    "amount_paid": _("Amount paid"),
    "amount_refunded": _("Amount refunded"),
    "currency": _("Currency"),
    "tracking_number": _("Tracking number"),
    "customer_id": _("Customer id"),
    "customer_name": _("Customer"),
    "email": _("Email"),
    "region": _("Region"),
    "product_id": _("Product id"),
    "product_name": _("Product"),
    "category": _("Category"),
    "unit_price": _("Unit price"),
    "quantity": _("Quantity"),
    "line_total": _("Line total"),
}
OPERATOR_LABELS = {
    "=": _("is"),
    "!=": _("is not"),
    ">": _("is above"),
    "<": _("is below"),
    ">=": _("is at least"),
    "<=": _("is at most"),
    "like": _("is like"),
    "in": _("is one of"),
}
FUNCTION_LABELS = {
    "sum": _("sum"),
    "count": _("count"),
    "avg": _("average"),
    "min": _("lowest"),
    "max": _("highest"),
}


def label(term: Term) -> str:
    column = str(COLUMN_LABELS[term.column.name])
    return f"{column} ({FUNCTION_LABELS[term.fn]})" if term.fn else column
