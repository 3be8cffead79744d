from approvals.models.payouts import (
    GatewayEvent,
    MoneyEvent,
    MoneyEventKind,
    Payout,
    PayoutState,
    SandboxEntry,
)
from approvals.models.policy import RefundPolicy, ReviewReason
from approvals.models.refunds import Channel, RefundReason, RefundRequest, RefundStatus, RequestKey

__all__ = [
    "Channel",
    "GatewayEvent",
    "MoneyEvent",
    "MoneyEventKind",
    "Payout",
    "PayoutState",
    "RefundPolicy",
    "RefundReason",
    "RefundRequest",
    "RefundStatus",
    "RequestKey",
    "ReviewReason",
    "SandboxEntry",
]
