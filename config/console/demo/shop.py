"""Making the sample shop, and keeping it up to date for as long as the demo runs."""

from datetime import timedelta
from pathlib import Path

from django.utils import timezone, translation

from agent.knowledge.articles import save_article
from approvals.connections import use_sandbox
from approvals.notices.models import Notice
from approvals.notices.queueing import remind_if_due
from config.console.demo.orders import (
    CURRENCY,
    DAYS_OF_TRADE,
    HER_PURCHASES,
    catalogue,
    everyday_purchases,
    order_record,
)
from config.console.demo.past import add_past_refunds
from config.console.demo.waiting import EARLIER_PURCHASES, WAITING, add_waiting_refunds
from orders.importers.writer import save_orders, save_products
from orders.shops.actor import Actor, Role
from orders.shops.background import periodic
from orders.shops.models import Shop
from orders.shops.setup import create_shop
from orders.shops.staff import add_member

SLUG = "demo"
STAFF_EMAILS = {Role.OWNER: "owner@example.com", Role.REVIEWER: "reviewer@example.com"}
IMPORT_EVERY = timedelta(hours=1)


def create_demo_shop() -> Shop:
    owner = Actor.for_member(
        create_shop(
            SLUG,
            owner_email=STAFF_EMAILS[Role.OWNER],
            name="Harbour & Pine",
            currency=CURRENCY,
            timezone="Europe/London",
            language="en-gb",
        )
    )
    shop, system = owner.shop, Actor.system(owner.shop)
    reviewer = Actor.for_member(
        add_member(actor=owner, email=STAFF_EMAILS[Role.REVIEWER], role=Role.REVIEWER)
    )
    with translation.override(shop.language):
        save_products(system, [item.product for item in catalogue().values()])
        import_orders_until_today(shop)
        for file in sorted(Path(__file__).with_name("articles").glob("*.md")):
            title, _newline, body = file.read_text(encoding="utf-8").partition("\n")
            save_article(actor=system, title=title.removeprefix("# "), body=body)
        in_stories = [*EARLIER_PURCHASES, *(story.purchase for story in WAITING)]
        save_orders(system, [order_record(purchase, shop.today()) for purchase in in_stories])
        add_past_refunds([reviewer, reviewer, owner])
        use_sandbox(shop)
        add_waiting_refunds(reviewer)
    # The past would otherwise fill the terminal with its mail.
    remind_if_due(shop)
    Notice.objects.update(due_at=None)
    return shop


def import_orders_until_today(shop: Shop) -> None:
    """Each day brings new orders. The main customer's move with the calendar, so that they stay recent."""
    today = shop.today()
    first_day = timezone.localdate(shop.created_at, shop.zone) - timedelta(days=DAYS_OF_TRADE)
    purchases = [*everyday_purchases(first_day, today), *HER_PURCHASES]
    save_orders(Actor.system(shop), [order_record(purchase, today) for purchase in purchases])


@periodic(30)
def keep_orders_fresh() -> None:
    """The policy approves nothing by itself on stale orders. Only the `demo` command loads this task."""
    for shop in Shop.objects.filter(slug=SLUG, orders_updated_at__lt=timezone.now() - IMPORT_EVERY):
        import_orders_until_today(shop)
