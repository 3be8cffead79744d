"""Lists of orders, and what they add up to."""

import re
from datetime import date, timedelta
from decimal import Decimal

from babel.numbers import format_currency
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agent.builtin import buttons
from agent.builtin.catalogue import ask_which_product
from agent.builtin.choosing import no_orders, period_filters
from agent.builtin.desk import Json, where
from agent.builtin.exchange import Answer, Exchange
from agent.builtin.mentions import description_in, named
from agent.builtin.periods import Period
from agent.builtin.wording import bold, during, money, order_list, paragraphs, plain, some_of, status_label
from orders.models import OrderStatus
from orders.shops.money import active_locale

PAGE = 10
ABOUT_A_PRODUCT = re.compile(
    r"\b(?:orders?|purchases?|ones?) (?:that )?(?:for|with|of|had|has|have|contain\w*|includ\w+)\b(?P<a>.+)"
    r"|\b(?:buy|bought|order|ordered|purchased?) (?P<b>(?:an?|the|that|those|this|any|my|some) .+)"
    r"|\b(?:spen[dt] on|pay for|(?:did|have) i (?:ever )?(?:buy|bought|order|ordered)) (?P<c>.+)"
    r"|\b(?:my|the) (?P<d>.+) (?:orders?|purchases?)\b"
)
FOLLOWS_A_LIST = (
    r"^(?:and|what about|how about|only|just)|(?:was|is|does|do|of) (?:that|those|them|they|these)"
)
BESIDE_A_PURCHASE = re.compile(
    r"\b(after|since|before) (?:the (?:one|order) (?:with|for)|i (?:bought|ordered))\b"
)
LIST_WORDS = re.compile(
    r"\b(?:open|outstanding|undelivered|active|current|processing|unshipped|completed|expensive|biggest"
    r"|largest|cheapest|smallest|newest|earliest|entire|complete|overall|altogether|far|shop|store|account"
    r"|three|four|five|six|ten)\b"
)


def list_orders(exchange: Exchange) -> Answer:
    memory, message = exchange.memory, exchange.message
    if exchange.continues and message.wants_more:
        return page_of(exchange, memory.more, "") if memory.more else Answer(_("That is all of them."))
    if comparison := periods_compared(exchange):
        return comparison
    filters, conditions = conditions_of(exchange)
    products = products_meant(exchange)
    if isinstance(products, Answer):
        return products
    if isinstance(products, str):
        missing = _("I couldn't find “%(words)s” in any of your orders.") % {"words": plain(products[:80])}
        return page_of(exchange, {"filters": filters, "limit": PAGE}, ", ".join(conditions)).after(missing)
    beside = BESIDE_A_PURCHASE.search(message.rest) if products else None
    if beside and (period := period_beside(exchange, list(products), is_before=beside[1] == "before")):
        filters, conditions, products = [*filters, *period_filters(period)], [during(period), *conditions], {}
    if products:
        filters.append(where("product_id", "in", list(products)))
        conditions.insert(0, _("with %(products)s") % {"products": some_of(list(products.values()))})
    scope = ", ".join(conditions)

    query: Json = {"filters": filters, "limit": min(message.how_many_orders or PAGE, 50)}
    if message.has("most expensive|biggest|largest|dearest"):
        return page_of(exchange, query | {"order_by": ["-total"], "limit": 1}, scope, _("Your largest order"))
    if message.has("cheapest|smallest"):
        return page_of(exchange, query | {"order_by": ["total"], "limit": 1}, scope, _("Your smallest order"))
    if message.has("how many|number of orders") or (
        memory.topic == "spending" and not message.has("show|list")
    ):
        return totals(exchange, filters, scope, of_lines=bool(products))
    if message.wants_oldest:
        return page_of(
            exchange, query | {"order_by": ["order_date"], "limit": 1}, scope, _("Your first order")
        )
    if message.wants_latest and not message.how_many_orders:
        return page_of(exchange, query | {"limit": 1}, scope, _("Your latest order"))
    return page_of(exchange, query, scope)


def periods_compared(exchange: Exchange) -> Answer | None:
    """Answers "did I spend more in May or in June?" with the total of each."""
    message = exchange.message
    if not message.has("spen[dt]|spending|how many"):
        return None
    parts = re.split(r"\b(?:or|than|versus|vs|compared (?:to|with))\b", message.tidied)
    periods = [period for part in parts if (period := message.part(part).period)]
    if len(periods) != 2:
        return None
    answers = [totals(exchange, period_filters(one), during(one), of_lines=False) for one in periods]
    return Answer(paragraphs(*(answer.text for answer in answers)), [buttons.ORDERS])


def period_beside(exchange: Exchange, product_ids: list[str], *, is_before: bool) -> Period | None:
    """The days before or after the latest order with one of these products."""
    query: Json = {"select_columns": ["order_date"], "filters": [where("product_id", "in", product_ids)]}
    [found] = exchange.desk.outputs(("query_orders", query | {"order_by": ["-order_date"]}), quiet=True)
    if not found["rows"]:
        return None
    placed, a_day = date.fromisoformat(found["rows"][0]["order_date"]), timedelta(days=1)
    return Period(None, placed - a_day) if is_before else Period(placed + a_day, None)


def conditions_of(exchange: Exchange) -> tuple[list[Json], list[str]]:
    """Filters, and the same in words, so that the customer sees how they were understood."""
    memory, message = exchange.memory, exchange.message
    # "Only the ones over 200" narrows the last list, and "and this month?" changes its dates.
    conditions = memory.conditions if exchange.picked or message.has(FOLLOWS_A_LIST) else {}
    if message.period:
        conditions["dates"] = period_filters(message.period), during(message.period)
    if message.status == "refunded":
        conditions["status"] = [where("amount_refunded", ">", 0)], _("with a refund")
    elif message.status:
        statuses = (
            [OrderStatus.PENDING.value, OrderStatus.SHIPPED.value]
            if message.status == "open"
            else [message.status]
        )
        labels = " / ".join(status_label(status) for status in statuses)
        conditions["status"] = (
            [where("status", "in", statuses)],
            _("marked “%(status)s”") % {"status": labels},
        )
    wording = {
        ">": _("over %(amount)s"),
        ">=": _("of at least %(amount)s"),
        "<": _("under %(amount)s"),
        "<=": _("of at most %(amount)s"),
    }
    if bounds := message.figures.bounds[:2]:
        currency, locale = exchange.shop.currency, active_locale()
        conditions["total"] = (
            [where("total", operator, str(amount)) for operator, amount in bounds],
            ", ".join(
                wording[operator] % {"amount": format_currency(amount, currency, locale=locale)}
                for operator, amount in bounds
            ),
        )
    memory.conditions = conditions
    filters = [one for own, _words in conditions.values() for one in own]
    return filters, [words for _filters, words in conditions.values()]


def products_meant(exchange: Exchange) -> dict[str, str] | str | Answer:
    """Names by id, which are none if the message is not about a product; or the words that found nothing."""
    memory, message = exchange.memory, exchange.message
    if exchange.picked:
        return {code: name for code, name in memory.products if code in exchange.picked}
    beside = BESIDE_A_PURCHASE.search(message.rest)
    match = ABOUT_A_PRODUCT.search(f"orders with{message.rest[beside.end() :]}" if beside else message.rest)
    description = description_in(LIST_WORDS.sub("", match[match.lastgroup or 0])) if match else ""
    if not description:
        is_about_it = message.has("(?:buy|bought|order|ordered|with|for) (?:it|that|this|them|one)")
        return {code: name for code, name in memory.products if is_about_it and code == memory.product}

    found = exchange.desk.search_products(description)
    close = [product for product in found if product.close_match]
    spelled = [p for p in found if all(named(word, [p.product_name]) for word in description.split())]
    bought = [product for product in spelled if product.bought] or [p for p in close if p.bought]
    if len({product.product_name for product in bought}) > 1 and not message.has("how many|how much|all|any"):
        return ask_which_product(
            exchange, bought, _("You have bought more than one of those. Which do you mean?")
        )
    if bought or not close:
        return {product.product_id: product.product_name for product in bought} or description
    names = some_of([product.product_name for product in close])
    return Answer(_("None of your orders has %(products)s in it.") % {"products": names}, [buttons.ORDERS])


def nothing_found(scope: str) -> Answer:
    return (
        Answer(_("You have no orders %(scope)s.") % {"scope": scope}, [buttons.ORDERS])
        if scope
        else no_orders()
    )


def page_of(exchange: Exchange, query: Json, scope: str, heading: str = "") -> Answer:
    memory = exchange.memory
    orders, truncated = exchange.desk.find_orders(query, quiet=False)
    if not orders:
        return nothing_found(scope)
    has_more = truncated and query["limit"] == PAGE
    memory.more = query | {"offset": query.get("offset", 0) + PAGE} if has_more else None
    memory.orders = [order.number for order in orders]
    memory.order = orders[0].number if len(orders) == 1 else ""
    if query.get("offset"):
        heading = _("Older orders")
    elif not heading:
        heading = _("Your latest orders") if truncated else ngettext("Your order", "Your orders", len(orders))
    suggestions = [buttons.TRACK.text(order.number) for order in orders[:3]]
    return Answer(
        paragraphs(f"{heading} {scope}".strip() + ":", order_list(orders)),
        [buttons.MORE, *suggestions] if has_more else suggestions,
    )


def totals(exchange: Exchange, filters: list[Json], scope: str, *, of_lines: bool) -> Answer:
    column = "line_total" if of_lines else "total"
    is_about_status = any(condition["column"] == "status" for condition in filters)
    query = {
        "group_by": ["status"],
        "aggregates": [{"fn": "count", "column": "order_id"}, {"fn": "sum", "column": column}],
        "filters": filters,
    }
    rows = exchange.desk.outputs(("query_orders", query), quiet=True)[0]["rows"]
    if not rows:
        return nothing_found(scope)
    counted = [row for row in rows if is_about_status or row["status"] != OrderStatus.CANCELLED]
    sums: dict[str, Decimal] = {}
    for row in counted:
        sums[row["currency"]] = sums.get(row["currency"], Decimal(0)) + Decimal(row[f"sum_{column}"] or 0)
    count = sum(row["count_order_id"] for row in rows)
    cancelled = count - sum(row["count_order_id"] for row in counted)
    values = {
        "count": count,
        "scope": f" {scope}" if scope else "",
        "amount": " + ".join(bold(money(amount, currency)) for currency, amount in sums.items()),
        "cancelled": cancelled,
    }
    sentences = [
        ngettext(
            "You have placed **%(count)d** order%(scope)s.",
            "You have placed **%(count)d** orders%(scope)s.",
            count,
        )
    ]
    if cancelled:
        sentences.append(ngettext("%(cancelled)d was cancelled.", "%(cancelled)d were cancelled.", cancelled))
    if sums and of_lines:
        sentences.append(_("Those items come to %(amount)s, before discounts and refunds."))
    elif sums:
        sentences.append(
            _("The rest come to %(amount)s, before refunds.")
            if cancelled
            else _("That comes to %(amount)s, before refunds.")
        )
    return Answer(" ".join(sentences) % values, [buttons.ORDERS])
