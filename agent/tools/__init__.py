"""Every tool. A new one is a file beside these, and a line here."""

from agent.tools import knowledge, orders, people, refunds
from agent.tools.registry import Tool
from orders.shops.actor import Actor

TOOLS: dict[str, Tool] = {
    tool.name: tool
    for tool in (
        orders.get_order,
        orders.query_orders,
        refunds.request_refund,
        knowledge.search_products,
        knowledge.search_help,
        people.hand_off,
    )
}


def tools_for(actor: Actor) -> list[Tool]:
    return [tool for tool in TOOLS.values() if actor.kind in tool.audience]
