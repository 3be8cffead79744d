"""Asks for what a refund request lacks, and makes it only after a plain yes to its order and amount."""

from collections.abc import Sequence
from decimal import ROUND_DOWN, Decimal

from django.utils.translation import gettext as _

from agent.builtin import buttons
from agent.builtin.choosing import ask_which, choose_order, look_up, numbers_in
from agent.builtin.desk import Done, Line, Order
from agent.builtin.drafting import read_amount, read_items, read_reason
from agent.builtin.exchange import Answer, Exchange
from agent.builtin.handover import offer_person
from agent.builtin.memory import Draft, Question
from agent.builtin.mentions import description_in, named
from agent.builtin.policies import returns_policy
from agent.builtin.tracking import refunds_of
from agent.builtin.wording import bold, bulleted, counted, money, paragraphs, plain
from orders.models import OrderStatus
from orders.shops.money import decimals

LISTED = 12
MAX_NOTE = 500


def discuss_refund(exchange: Exchange) -> Answer:
    memory = exchange.memory
    draft = memory.draft = memory.draft if exchange.continues and memory.draft else Draft()
    before = draft.model_copy(deep=True)
    numbers = numbers_in(exchange)
    read_reason(exchange, draft)
    read_amount(exchange, draft)
    order = order_meant(exchange, draft, numbers)
    if isinstance(order, Answer):
        draft.order, draft.items = "", {}
        return order.after(opening(exchange, draft))
    if not order.refundable_amount:
        memory.draft = None
        return nothing_to_refund(order)

    is_new_order = order.number != draft.order
    if is_new_order:
        draft.order, draft.items, draft.rivals = order.number, {}, []
        if order.number == memory.overdue and draft.reason is None:
            draft.reason = "not_received"
    # An import may have changed the order's lines since the last message.
    draft.items = {place: count for place, count in draft.items.items() if place < len(order.items)}
    draft.rivals = [place for place in draft.rivals if place < len(order.items)]
    read_items(exchange, draft, order, is_new_order=is_new_order)
    was_silent = draft == before and not (exchange.message.is_yes or exchange.message.figures.amounts)
    answer = next_step(exchange, draft, order)
    if was_silent and answer.asks and exchange.answers(answer.asks):
        return answer.after(aside(exchange))
    return answer.after(opening(exchange, draft))


def aside(exchange: Exchange) -> str:
    """The reply to a message that changed nothing in the draft."""
    message = exchange.message
    if message.has("how much"):
        return ""
    if message.is_question and message.has(r"(?:send|post|ship)\w*(?: \w+){0,2} back|return\w*|label"):
        return returns_policy(exchange) or _("The shop's team will tell you if they need it back.")
    return _("You can name another item, amount or order, or ask for an exchange or a person.")


def names_another_orders_item(exchange: Exchange, number: str) -> bool:
    """As in "no, the Sony ones"."""
    text = exchange.message.rest
    if not (exchange.message.has("^no|wait|actually|meant?|sorry|instead") and description_in(text)):
        return False
    orders = exchange.desk.recent_orders()
    holding = {order.number for order in orders if named(text, [line.name for line in order.items])}
    return bool(holding) and number not in holding and not exchange.message.reason


def order_meant(exchange: Exchange, draft: Draft, numbers: list[str]) -> Order | Answer:
    message = exchange.message
    if len(numbers) > 1:
        orders = [order for order in exchange.desk.try_orders(numbers, quiet=True) if order]
        if len(orders) > 1:
            return ask_which(exchange, orders, _("Let's take one order at a time. Which one first?"))
        return look_up(exchange, orders[0].number if orders else numbers[0])
    if exchange.answers(Question.ORDER) and message.has("^(?:both|all of them)"):
        listed = [order for order in exchange.desk.recent_orders() if order.number in exchange.memory.orders]
        if len(listed) > 1:
            return ask_which(exchange, listed, _("Let's take one order at a time. Which one first?"))
    could_mean_item = draft.items and len(exchange.memory.orders) < 2 and not message.has("order")
    moves_on = (
        numbers
        or (message.wants_other and not could_mean_item)
        or (message.describes_an_order and not exchange.answers(Question.ITEM))
        or message.has("(?:last|latest|first|second|third) order")
    )
    if draft.order and not (moves_on or names_another_orders_item(exchange, draft.order)):
        return look_up(exchange, draft.order, quiet=True)
    return choose_order(exchange, _("Which order is the refund for?"), is_worth_offering)


def is_worth_offering(order: Order) -> bool:
    was_sent = order.status not in (OrderStatus.CANCELLED, OrderStatus.PENDING)
    return was_sent and order.amount_refunded < order.total


def opening(exchange: Exchange, draft: Draft) -> str:
    if exchange.continues:
        return ""
    if exchange.memory.topic == "send_back":
        return returns_policy(exchange)
    return _("I'm sorry about that.") if draft.reason not in (None, "other") else ""


def next_step(exchange: Exchange, draft: Draft, order: Order) -> Answer:
    amount = amount_of(exchange, draft, order)
    if isinstance(amount, Answer):
        return amount
    # Whoever names an amount has thought it through, and is asked for the reason in the confirmation.
    if draft.reason is None and draft.amount is None and not exchange.answers(Question.REASON):
        text = _("I can request %(amount)s back on order %(number)s. What went wrong?") % {
            "amount": money(min(amount, order.refundable_amount), order.currency),
            "number": bold(order.number),
        }
        return Answer(text, [*buttons.REASONS, buttons.OTHER_REASON], Question.REASON)
    limit, notes = order.refundable_amount, [refunds_of(order)]
    if exchange.message.figures.currencies and order.currency not in exchange.message.figures.currencies:
        notes.append(
            _("This order was paid in %(currency)s, so the refund is too.") % {"currency": order.currency}
        )
    if amount > limit:
        most = {"amount": money(limit, order.currency)}
        notes.append(_("The most that can still be refunded on this order is %(amount)s.") % most)
    return ask_to_confirm(draft, order, min(amount, limit)).after(paragraphs(*notes))


def amount_of(exchange: Exchange, draft: Draft, order: Order) -> Decimal | Answer:
    unit = Decimal(1).scaleb(-decimals(order.currency))
    if draft.is_unclear:
        draft.is_unclear = False
        return ask_what(order).after(_("I saw more than one amount there."))
    if (asked := draft.amount) is not None:
        if asked > order.refundable_amount or (asked > 0 and asked == asked.quantize(unit)):
            return asked
        draft.amount = None
        return ask_what(order).after(_("That isn't an amount that I can refund."))

    if draft.rivals and not (draft.items or draft.whole):
        return ask_what(order, draft.rivals).after(_("More than one item fits that."))
    nothing_came = draft.reason == "not_received" and not exchange.message.has("missing|only")
    if draft.whole or (not draft.items and (draft.share or nothing_came)):
        worth: Decimal | Answer = order.refundable_amount
    else:
        worth = worth_of_items(draft, order)
    if isinstance(worth, Answer):
        return worth
    if amount := (worth * (draft.share or 1)).quantize(unit, ROUND_DOWN):
        return amount
    draft.items, draft.share = {}, None
    return ask_what(order).after(_("That comes to nothing, so I can't refund it."))


def worth_of_items(draft: Draft, order: Order) -> Decimal | Answer:
    if not draft.items and len(order.items) == 1:
        draft.items = {0: 1 if (order.items[0].quantity or 1) == 1 else None}
    worth = Decimal(0)
    for place, count in draft.items.items():
        line = order.items[place]
        bought = line.quantity or 1
        if line.paid_per_unit is None:
            return ask_what(order)
        if count is None:
            text = _("You ordered %(items)s. How many of them is the refund for?")
            counts = map(str, sorted({*range(1, min(bought, 4)), bought}))
            return Answer(
                text % {"items": plain(counted(line.name, bought))}, list(counts), Question.QUANTITY
            )
        draft.items[place] = min(count, bought)
        worth += line.paid_per_unit * min(count, bought)
    return worth if draft.items else ask_what(order)


def ask_what(order: Order, among: Sequence[int] = ()) -> Answer:
    values = {"number": bold(order.number), "amount": money(order.refundable_amount, order.currency)}
    choices = [order.items[place] for place in among] or order.items
    lines = choices[:LISTED]
    if not lines or any(line.paid_per_unit is None or not line.name for line in lines):
        text = _("How much would you like back on order %(number)s? It can be up to %(amount)s.") % values
        return Answer(text, [buttons.EVERYTHING], Question.ITEM)

    def price(line: Line) -> str:
        return money(line.paid_per_unit or Decimal(0), order.currency)

    def label(line: Line) -> str:
        has_namesake = any(o.name == line.name and price(o) != price(line) for o in order.items)
        return f"{line.name} ({price(line)})" if has_namesake else line.name

    each = _("%(item)s · %(price)s each")
    entries = [
        (each if (line.quantity or 1) > 1 else "%(item)s · %(price)s")
        % {"item": plain(counted(line.name, line.quantity)), "price": price(line)}
        for line in lines
    ]
    text = paragraphs(
        _("What is the refund on order %(number)s for?") % values,
        bulleted([*entries, _("and more") if len(choices) > LISTED else ""]),
        _("Name an item, or tell me an amount of up to %(amount)s.") % values,
    )
    return Answer(text, [*dict.fromkeys(map(label, lines[:5])), buttons.EVERYTHING], Question.ITEM)


def ask_to_confirm(draft: Draft, order: Order, amount: Decimal) -> Answer:
    draft.shown, draft.currency = amount, order.currency
    draft.covers = ", ".join(counted(order.items[place].name, count) for place, count in draft.items.items())
    reasons = {
        "damaged": _("damaged or faulty"),
        "not_received": _("not received"),
        "wrong_item": _("wrong item"),
        "other": _("other"),
        None: _("not given (you can tell me first)"),
    }
    facts = [
        _("Order: %(number)s") % {"number": bold(order.number)},
        _("Amount: %(amount)s") % {"amount": bold(money(amount, order.currency))},
        _("For: %(items)s") % {"items": plain(draft.covers)} if draft.covers else "",
        _("Reason: %(reason)s") % {"reason": reasons[draft.reason]},
    ]
    is_unsent = order.status == OrderStatus.PENDING
    text = paragraphs(
        _("Here is the refund that I would request:"),
        bulleted(facts),
        _("This order has not been sent yet, and a refund does not cancel it.") if is_unsent else "",
        _("Shall I go ahead?"),
    )
    extra = [buttons.CANCEL.text(order.number)] if is_unsent else [] if draft.reason else buttons.REASONS
    return Answer(text, [buttons.YES_REFUND, buttons.NO, *extra], Question.CONFIRM_REFUND)


def nothing_to_refund(order: Order) -> Answer:
    if order.amount_paid == 0:
        text = _("The shop shows no payment for order %(number)s, so there is nothing to refund.")
    else:
        text = _("There is nothing more that I can refund on order %(number)s.")
    text %= {"number": bold(order.number)}
    return Answer(paragraphs(text, refunds_of(order)), [buttons.ORDERS, buttons.PERSON])


def request_refund(exchange: Exchange, draft: Draft, amount: Decimal) -> Answer:
    """Sends what the confirmation showed, and reads nothing new from the message."""
    covers = _("For: %(items)s") % {"items": draft.covers[:60]} + ". " if draft.covers else ""
    arguments = {
        "order_number": draft.order,
        "amount": f"{amount:.{decimals(draft.currency)}f}",
        "reason": draft.reason or "other",
        "note": (covers + exchange.own_words)[:MAX_NOTE],
    }
    [done] = exchange.desk.results(("request_refund", arguments))
    exchange.memory.draft = None
    if not done.ok:
        refusal = _("I couldn't request that refund.")
        return offer_person(exchange, f"{refusal} {plain(done.output.get('error', ''))}")
    exchange.memory.topic = "requested"
    return refund_outcome(done, amount, draft.currency)


def refund_outcome(done: Done, amount: Decimal, currency: str) -> Answer:
    if done.output.get("duplicate"):
        text = _("You have already asked for %(amount)s back on order %(number)s, so I have not asked twice.")
    elif done.output["status"] == "pending_approval":
        text = _(
            "I've requested %(amount)s back on order %(number)s. Someone at the shop has to approve it, "
            "and you'll see their decision here."
        )
    else:
        text = _(
            "Your refund of %(amount)s on order %(number)s is approved. You'll see here when it is paid."
        )
    number = str(done.arguments.get("order_number", ""))
    return Answer(text % {"amount": bold(money(amount, currency)), "number": bold(number)}, [buttons.ORDERS])
