from datetime import timedelta
from itertools import count

from django.test import Client
from django.utils import timezone

from orders.models import Customer, Order, OrderLine, Product
from orders.shops.actor import Actor
from orders.shops.models import Member, Shop, User
from orders.shops.tokens import issue_token

serial = count(1)


def make_shop(slug, **fields):
    defaults = {"name": slug.title(), "currency": "USD", "orders_updated_at": timezone.now()}
    return Shop.objects.create(slug=slug, **defaults | fields)


def make_staff(shop, role, **fields):
    user = User.objects.create(email=f"{role}{next(serial)}@{shop.slug}.example")
    return Actor.for_member(Member.objects.create(shop=shop, user=user, role=role, **fields))


def make_customer(shop, email, **fields):
    defaults = {"code": f"C{next(serial)}", "name": email.partition("@")[0].title(), "region": "London"}
    customer = Customer(shop=shop, email=email, **defaults | fields).with_keys()
    customer.save()
    return customer


def make_product(shop, name, **fields):
    product = Product(shop=shop, name=name, **{"code": f"P{next(serial)}"} | fields).with_keys()
    product.save()
    return product


def make_order(customer, number, total_minor=10_000, *, lines=(), days_ago=3, **fields):
    """A paid, delivered order. Each line is (product or its name, quantity, unit price in minor units)."""
    shop = fields.pop("shop", None) or customer.shop
    defaults = {
        "date": shop.today() - timedelta(days=days_ago),
        "status": "delivered",
        "currency": shop.currency,
        "paid_minor": total_minor,
    }
    order = Order(shop=shop, customer=customer, number=number, total_minor=total_minor, **defaults | fields)
    order.with_keys().save()
    for product, quantity, price in lines:
        OrderLine.objects.create(
            order=order,
            product=make_product(shop, product) if isinstance(product, str) else product,
            quantity=quantity,
            unit_price_minor=price,
            total_minor=quantity * price,
        )
    return order


def as_customer(customer):
    return Actor.for_customer(customer.shop, customer.pk)


def token_for(actor, scopes=()):
    return issue_token(actor.shop, member=actor.member, customer_id=actor.customer_id, scopes=scopes)[1]


def api_client(actor, scopes=()):
    return Client(headers={"Authorization": f"Bearer {token_for(actor, scopes)}"})


def console_client(actor):
    client = Client()
    client.force_login(actor.member.user)
    return client
