from collections.abc import Sequence


def share_discounts(values: Sequence[int], own: Sequence[int], *, stated: int, total: int) -> list[int]:
    """Each line's part of all discounts, from the lines' list values and their `own` discounts.

    The order's `stated` discount is shared in proportion to value. So is any further amount by which the
    lines exceed the total: whatever the source left unsaid, the items cannot have cost more than the order.
    """
    own = [min(discount, value) for discount, value in zip(own, values, strict=True)]
    net = [value - discount for value, discount in zip(values, own, strict=True)]
    net_sum = sum(net)
    rest = min(max(stated - sum(own), net_sum - total), net_sum)
    if rest <= 0:
        return own
    # Rounding the running total makes the shares add up exactly.
    shares, running, given = [], 0, 0
    for discount, value in zip(own, net, strict=True):
        running += value
        due = (2 * rest * running + net_sum) // (2 * net_sum)
        shares.append(discount + due - given)
        given = due
    return shares
