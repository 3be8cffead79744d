"""Works out which order a message is about, or asks."""

import re
from collections.abc import Callable, Sequence

from django.utils.translation import gettext as _

from agent.builtin import buttons
from agent.builtin.desk import Json, Order, ToolRefused, where
from agent.builtin.exchange import Answer, Exchange
from agent.builtin.intents import Intent
from agent.builtin.memory import Question
from agent.builtin.mentions import description_in, named, words_of
from agent.builtin.periods import Period
from agent.builtin.wording import bold, order_list, paragraphs, plain
from orders.models import OrderStatus
from orders.shops.text import fold

LISTED = 6
MAX_NAMED = 4


def shape_of(number: str) -> str:
    return re.sub(r"\d", "0", fold(number))


def digits_of(number: str) -> str:
    return re.sub(r"\D", "", number).lstrip("0")


def spelled_like(token: str, orders: Sequence[Order]) -> list[str]:
    """People drop an order number's prefix and dashes."""
    bare = re.sub(r"\W", "", fold(token))
    same = [order.number for order in orders if re.sub(r"\W", "", fold(order.number)) == bare]
    if same or not token.isdigit() or len(token) < 3:
        return same
    return [order.number for order in orders if digits_of(order.number) == token.lstrip("0")]


def numbers_in(exchange: Exchange, *, own_only: bool = False) -> list[str]:
    """The order numbers in the message. Loose figures that are order numbers stop being loose."""
    message, figures = exchange.message, exchange.message.figures
    capitals = re.findall(r"\b[A-Z]{6,}\b", message.text) if message.is_short or message.has("order") else []
    tokens = [
        token for token in figures.loose if len(token) > 2 and not re.fullmatch(r"-?\d*[.,][\d.,]+", token)
    ]
    if not (tokens or capitals) or (figures.orders and not message.has("and|or|orders")):
        return figures.orders[:MAX_NAMED]
    orders = exchange.desk.recent_orders()
    found = [number for word in capitals for number in spelled_like(word, orders)]
    product_words = {word for order in orders for line in order.items for word in words_of(fold(line.name))}
    for token in tokens:
        if product_words.issuperset(words_of(token)):
            continue
        is_shaped_alike = len(token) > 3 and any(
            shape_of(token) == shape_of(order.number) for order in orders
        )
        may_be_one = not own_only and (is_shaped_alike or len(digits_of(token)) > 4)
        if numbers := spelled_like(token, orders) or ([message.as_typed(token)] if may_be_one else []):
            found += numbers
            figures.loose.remove(token)
    figures.orders = list(dict.fromkeys([*figures.orders, *found]))
    return figures.orders[:MAX_NAMED]


def look_up(exchange: Exchange, number: str, *, quiet: bool = False) -> Order | Answer:
    # A card would come between our question and its answer, with buttons that start again.
    quiet = quiet or exchange.memory.goal in (Intent.REFUND, Intent.CANCEL_ORDER, Intent.CHANGE_ADDRESS)
    try:
        [order] = exchange.desk.get_orders([number], quiet=quiet)
    except ToolRefused as refusal:
        orders = exchange.desk.recent_orders()
        alike = spelled_like(number, orders)
        if len(alike) != 1 or fold(alike[0]) == fold(number):
            missing = _("I couldn't find order %(number)s in your account.") % {"number": bold(number)}
            # The tool's first sentence is ours again. The rest says how fresh the shop's data is.
            missing += " " + plain(str(refusal).partition(". ")[2])
            exchange.memory.order = ""
            if not orders:
                return Answer(missing, [buttons.PERSON])
            return ask_which(exchange, orders, _("Is it one of these?")).after(missing)
        [order] = exchange.desk.get_orders(alike, quiet=quiet)
    exchange.memory.order = order.number
    return order


def ask_which(
    exchange: Exchange, orders: Sequence[Order], question: str, *, tracking: bool = False
) -> Answer:
    shown = orders[:LISTED]
    exchange.memory.orders = [order.number for order in shown]
    rest = _("For an older one, tell me its number or what was in it.") if len(orders) > LISTED else ""
    return Answer(
        paragraphs(question, order_list(shown, tracking=tracking), rest),
        [buttons.ORDER.text(order.number) for order in shown],
        Question.ORDER,
    )


def no_orders() -> Answer:
    text = _(
        "I can't see any orders for your account. If you ordered with "
        "another email address, sign in with that one."
    )
    return Answer(text, [buttons.PERSON])


def pointed_at(exchange: Exchange) -> str | None:
    """The order that "the second one" or "the other one" means."""
    memory, message = exchange.memory, exchange.message
    if message.position is not None and message.position < len(memory.orders) and memory.orders:
        return memory.orders[message.position]
    if message.has("before|previous") and message.wants_other and memory.order in memory.orders[:-1]:
        return memory.orders[memory.orders.index(memory.order) + 1]
    others = [number for number in memory.orders if number != memory.order]
    return others[0] if message.wants_other and len(others) == 1 and len(memory.orders) == 2 else None


def period_filters(period: Period | None) -> list[Json]:
    ends = [(">=", period.first), ("<=", period.last)] if period else []
    return [where("order_date", op, end.isoformat()) for op, end in ends if end]


def holding_product(exchange: Exchange, orders: list[Order]) -> list[Order]:
    """The orders with the product that the message names or describes."""
    lines = [(order, line) for order in orders for line in order.items]
    description = description_in(exchange.message.rest)
    places = named(exchange.message.rest, [line.name for _order, line in lines])
    # One shared word is enough only if it is all that was said: "screen" in "flexible screen phone" is not.
    is_plain = all(named(word, [lines[place][1].name for place in places]) for word in description.split())
    if description and not (places and is_plain):
        products = exchange.desk.search_products(description)
        if ids := [product.product_id for product in products if product.bought and product.close_match]:
            found = [order for order in orders if any(line.product_id in ids for line in order.items)]
            query = {"filters": [where("product_id", "in", ids)], "limit": LISTED + 1}
            return found or exchange.desk.find_orders(query)[0]
    numbers = {lines[place][0].number for place in places}
    return [order for order in orders if order.number in numbers]


def candidates(
    exchange: Exchange, likely: Callable[[Order], bool], *, keeps_focus: bool
) -> list[Order] | str:
    """The orders that the message may mean, or the number of the one that it does."""
    memory, message = exchange.memory, exchange.message
    if numbers := numbers_in(exchange):
        return numbers[0]
    if number := pointed_at(exchange):
        return number
    has_clue = message.period or message.wants_latest or message.wants_oldest or message.points
    stays = keeps_focus and memory.order and not has_clue
    if stays and not description_in(message.rest):
        return memory.order

    orders = exchange.desk.recent_orders()
    is_choosing = exchange.answers(Question.ORDER)
    if memory.goal == Intent.REFUND and memory.draft and memory.draft.reason in ("damaged", "wrong_item"):
        orders = [order for order in orders if order.status != OrderStatus.PENDING] or orders
    if message.wants_other:
        orders = [order for order in orders if order.number != memory.order] or orders
    if period := message.period:
        first, last = period.first, period.last
        dated = [o for o in orders if (first or o.placed) <= o.placed <= (last or o.placed)]
        orders = dated or orders
    holding = holding_product(exchange, orders)
    if stays and (not holding or any(order.number == memory.order for order in holding)):
        return memory.order
    orders = holding or orders
    if is_choosing:
        orders = [order for order in orders if order.number in memory.orders] or orders
        orders = [order for order in orders if order.status == message.status] or orders
    if message.wants_latest or message.wants_oldest:
        return orders[-1:] if message.wants_oldest else orders[:1]
    if is_choosing or message.wants_other:
        return orders
    return [order for order in orders if likely(order)] or orders


def choose_order(exchange: Exchange, question: str, likely: Callable[[Order], bool]) -> Order | Answer:
    found = candidates(exchange, likely, keeps_focus=not exchange.answers(Question.ORDER))
    if isinstance(found, str):
        return look_up(exchange, found)
    if len(found) == 1:
        return look_up(exchange, found[0].number)
    return ask_which(exchange, found, question) if found else no_orders()
