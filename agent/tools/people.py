from pydantic import Field

from agent.tools.registry import Risk, ToolContext, ToolInput, ToolResult, tool
from orders.shops.actor import ActorKind
from orders.shops.text import StorableText


class HandOffInput(ToolInput):
    summary: StorableText = Field(max_length=2000, description="What the customer needs, for the staff.")


# Its own allowance, so that using up refund requests never stands between a customer and a person.
@tool(Risk.WRITE, ActorKind.VISITOR, ActorKind.CUSTOMER, allowance="people")
def hand_off(ctx: ToolContext, args: HandOffInput) -> ToolResult:
    """Ask a member of staff to join this chat: when the customer wants a person, to cancel an order or to
    change an address, or when they accept your offer of one. Not for what your other tools can do."""
    from agent import conversations, handoff  # They start runs, which need the tools.

    conversation_id = ctx.conversation_id or conversations.start_conversation(ctx.actor).pk
    handoff.hand_off(ctx.actor, conversation_id, args.summary)
    return ToolResult({"status": "waiting_for_staff", "conversation_id": str(conversation_id)})
