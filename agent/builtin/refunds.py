"""Puts a refund request together, and makes it only after a plain yes to its order and amount."""

import re
from decimal import ROUND_DOWN, Decimal

from django.utils.translation import gettext as _

from agent.builtin import buttons
from agent.builtin.choosing import ask_which, choose_order, look_up, numbers_in
from agent.builtin.desk import Done, Order
from agent.builtin.exchange import Answer, Exchange
from agent.builtin.figures import read_figures, to_amount
from agent.builtin.handover import offer_person
from agent.builtin.memory import Draft, Question
from agent.builtin.mentions import description_in, named, quantity_of, singular, words_of
from agent.builtin.periods import COUNTS, count_of
from agent.builtin.spelling import tidy
from agent.builtin.tracking import refunds_of
from agent.builtin.wording import bold, money, paragraphs, plain
from orders.models import OrderStatus
from orders.shops.money import decimals

LISTED = 12
MAX_NOTE = 500
REASON_BUTTONS = [buttons.DAMAGED, buttons.NOT_RECEIVED, buttons.WRONG_ITEM]


def discuss_refund(exchange: Exchange) -> Answer:
    memory, message = exchange.memory, exchange.message
    draft = memory.draft = memory.draft if exchange.continues and memory.draft else Draft()
    numbers = numbers_in(exchange)
    read_wishes(exchange, draft)
    if len(numbers) > 1:
        return ask_which(
            exchange,
            exchange.desk.get_orders(numbers, quiet=True),
            _("Let's take one order at a time. Which first?"),
        )

    wants_other = message.wants_other and (message.has("order") or not draft.items or len(memory.orders) > 1)
    if draft.order and not (
        numbers or wants_other or message.period or message.has("(?:last|latest|first|second) order")
    ):
        order = look_up(exchange, draft.order, quiet=True)
    else:
        order = choose_order(exchange, _("Which order is the refund for?"), is_worth_offering)
    if isinstance(order, Answer):
        draft.order, draft.items = "", {}
        return order.after(sympathy(exchange, draft))
    is_new_order = order.number != draft.order
    if is_new_order:
        draft.order, draft.items = order.number, {}
    if not order.refundable_amount:
        memory.draft = None
        return nothing_to_refund(order)
    read_items(exchange, draft, order, is_new_order=is_new_order)
    return next_step(exchange, draft, order).after(sympathy(exchange, draft))


def is_worth_offering(order: Order) -> bool:
    return (
        order.status not in (OrderStatus.CANCELLED, OrderStatus.PENDING)
        and order.amount_refunded < order.total
    )


def sympathy(exchange: Exchange, draft: Draft) -> str:
    return (
        _("I'm sorry about that.") if draft.reason not in (None, "other") and not exchange.continues else ""
    )


def read_wishes(exchange: Exchange, draft: Draft) -> None:
    """The amount and the reason, which hold for whichever order it turns out to be."""
    message, asked = exchange.message, exchange.memory.asked if exchange.continues else None
    topic = (
        {"damaged": "damaged", "wrong_item": "wrong_item"}.get(exchange.memory.topic)
        if not exchange.continues
        else None
    )
    is_explained = asked == Question.REASON or message.has(
        "changed my mind|don't (?:like|want|need) (?:it|them|this)|too (?:small|big|large)|(?:doesn't|don't) fit|by mistake"
    )
    draft.reason = message.reason or draft.reason or topic or ("other" if is_explained else None)

    amounts = list(message.figures.amounts)
    is_a_choice = asked in (Question.ORDER, Question.QUANTITY) or (
        asked == Question.ITEM and re.search(r"number|option|item", message.tidied)
    )
    if not amounts and not is_a_choice:
        amounts = [
            amount
            for token in message.figures.loose
            if is_bare_amount(token, message.rest) and (amount := to_amount(token)) is not None
        ]
    if len(amounts) > 1:
        # "It cost 80 and I'd like 20 back", "15, not 20": the figure that is asked for.
        text = re.sub(r"\b(?:not|instead of|paid|cost|costs|was|of the|out of) \W?[\d.,]+", "", message.rest)
        amounts = read_figures(text).amounts or [a for a in amounts if str(a) in text]
    elif amounts and message.has(r"(?:paid|cost|costs|not) \W?\d[\d.,]*"):
        amounts = []
    if len(set(amounts)) == 1:
        draft.amount, draft.share, draft.whole = amounts[0], None, False
    elif message.figures.share:
        draft.amount, draft.share = None, message.figures.share


def is_bare_amount(token: str, text: str) -> bool:
    """In "2 mugs" and "size 10" the figure belongs to its neighbour."""
    match = re.search(rf"(?:(\w+) )?(?<![\w.]){re.escape(token)}(?![\w])(?: ([^\W\d]+))?", text)
    return (
        match is not None and not description_in(f"{match[1] or ''} {match[2] or ''}") and match[1] != "got"
    )


def read_items(exchange: Exchange, draft: Draft, order: Order, *, is_new_order: bool) -> None:
    message, memory = exchange.message, exchange.memory
    asked = memory.asked if exchange.continues and not is_new_order else None
    if (
        asked == Question.QUANTITY
        and (place := next((p for p, count in draft.items.items() if not count), None)) is not None
    ):
        counts = [
            count_of(word)
            for word in words_of(message.tidied)
            if word in COUNTS or (word.isdigit() and len(word) < 7)
        ]
        if message.wants_everything or (counts and not message.figures.amounts):
            draft.items[place] = (
                order.items[place].quantity if message.wants_everything else counts[0] or None
            )
            return
    # What was said before the order was known counts too: "the mug broke", "order 1001".
    text = " . ".join(map(tidy, memory.said)) + " . " + message.rest if is_new_order else message.rest
    text = re.sub(
        r"\b(?:not|except|keep|keeping) (?:the|my) [^,.]+|\bthe [\w ]{1,30}? (?:is|was|are|were) (?:fine|ok|okay|good|great)",
        "",
        text,
    )
    names = [line.name for line in order.items]
    places = named(text, names)
    if (asked == Question.ITEM and message.position is not None and not message.tidied[0].isdigit()) or (
        asked == Question.ITEM and message.has(r"\d(?:st|nd|rd|th)")
    ):
        places = list(range(len(names)))[message.position :][:1]
    elif asked == Question.CONFIRM_REFUND and message.wants_other and len(names) == 2:
        places = [place for place in range(2) if place not in draft.items]
    names_an_amount = bool(message.figures.amounts) or (is_new_order and draft.amount is not None)
    if (
        not places
        and not draft.items
        and draft.amount is None
        and len(names) > 1
        and (description := description_in(text))
        and not message.button
    ):
        close = {p.product_name for p in exchange.desk.search_products(description) if p.close_match}
        places = [place for place, line in enumerate(order.items) if line.name in close]

    if re.search(r"\b(?:whole|entire) order|\beverything|\bfull (?:refund|amount)", text) or (
        message.wants_everything and not places
    ):
        if not names_an_amount:
            draft.whole, draft.items, draft.amount = True, {}, None
    elif places:
        if not message.has("too|also|as well|and the") or (is_new_order is False and draft.whole):
            draft.items = {}
        is_one_of_several = (
            len(places) > 1
            and not re.search(r"\b(?:and|both|all|plus)\b|[,&+]", text)
            and len({names[p] for p in places}) > 1
        )
        if is_one_of_several:
            return
        if len({names[p] for p in places}) == 1 and not re.search(r"\b(?:both|all)\b", text):
            places = places[:1]
        draft.items |= {place: count_meant(text, order, place) for place in places}
        draft.whole = False
        if (
            asked == Question.CONFIRM_REFUND
            and message.has("just|only|too|also|as well")
            and not message.figures.amounts
            and not message.figures.loose
        ):
            draft.amount = None


def count_meant(text: str, order: Order, place: int) -> int | None:
    line = order.items[place]
    bought = line.quantity or 1
    if bought == 1 or re.search(r"\b(?:all|both)\b", text):
        return bought
    is_plural = any(word != singular(word) and named(word, [line.name]) for word in words_of(text))
    is_pressed = text == tidy(line.name)
    return quantity_of(text, line.name) or (None if is_plural or is_pressed else 1)


def next_step(exchange: Exchange, draft: Draft, order: Order) -> Answer:
    limit = order.refundable_amount
    unit = Decimal(1).scaleb(-decimals(order.currency))
    if draft.amount is not None:
        amount = draft.amount
        if amount <= 0 or (amount <= limit and amount != amount.quantize(unit)):
            draft.amount = None
            return ask_what(order).after(_("That isn't an amount that I can refund."))
    elif draft.whole or (
        not draft.items
        and (draft.share or (draft.reason == "not_received" and not exchange.message.has("missing|only")))
    ):
        amount = limit
    else:
        if not draft.items and len(order.items) == 1:
            draft.items = {0: 1 if (order.items[0].quantity or 1) == 1 else None}
        lines = [
            (order.items[place], count) for place, count in draft.items.items() if place < len(order.items)
        ]
        if not lines or any(line.paid_per_unit is None for line, _count in lines):
            return ask_what(order)
        for line, count in lines:
            if count is None:
                text = _("You ordered %(count)d × %(item)s. How many of them is the refund for?")
                counts = [
                    str(number)
                    for number in dict.fromkeys([*range(1, min(line.quantity or 1, 4) + 1), line.quantity])
                ]
                return Answer(
                    text % {"count": line.quantity, "item": plain(line.name)}, counts, Question.QUANTITY
                )
        amount = sum(
            ((line.paid_per_unit or 0) * min(count or 1, line.quantity or 1) for line, count in lines),
            Decimal(0),
        )
    if draft.amount is None and draft.share:
        amount = (amount * draft.share).quantize(unit, ROUND_DOWN)
    if not amount:
        draft.items, draft.share = {}, None
        return ask_what(order).after(_("That comes to nothing, so there is nothing to refund for it."))
    if draft.reason is None and draft.amount is None:
        return Answer(_("What went wrong?"), [*REASON_BUTTONS, buttons.OTHER_REASON], Question.REASON)
    most = _("The most that can still be refunded on this order is %(amount)s.") % {
        "amount": money(limit, order.currency)
    }
    return ask_to_confirm(draft, order, min(amount, limit)).after(most if amount > limit else "")


def ask_what(order: Order) -> Answer:
    values = {"number": bold(order.number), "amount": money(order.refundable_amount, order.currency)}
    lines = order.items[:LISTED]
    if not lines or any(line.paid_per_unit is None for line in lines):
        text = _("How much would you like back on order %(number)s? It can be up to %(amount)s.") % values
        return Answer(text, [buttons.EVERYTHING], Question.ITEM)
    entries = (
        f"{plain(line.name)} · {money(line.paid_per_unit or Decimal(0), order.currency)}"
        + (f" × {line.quantity}" if (line.quantity or 1) > 1 else "")
        for line in lines
    )
    text = paragraphs(
        _("What is the refund on order %(number)s for?") % values,
        "\n".join(f"- {entry}" for entry in entries),
        _("Name an item, or tell me an amount of up to %(amount)s.") % values,
    )
    return Answer(text, [*dict.fromkeys(line.name for line in lines[:5]), buttons.EVERYTHING], Question.ITEM)


def ask_to_confirm(draft: Draft, order: Order, amount: Decimal) -> Answer:
    draft.shown, draft.currency = amount, order.currency
    draft.covers = ", ".join(
        f"{min(count, order.items[place].quantity or 1)} × {order.items[place].name}"
        if count and (order.items[place].quantity or 1) > 1
        else order.items[place].name
        for place, count in draft.items.items()
    )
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
    unsent = (
        _("This order has not been sent yet, and a refund does not cancel it.")
        if order.status == OrderStatus.PENDING
        else ""
    )
    text = paragraphs(
        _("Here is the refund that I would request:"),
        "\n".join(f"- {fact}" for fact in facts if fact),
        unsent,
        _("Shall I go ahead?"),
    )
    extra = [buttons.CANCEL.text(order.number)] if unsent else REASON_BUTTONS if draft.reason is None else []
    return Answer(text, [buttons.YES_REFUND, buttons.NO, *extra], Question.CONFIRM_REFUND)


def nothing_to_refund(order: Order) -> Answer:
    number = {"number": bold(order.number)}
    if order.amount_paid == 0:
        return Answer(
            _("The shop shows no payment for order %(number)s, so there is nothing to refund.") % number,
            [buttons.PERSON],
        )
    text = _("There is nothing left to refund on order %(number)s.") % number
    return Answer(paragraphs(text, refunds_of(order)), [buttons.ORDERS, buttons.PERSON])


def request_refund(exchange: Exchange, draft: Draft) -> Answer:
    """Sends what the confirmation showed, and reads nothing new from the message."""
    covers = _("For: %(items)s") % {"items": draft.covers[:80]} + ". " if draft.covers else ""
    note = covers + _("The customer wrote: “%(words)s”") % {"words": exchange.own_words}
    arguments = {
        "order_number": draft.order,
        "amount": f"{draft.shown:f}",
        "reason": draft.reason or "other",
        "note": note[:MAX_NOTE],
    }
    [done] = exchange.desk.results(("request_refund", arguments))
    exchange.memory.draft = None
    if not done.ok:
        refusal = _("I couldn't request that refund. %(reason)s") % {
            "reason": plain(done.output.get("error", ""))
        }
        return offer_person(exchange, refusal)
    return refund_outcome(done, money(draft.shown or Decimal(0), draft.currency))


def refund_outcome(done: Done, amount: str) -> Answer:
    values = {"amount": bold(amount), "number": bold(str(done.arguments.get("order_number", "")))}
    if done.output.get("duplicate"):
        text = _("You have already asked for %(amount)s back on order %(number)s, so I have not asked twice.")
    elif done.output["status"] == "pending_approval":
        text = _(
            "I've requested %(amount)s back on order %(number)s. Someone at the shop has to approve it, and you'll see their decision here."
        )
    else:
        text = _(
            "Your refund of %(amount)s on order %(number)s is approved. You'll see here when it has been paid."
        )
    return Answer(text % values, [buttons.ORDERS])
