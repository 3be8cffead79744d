from pydantic import Field

from agent.tools.registry import Risk, ToolContext, ToolInput, ToolResult, tool
from orders.shops.actor import ActorKind
from orders.shops.text import StorableText

EVERYONE = (ActorKind.VISITOR, ActorKind.CUSTOMER, ActorKind.STAFF)


class SearchInput(ToolInput):
    query: StorableText = Field(min_length=1, max_length=4000, description="In the user's own words.")


@tool(Risk.READ, *EVERYONE, is_slow=True)
def search_products(ctx: ToolContext, args: SearchInput) -> ToolResult:
    """Find catalogue products from a loose description; `bought` marks those this customer has ordered.
    If several are a close_match, list them and ask which. Not for orders: pass the product_name that you
    settle on to query_orders."""
    from agent.knowledge import products  # Every command loads the tools, and few of them need numpy.

    return ToolResult(products.search_products(ctx.actor, args.query))


@tool(Risk.READ, *EVERYONE, is_slow=True)
def search_help(ctx: ToolContext, args: SearchInput) -> ToolResult:
    """Search the shop's help articles on delivery, returns, payment, offers and other policies. Answer only
    from the passages, and link to the url of the one you used. Not for a particular order or product."""
    from agent.knowledge import help as help_search

    return ToolResult(help_search.search_help(ctx.actor, args.query))
