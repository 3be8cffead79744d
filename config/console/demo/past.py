"""Two months of refunds that are over and done with, for the dashboard and the finance export."""

from datetime import timedelta
from random import Random

from approvals import decisions, manual
from approvals.models import RefundReason, RefundRequest, RefundStatus
from config.console.demo.chats import SampleChat
from config.console.demo.clock import earlier_by
from config.console.demo.orders import MAIN_CUSTOMER
from config.console.demo.waiting import EARLIER_PURCHASES, WAITING
from orders.lookup import find_order
from orders.models import Order, OrderStatus
from orders.shops.actor import Actor
from orders.shops.money import to_decimal

COUNT = 48
# What the customer said, and the reason for turning it down.
STORIES = {
    RefundReason.DAMAGED: ("arrived damaged", "Your photos show wear from use, not damage in the post."),
    RefundReason.WRONG_ITEM: ("is not the one that was ordered", "It is the model that is on your order."),
    RefundReason.NOT_RECEIVED: ("never arrived", "The courier has a signature from your address."),
    RefundReason.OTHER: ("is no longer wanted", "We can only take it back unused and in its packaging."),
}
HOW_OFTEN = [5, 2, 2, 2]
REJECTED_SHARE = {RefundReason.NOT_RECEIVED: 0.4, RefundReason.OTHER: 0.5}


def add_past_refunds(staff: list[Actor]) -> None:
    """They are paid by hand, before the sandbox is connected, so that its ledger starts empty."""
    random, shop = Random(2), staff[0].shop
    today = shop.today()
    delivered = Order.objects.filter(
        shop=shop,
        status=OrderStatus.DELIVERED,
        date__range=(today - timedelta(days=60), today - timedelta(days=6)),
    ).exclude(customer__email__in=[MAIN_CUSTOMER.email, *(story.purchase.shopper.email for story in WAITING)])
    orders = random.sample(list(delivered.select_related("shop").order_by("date", "number")), COUNT)
    orders.sort(key=lambda order: order.date)
    # One of the customers in the queue has a history to look at.
    orders[:0] = [find_order(staff[0], purchase.number) for purchase in EARLIER_PURCHASES]
    for order in orders:
        asked_ago = today - order.date - timedelta(days=4, minutes=random.randrange(600))
        member = random.choice(staff)
        with earlier_by(asked_ago):
            refund = _ask(order, random)
        with earlier_by(asked_ago - timedelta(minutes=min(random.lognormvariate(4.8, 1.2), 2_000))):
            if order is orders[-1]:  # It is left on the to-pay list.
                decisions.approve_refund(refund=refund, actor=member, digest=refund.digest)
            elif (refund := _decide(refund, member, random)).status == RefundStatus.APPROVED:
                manual.claim_payout(refund=refund, actor=member)
                manual.record_paid(refund=refund, actor=member, booked=True, reference=f"RF-{order.number}")


def _ask(order: Order, random: Random) -> RefundRequest:
    line = order.lines.select_related("product").order_by("-unit_price_minor")[0]
    [reason] = random.choices(list(STORIES), HOW_OFTEN)
    amount = to_decimal(line.unit_price_minor or 0, order.currency)
    story = f"{line.product} {STORIES[reason][0]}"
    chat = SampleChat(order)
    if random.random() < 0.1:
        answer = "I can't find that order. Could you check the number?"
        chat.look_up(f"I need help with order {order.number}0", answer, number=f"{order.number}0")
    chat.look_up(f"About order {order.number}: the {story}.", "I'm sorry. Shall I request a refund for it?")
    return chat.request_refund("Yes please", amount, reason, f"The customer says that the {story}.")


def _decide(refund: RefundRequest, member: Actor, random: Random) -> RefundRequest:
    if refund.is_automatic:
        return refund
    reason = RefundReason(refund.reason)
    if random.random() < REJECTED_SHARE.get(reason, 0.1):
        return decisions.reject_refund(refund=refund, actor=member, reason=STORIES[reason][1])
    if random.random() < 0.15:
        half = refund.amount_minor // 2
        return decisions.approve_less(refund=refund, actor=member, digest=refund.digest, amount_minor=half)
    return decisions.approve_refund(refund=refund, actor=member, digest=refund.digest)
