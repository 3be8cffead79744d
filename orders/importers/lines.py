"""An order's lines as they are stored."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from orders.importers.discounts import share_discounts

# Product id, quantity, unit price, discount.
Line = tuple[int | None, int | None, int | None, int]

LINE_COLUMNS = (
    "order_id",
    "date",
    "product_id",
    "quantity",
    "unit_price_minor",
    "total_minor",
    "discount_minor",
)


def list_values(lines: Sequence[Line]) -> list[int]:
    return [(quantity or 0) * (price or 0) for _product, quantity, price, _discount in lines]


def net_value(lines: Sequence[Line], stated_discount: int | None = None) -> int:
    return max(0, sum(list_values(lines)) - max(sum(line[3] for line in lines), stated_discount or 0))


def with_discounts_shared(lines: list[Line], stated: int | None, total: int) -> list[Line]:
    worth = discounted = 0
    for _product, quantity, price, discount in lines:
        worth += (quantity or 0) * (price or 0)
        discounted += discount
    if worth <= total and not (stated or discounted):
        return lines
    shares = share_discounts(list_values(lines), [line[3] for line in lines], stated=stated or 0, total=total)
    return [(line[0], line[1], line[2], share) for line, share in zip(lines, shares, strict=True)]


def line_rows(order_id: int, day: str, lines: Sequence[Line]) -> list[tuple[object, ...]]:
    return [
        (
            order_id,
            day,
            product,
            quantity,
            price,
            None if quantity is None or price is None else quantity * price,
            off,
        )
        for product, quantity, price, off in lines
    ]


def with_gaps_filled(said: list[Line], known: list[Line]) -> list[Line]:
    """What the source leaves out of a line is kept from the known line of the same product."""
    if len(said) == len(known):
        said = [(new[0] or old[0], *new[1:]) for new, old in zip(said, known, strict=True)]
    by_product = defaultdict(list)
    for line in reversed(known):
        by_product[line[0]].append(line)
    filled = []
    for product, quantity, price, discount in said:
        if by_product[product]:
            old = by_product[product].pop()
            quantity = old[1] if quantity is None else quantity
            price = old[2] if price is None else price
        filled.append((product, quantity, price, discount))
    return filled


def same_items(these: Sequence[Line], those: Sequence[Line]) -> bool:
    return Counter(line[:3] for line in these) == Counter(line[:3] for line in those)
