"""Sets up a new shop for one scenario, through the same services as a real one."""

import uuid
from decimal import Decimal

from agent.evaluation import files
from agent.knowledge.articles import save_article
from agent.knowledge.tasks import update_search_now
from approvals.connections import use_sandbox
from orders.importers.records import LineRecord, OrderRecord, ProductRecord
from orders.importers.writer import save_orders, save_products
from orders.models import Customer
from orders.shops.actor import Actor
from orders.shops.money import to_minor
from orders.shops.setup import create_shop

PEOPLE = {
    "me": ("Sam Sample", "sam@example.com", "Leeds"),
    "stranger": ("Olive Outsider", "olive@example.com", "London"),
}


def set_stage(scenario: files.Scenario) -> Actor:
    """Returns the one who speaks."""
    spec = scenario.shop
    slug = f"trial-{uuid.uuid4().hex[:12]}"
    member = create_shop(slug, owner_email="owner@example.com", name="Sample Shop", currency=spec.currency)
    owner, shop = Actor.for_member(member), member.shop
    shop.instructions = spec.instructions
    shop.save(update_fields=["instructions"])
    use_sandbox(shop)

    products = {
        name: ProductRecord(f"P{place}", name, product.category, product.description)
        for place, (name, product) in enumerate(spec.products.items(), 1)
    }
    save_products(owner, products.values())

    def minor(amount: Decimal | None) -> int | None:
        return None if amount is None else to_minor(amount, shop.currency)

    def record(number: str, order: files.Order) -> OrderRecord:
        worth = sum((spec.products[name].price * count for name, count in order.items.items()), Decimal(0))
        name, email, region = PEOPLE[order.customer]
        return OrderRecord(
            number=number,
            date=files.day_of(order.placed, shop.today()),
            currency=shop.currency,
            total_minor=to_minor(worth if order.total is None else order.total, shop.currency),
            status=order.status,
            paid_minor=minor(order.paid),
            refunded_minor=minor(order.refunded),
            customer_name=name,
            email=email,
            region=region,
            payment_reference=f"payment-{number}",
            tracking_number=order.tracking,
            lines=[
                LineRecord(products[item], count, minor(spec.products[item].price))
                for item, count in order.items.items()
            ],
        )

    save_orders(owner, [record(number, order) for number, order in spec.orders.items()])
    for articles, staff_only in ((spec.articles, False), (spec.staff_articles, True)):
        for title, body in articles.items():
            save_article(actor=owner, title=title, body=body, staff_only=staff_only)
    update_search_now(shop)

    if scenario.speaker == "staff":
        return owner
    if scenario.speaker == "visitor":
        return Actor.for_visitor(shop, shop.pk)
    name, email, region = PEOPLE["me"]
    customer = Customer.objects.filter(shop=shop).with_email(email).first()
    if customer is None:
        customer = Customer(shop=shop, code="me", name=name, email=email, region=region).with_keys()
        customer.save()
    return Actor.for_customer(shop, customer.pk)
