import hashlib
from dataclasses import asdict

from django.db import transaction
from django.utils.translation import gettext as _

from approvals import lifecycle
from approvals.balance import check_covered
from approvals.errors import KeyReused
from approvals.inputs import RefundInput
from approvals.models import Channel, RefundPolicy, RefundRequest, RefundStatus, RequestKey
from approvals.policy import gather_facts, lock_policy, review_reasons
from approvals.terms import draft_refund
from orders.lookup import OrderNotFound
from orders.models import Customer, Order
from orders.shops import audit
from orders.shops.actor import Actor
from orders.shops.errors import Invalid
from orders.shops.money import to_minor

MAX_KEY_LENGTH = 255


def submit_refund(
    *,
    actor: Actor,
    details: RefundInput,
    run_id: str | None = None,
    idempotency_key: str | None = None,
    channel: str,
) -> tuple[RefundRequest, bool]:
    """Store a request, approved if the policy allows. The flag says that it was there already."""
    with audit.refusals("refund.refused", actor=actor, attempt="request"), transaction.atomic():
        if len(idempotency_key or "") > MAX_KEY_LENGTH:
            raise Invalid(
                _("Keep the Idempotency-Key within %(limit)d characters.") % {"limit": MAX_KEY_LENGTH}
            )
        policy = lock_policy(actor.shop)
        order = _lock_own_order(actor, details.order_number)
        amount_minor = to_minor(details.amount, order.currency)

        # A model rewords its note when it repeats itself, so a run's key leaves the note out.
        arguments = _hashed(
            order.pk, amount_minor, details.reason.value, details.note if idempotency_key else ""
        )
        key = (
            _hashed("key", idempotency_key) if idempotency_key else run_id and _hashed(str(run_id), arguments)
        )
        owner = {"shop": actor.shop, "requester": actor.key, "key": key}
        for used in RequestKey.objects.filter(**owner).select_related("refund") if key else ():
            if used.arguments_digest != arguments:
                raise KeyReused
            return _repeated(used.refund, actor), True

        twins = order.refunds.open().filter(
            customer=order.customer_id, amount_minor=amount_minor, reason=details.reason
        )
        twin = next(iter(twins), None)
        refund = (
            _repeated(twin, actor) if twin else _create(policy, order, amount_minor, details, actor, channel)
        )
        if key:
            RequestKey.objects.create(**owner, arguments_digest=arguments, refund=refund)
    return refund, twin is not None


def _hashed(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _lock_own_order(actor: Actor, number: str) -> Order:
    if actor.customer_id:
        list(Customer.objects.select_for_update(no_key=True).filter(pk=actor.customer_id).values("pk"))
    for order in Order.objects.visible_to(actor).numbered(number).select_for_update(no_key=True):
        return order
    raise OrderNotFound(actor.shop)


def _repeated(refund: RefundRequest, actor: Actor) -> RefundRequest:
    audit.record("refund.repeated", actor=actor, target=refund)
    return refund


def _create(
    policy: RefundPolicy, order: Order, amount_minor: int, details: RefundInput, actor: Actor, channel: str
) -> RefundRequest:
    check_covered(order, amount_minor)
    refund = draft_refund(
        order,
        amount_minor,
        reason=details.reason.value,
        note=details.note,
        channel=Channel(channel).value,
        requester=actor.key,
        requested_by=actor.member,
        status=RefundStatus.PENDING_APPROVAL,
    )
    facts = gather_facts(policy, order, refund, actor)
    refund.facts = asdict(facts)
    refund.review_reasons = [reason.value for reason in review_reasons(policy, facts)]
    if not refund.review_reasons:
        refund.status, refund.is_automatic = RefundStatus.APPROVED, True
        refund.approved_at = refund.decided_at = refund.created_at
    lifecycle.create(refund, actor)
    if refund.is_automatic:
        audit.record("refund.approved", actor=Actor.system(actor.shop), target=refund, digest=refund.digest)
        lifecycle.queue_payout(refund)
    return refund
