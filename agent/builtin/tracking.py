"""Where an order is, and where a refund is."""

from datetime import timedelta

from django.utils.translation import gettext as _

from agent.builtin import buttons
from agent.builtin.choosing import ask_which, candidates, look_up, no_orders, numbers_in, pointed_at
from agent.builtin.desk import Order, Refund
from agent.builtin.exchange import Answer, Exchange
from agent.builtin.handover import offer_person
from agent.builtin.intents import Intent
from agent.builtin.memory import Question
from agent.builtin.policies import quoted
from agent.builtin.wording import bold, bulleted, counted, day, money, paragraphs, plain
from orders.models import OrderStatus

# Many shops never mark an order delivered, so one that was shipped long ago has presumably arrived.
IN_TRANSIT_FOR = timedelta(days=30)
SEARCHED_FOR_REFUNDS = 8
LISTED_ITEMS = 10
HOW_LONG = "How long does a refund take?"
ASKS_WHEN = "when|how long|arrival time|date|by|today|tomorrow"


def track_order(exchange: Exchange) -> Answer:
    memory, message = exchange.memory, exchange.message
    if len(numbers := numbers_in(exchange)) > 1:
        return track_several(exchange, numbers)
    if exchange.answers(Question.ORDER) and message.wants_everything and memory.orders:
        return track_several(exchange, memory.orders)

    def is_expected(order: Order) -> bool:
        is_recent = exchange.shop.today() - order.placed <= IN_TRANSIT_FOR
        return order.status == OrderStatus.PENDING or (order.status == OrderStatus.SHIPPED and is_recent)

    def is_likely(order: Order) -> bool:
        # A parcel that is marked delivered may be the very one that has not come.
        is_any = memory.topic in ("problem", "contents") or message.has("delivered")
        return is_any or is_expected(order)

    starts_afresh = message.button is buttons.TRACK_ANY or (
        message.has("my|orders") and not message.refers_back
    )
    found = candidates(
        exchange, is_likely, keeps_focus=not (starts_afresh or exchange.answers(Question.ORDER))
    )
    if not found:
        return no_orders()
    if not isinstance(found, str) and len(found) > 1:
        opening = _("These are on their way or being prepared.") if all(map(is_expected, found)) else ""
        question = f"{opening} {_('Which order do you mean?')}".strip()
        return ask_which(exchange, found, question, tracking=True)
    is_follow_up = found == memory.order == memory.described and not numbers and memory.topic != "contents"
    order = look_up(exchange, found if isinstance(found, str) else found[0].number, quiet=is_follow_up)
    if isinstance(order, Answer):
        return order
    memory.described = order.number
    return next_steps(exchange, order).after(whereabouts(order) if is_follow_up else describe(order))


def track_several(exchange: Exchange, numbers: list[str]) -> Answer:
    orders = exchange.desk.try_orders(numbers)
    exchange.memory.orders = numbers
    missing = _("I couldn't find order %(number)s in your account.")
    parts = [
        describe(order) if order else missing % {"number": bold(number)}
        for number, order in zip(numbers, orders, strict=True)
    ]
    return Answer(paragraphs(*parts), [buttons.ORDERS])


def whereabouts(order: Order) -> str:
    sentences: dict[str, str] = {
        OrderStatus.PENDING: _("Order %(number)s has not been sent yet."),
        OrderStatus.SHIPPED: _("Order %(number)s has been shipped."),
        OrderStatus.DELIVERED: _("Order %(number)s has been delivered."),
        OrderStatus.CANCELLED: _("Order %(number)s was cancelled."),
        OrderStatus.UNKNOWN: _("I found order %(number)s, but the shop has not recorded where it is."),
    }
    text = sentences.get(order.status, _("The shop has marked order %(number)s as “%(status)s”."))
    text %= {"number": bold(order.number), "status": plain(order.status)}
    if order.tracking_number:
        text += " " + _("The tracking number is %(number)s.") % {"number": bold(order.tracking_number)}
    return text


def describe(order: Order) -> str:
    values = {"date": day(order.placed), "total": money(order.total, order.currency)}
    items = [plain(counted(line.name, line.quantity)) for line in order.items if line.name]
    return paragraphs(
        whereabouts(order),
        _("You placed it on %(date)s, for %(total)s.") % values,
        bulleted([*items[:LISTED_ITEMS], _("and more") if len(items) > LISTED_ITEMS else ""]),
        refunds_of(order),
    )


def next_steps(exchange: Exchange, order: Order) -> Answer:
    memory = exchange.memory
    actions = [buttons.REFUND.text(order.number)] if order.refundable_amount else []
    if order.status == OrderStatus.PENDING:
        actions = [buttons.CANCEL.text(order.number)]
    if order.status == OrderStatus.CANCELLED:
        return Answer("", [*actions, buttons.ORDERS])
    if memory.topic == "problem":
        return Answer(_("What has gone wrong with it?"), [*buttons.REASONS, buttons.PERSON])
    if memory.topic == "late":
        memory.overdue = order.number
        memory.summary = _("Order %(number)s has not arrived.") % {"number": order.number}
        text = _("I'm sorry it hasn't reached you. Shall I ask the shop's team to look into it?")
        return Answer(text, [buttons.YES, *actions], Question.CONFIRM_PERSON)
    note = ""
    if order.amount_paid is not None and exchange.message.has("payment|paid|pay|charged"):
        paid = {"amount": bold(money(order.amount_paid, order.currency))}
        note = _("The shop has received %(amount)s for it.") % paid
    elif order.status != OrderStatus.DELIVERED and exchange.message.has(ASKS_WHEN):
        with_carrier = _("I don't have a delivery date, but the carrier can give you one for that number.")
        note = with_carrier if order.tracking_number else _("I don't have a delivery date for it.")
    return Answer(note, [*actions, buttons.ORDERS])


def refund_state(refund: Refund, order: Order) -> str:
    sentence = {
        "pending_approval": _(
            "Your refund of %(amount)s on order %(number)s is waiting for the shop's review."
        ),
        "approved": _("Your refund of %(amount)s on order %(number)s is approved, and will be paid."),
        "paid": _("Your refund of %(amount)s on order %(number)s has been paid."),
        "rejected": _("The shop declined your refund of %(amount)s on order %(number)s."),
        "withdrawn": _("Your request for %(amount)s on order %(number)s was withdrawn."),
        "failed": _(
            "Your refund of %(amount)s on order %(number)s could not be paid. The shop's team has been told."
        ),
        "closed": _("The shop closed your request for %(amount)s on order %(number)s without paying it."),
    }.get(refund.status, "")
    text = sentence % {"amount": bold(money(refund.amount, order.currency)), "number": plain(order.number)}
    if refund.rejection_reason:
        text += " " + _("Their reason: %(reason)s") % {"reason": plain(refund.rejection_reason)}
    return text


def refunds_of(order: Order) -> str:
    states = [refund_state(refund, order) for refund in order.refunds]
    if order.amount_refunded > sum(refund.amount for refund in order.refunds if refund.status == "paid"):
        total = {"amount": bold(money(order.amount_refunded, order.currency)), "number": plain(order.number)}
        states.append(_("In all, %(amount)s has been refunded on order %(number)s.") % total)
    return "\n".join(filter(None, states))


def track_refund(exchange: Exchange) -> Answer:
    memory, desk = exchange.memory, exchange.desk
    if number := next(iter(numbers_in(exchange)), None) or pointed_at(exchange):
        order = look_up(exchange, number)
        if isinstance(order, Answer):
            return order
        if refunds_of(order):
            return refund_report(exchange, [order])
        text = _("No refund has been requested or made on order %(number)s.") % {"number": bold(order.number)}
        return Answer(text, [buttons.REFUND.text(order.number), buttons.PERSON])

    if memory.order and not exchange.message.has("refunds"):
        [order] = desk.get_orders([memory.order], quiet=True)
        if refunds_of(order):
            return refund_report(exchange, [order])

    recent = desk.recent_orders()
    if not recent:
        return no_orders()
    # A request that is still open shows only in `get_order`.
    refunded = [order.number for order in recent if order.amount_refunded][:3]
    numbers = dict.fromkeys(filter(None, [memory.order, *refunded, *(order.number for order in recent)]))
    searched = desk.get_orders(list(numbers)[:SEARCHED_FOR_REFUNDS], quiet=True)
    if with_refunds := [order for order in searched if refunds_of(order)]:
        return refund_report(exchange, with_refunds)
    if exchange.message.has("how long|how many days") and (passages := desk.search_help(HOW_LONG)):
        return quoted(passages).after(_("I can't see a refund on your latest orders."))
    if len(searched) < len(recent):
        text = _("I can't see a refund on your latest orders. If it is for an older one, tell me its number.")
        return Answer(text, [buttons.REFUND_ANY, buttons.PERSON], Question.ORDER)
    return Answer(_("I can't see a refund on any of your orders."), [buttons.REFUND_ANY, buttons.PERSON])


def explain_withdrawal(exchange: Exchange) -> Answer:
    """No tool withdraws a request. Its card has a button for that."""
    memory, desk = exchange.memory, exchange.desk
    numbers = numbers_in(exchange) or [memory.order] * bool(memory.order)
    numbers = numbers or [order.number for order in desk.recent_orders()[:SEARCHED_FOR_REFUNDS]]
    orders = [order for order in desk.try_orders(numbers, quiet=len(numbers) > 1) if order and order.refunds]
    if not orders:
        return Answer(_("I can't see a refund on your latest orders."), [buttons.PERSON])
    states = paragraphs(*map(refunds_of, orders))
    if any(refund.status == "pending_approval" for order in orders for refund in order.refunds):
        text = _("To take the request back, press **Withdraw** on its card.")
        return Answer(text, [buttons.TRACK.text(order.number) for order in orders if len(numbers) > 1]).after(
            states
        )
    memory.goal = Intent.HUMAN
    summary = _("Wants a refund undone.")
    return offer_person(exchange, paragraphs(states, _("I can't undo that myself.")), summary)


def refund_report(exchange: Exchange, orders: list[Order]) -> Answer:
    exchange.memory.orders = [order.number for order in orders]
    if len(orders) == 1:
        exchange.memory.order = orders[0].number
    note = _(
        "A paid refund can take some days to show in your account. If "
        "it doesn't, the shop's team can trace it."
    )
    is_paid = any(order.amount_refunded for order in orders)
    return Answer(paragraphs(*map(refunds_of, orders), note if is_paid else ""), [buttons.PERSON])
