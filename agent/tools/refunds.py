from agent.cards import refund_reference
from agent.tools.registry import Risk, ToolContext, ToolResult, tool
from approvals.inputs import RefundInput
from approvals.requests import submit_refund
from orders.shops.actor import ActorKind


@tool(Risk.HIGH, ActorKind.CUSTOMER)
def request_refund(ctx: ToolContext, args: RefundInput) -> ToolResult:
    """Ask the shop for a refund. It only files a request, which the shop's rules or staff decide. Use it only
    when the customer has asked for one and get_order shows refund_eligible. Not for a refund's status: use
    get_order."""
    refund, duplicate = submit_refund(
        actor=ctx.actor,
        details=args,
        run_id=str(ctx.run_id) if ctx.run_id else None,
        idempotency_key=ctx.idempotency_key,
        channel=ctx.channel,
    )
    output = {"status": str(refund.status), "refund_id": str(refund.pk), "duplicate": duplicate}
    return ToolResult(output, [refund_reference(refund.pk)], refund.pk)
