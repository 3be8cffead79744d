from typing import Any

from pydantic import Field

from agent.cards import MAX_CARDS, order_card, refund_reference
from agent.tools.registry import Risk, ToolContext, ToolInput, ToolResult, tool
from approvals.balance import refundable_minor
from orders.lookup import find_order
from orders.models import Order
from orders.query.columns import tool_description
from orders.query.run import run_query
from orders.query.spec import Query
from orders.shops.actor import ActorKind
from orders.shops.money import to_text
from orders.shops.text import StorableText

MAX_ITEMS = 100


class GetOrderInput(ToolInput):
    order_number: StorableText = Field(
        max_length=64, description="As the user gave it, such as 1042 or #AP-51."
    )


@tool(Risk.READ, ActorKind.CUSTOMER, ActorKind.STAFF)
def get_order(ctx: ToolContext, args: GetOrderInput) -> ToolResult:
    """Get one order by its number: status, total, tracking, refunds so far, what can still be refunded, and
    its items. paid_per_unit is what one returned item is worth. Not for finding or listing orders: use
    query_orders."""
    order = find_order(ctx.actor, args.order_number)
    if order.refunds.exists():
        refunds = list(order.refunds.visible_to(ctx.actor).order_by("created_at"))
        refundable = refundable_minor(order)
    else:
        refunds, refundable = [], refundable_minor(order, requests=[])
    items = _items(order)
    output = {
        "order_id": order.number,
        "order_date": order.date.isoformat(),
        "status": order.status,
        "currency": order.currency,
        "total": to_text(order.total_minor, order.currency),
        "amount_paid": to_text(order.paid_minor, order.currency),
        "amount_refunded": to_text(order.all_refunded_minor, order.currency),
        "refundable_amount": to_text(refundable, order.currency),
        "refund_eligible": refundable > 0,
        "tracking_number": order.tracking_number or None,
        "items": items[:MAX_ITEMS],
        "refunds": [
            {"amount": to_text(refund.amount_minor, refund.currency), "reason": refund.reason}
            | {"status": refund.status, "refund_id": str(refund.pk)}
            | ({"rejection_reason": refund.rejection_reason} if refund.rejection_reason else {})
            for refund in refunds
        ],
    }
    if len(items) > MAX_ITEMS:
        output["items_not_shown"] = len(items) - MAX_ITEMS
    names = [item["product_name"] for item in items[:MAX_CARDS] if item["product_name"]]
    cards = [order_card(order, names, refundable=refundable > 0)]
    return ToolResult(output, cards + [refund_reference(refund.pk) for refund in refunds[-MAX_CARDS:]])


def _items(order: Order) -> list[dict[str, Any]]:
    columns = ("product__name", "quantity", "total_minor", "discount_minor")
    lines = list(order.lines.order_by("id").values_list(*columns))
    worth = sum(total - discount for _name, _quantity, total, discount in lines if total is not None)
    # Where less was paid than the lines add up to, every item bears its share of the difference.
    paid = min(order.paid_minor, worth)

    def paid_per_unit(quantity: int | None, total: int | None, discount: int) -> str | None:
        if total is None or not quantity:
            return None
        return to_text((total - discount) * paid // (worth * quantity) if worth > 0 else 0, order.currency)

    return [
        {
            "product_name": name,
            "quantity": quantity,
            "paid_per_unit": paid_per_unit(quantity, total, discount),
        }
        for name, quantity, total, discount in lines
    ]


@tool(Risk.READ, ActorKind.CUSTOMER, ActorKind.STAFF, description=tool_description())
def query_orders(ctx: ToolContext, args: Query) -> ToolResult:
    answer = run_query(ctx.actor, args)
    if not (ctx.conversation_id and ctx.actor.customer_id):
        return ToolResult(answer)
    numbers = list(dict.fromkeys(row["order_id"] for row in answer["rows"] if "order_id" in row))[:MAX_CARDS]
    orders = {order.number: order for order in Order.objects.visible_to(ctx.actor).filter(number__in=numbers)}
    return ToolResult(answer, [order_card(orders[number]) for number in numbers if number in orders])
