"""Stripe counts some currencies differently from ISO 4217: https://docs.stripe.com/currencies"""

from orders.shops.money import to_decimal

NO_DECIMALS = frozenset("BIF CLP DJF GNF JPY KMF KRW MGA PYG RWF VND VUV XAF XOF XPF".split())  # noqa: SIM905
THREE_DECIMALS = frozenset({"BHD", "JOD", "KWD", "OMR", "TND"})


def to_stripe_units(minor: int, currency: str) -> int | None:
    """None if the amount cannot be said exactly. ISK and UGX have no decimals, yet are sent with two."""
    decimals = 0 if currency in NO_DECIMALS else 3 if currency in THREE_DECIMALS else 2
    units = to_decimal(minor, currency).scaleb(decimals)
    return int(units) if units == int(units) else None
