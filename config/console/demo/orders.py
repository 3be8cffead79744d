"""The sample shop's products, customers and orders. The same dates always give the same ones."""

import csv
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from functools import cache
from itertools import count, product
from pathlib import Path
from random import Random
from typing import NamedTuple

from orders.importers.records import LineRecord, OrderRecord, ProductRecord
from orders.models import OrderStatus
from orders.shops.money import to_minor

CURRENCY = "GBP"
DAYS_OF_TRADE = 120
FREE_DELIVERY_FROM_MINOR, DELIVERY_MINOR = 50_00, 3_95


class Shopper(NamedTuple):
    name: str
    region: str

    @property
    def email(self) -> str:
        return f"{self.name.lower().replace(' ', '.')}@example.com"


class Item(NamedTuple):
    product: ProductRecord
    price_minor: int


class Purchase(NamedTuple):
    number: str
    shopper: Shopper
    days_ago: int
    basket: dict[str, int]


MAIN_CUSTOMER = Shopper("Maya Okafor", "London")
ON_ITS_WAY = Purchase("1045", MAIN_CUSTOMER, 2, {"lamp": 1, "candle": 1})
SMALL_REFUND = Purchase("1042", MAIN_CUSTOMER, 5, {"mugs": 1, "espresso": 1})
LARGE_REFUND = Purchase("1038", MAIN_CUSTOMER, 9, {"sony-xm5": 1})
HER_PURCHASES = [
    Purchase("1047", MAIN_CUSTOMER, 0, {"backpack": 1}),
    ON_ITS_WAY,
    SMALL_REFUND,
    LARGE_REFUND,
    Purchase("1031", MAIN_CUSTOMER, 16, {"z-fold-5": 1, "charger": 1}),
    Purchase("1024", MAIN_CUSTOMER, 24, {"bose-qc45": 1}),
]

FIRST_NAMES = "Amelia Arjun Callum Chloe Dylan Farah Grace Hassan Isla Jack Mei Noah Olivia Rhys Sofia Theo"
LAST_NAMES = "Bennett Campbell Evans Hughes Khan Kowalski Murphy Patel Reid Walker"
REGIONS = ["London"] * 4 + ["Manchester", "Birmingham", "Bristol", "Leeds", "Edinburgh", "Cardiff", "Belfast"]
DEAR_ELECTRONICS = ["laptop", "television", "pixel-8", "z-fold-5"]


@cache
def catalogue() -> dict[str, Item]:
    with Path(__file__).with_name("catalogue.tsv").open(encoding="utf-8", newline="") as file:
        return {
            row["code"]: Item(
                ProductRecord(row["code"], row["name"], row["category"], row["description"]),
                to_minor(Decimal(row["price"]), CURRENCY),
            )
            for row in csv.DictReader(file, delimiter="\t")
        }


def everyday_purchases(first_day: date, today: date) -> Iterator[Purchase]:
    random, numbers = Random(1), count(1101)
    names = product(FIRST_NAMES.split(), LAST_NAMES.split())
    shoppers = [Shopper(" ".join(name), random.choice(REGIONS)) for name in names]
    londoners = [shopper for shopper in shoppers if shopper.region == "London"]
    codes = list(catalogue())
    popularity = [item.price_minor**-0.5 for item in catalogue().values()]
    for days_ago in range((today - first_day).days, -1, -1):
        for _order in range(random.randint(2, 7)):
            chosen = random.choices(codes, popularity, k=random.choice([1, 1, 2, 2, 3]))
            basket = {code: _quantity(code, random) for code in chosen}
            yield Purchase(str(next(numbers)), random.choice(shoppers), days_ago, basket)
        # Whichever month is the last one, the front page's question about it has an answer.
        if (today - timedelta(days=days_ago)).day % 9 == 0:
            basket = {random.choice(DEAR_ELECTRONICS): 1, "power-bank": random.choice([1, 4])}
            yield Purchase(str(next(numbers)), random.choice(londoners), days_ago, basket)


def order_record(purchase: Purchase, today: date) -> OrderRecord:
    lines = [
        LineRecord(catalogue()[code].product, quantity, catalogue()[code].price_minor)
        for code, quantity in purchase.basket.items()
    ]
    goods_minor = sum(catalogue()[code].price_minor * quantity for code, quantity in purchase.basket.items())
    total_minor = goods_minor + (DELIVERY_MINOR if goods_minor < FREE_DELIVERY_FROM_MINOR else 0)
    status = _status(purchase)
    is_sent = status in (OrderStatus.SHIPPED, OrderStatus.DELIVERED)
    return OrderRecord(
        number=purchase.number,
        date=today - timedelta(days=purchase.days_ago),
        currency=CURRENCY,
        total_minor=total_minor,
        status=status.value,
        paid_minor=0 if status == OrderStatus.CANCELLED else total_minor,
        customer_name=purchase.shopper.name,
        email=purchase.shopper.email,
        region=purchase.shopper.region,
        payment_reference=f"sample_payment_{purchase.number}",
        tracking_number=f"RM{Random(purchase.number).randrange(10**8, 10**9)}GB" if is_sent else None,
        lines=lines,
    )


def _quantity(code: str, random: Random) -> int:
    return random.choice([1, 1, 1, 1, 2, 2, 4]) if catalogue()[code].price_minor < 40_00 else 1


def _status(purchase: Purchase) -> OrderStatus:
    if purchase.number.endswith(("17", "63")):
        return OrderStatus.CANCELLED
    if purchase.days_ago < 1:
        return OrderStatus.PENDING
    return OrderStatus.SHIPPED if purchase.days_ago < 4 else OrderStatus.DELIVERED
