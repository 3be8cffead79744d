"""Finds or adds the products that order lines and catalogues name."""

import hashlib
from collections.abc import Iterable
from operator import attrgetter

from django.utils import timezone

from orders.importers import bulk
from orders.importers.checks import check_product
from orders.importers.records import MAX_CODE_LENGTH, ProductRecord
from orders.importers.report import Report
from orders.models import Product
from orders.shops.models import Shop
from orders.shops.text import fold

# Code, name, category.
Mention = tuple[str | None, str | None, str | None]

CHANGING_COLUMNS = ("name", "name_key", "category", "category_key", "description", "updated_at")
MAX_REMEMBERED = 200_000

_mention = attrgetter("code", "name", "category")


def code_of(record: ProductRecord) -> str:
    """A product with no id of its own goes by its name."""
    code = (record.code or "").strip() or (record.name or "").strip()
    if len(code) <= MAX_CODE_LENGTH:
        return code
    return f"{code[: MAX_CODE_LENGTH - 13]}~{hashlib.sha256(fold(code).encode()).hexdigest()[:12]}"


class Catalogue:
    def __init__(self, shop: Shop) -> None:
        self.shop = shop
        self.ids: dict[Mention, int | None] = {}
        self.changed = False

    def unknown_among(self, products: Iterable[ProductRecord]) -> list[Mention]:
        if len(self.ids) > MAX_REMEMBERED:
            self.ids.clear()
        return [mention for mention in dict.fromkeys(map(_mention, products)) if mention not in self.ids]

    def learn(self, mentions: list[Mention]) -> None:
        """An order keeps the name of its day, so it only fills a product's gaps."""
        products = self.save([ProductRecord(*mention) for mention in mentions], Report(), overwrite=False)
        self.ids.update(zip(mentions, (product.pk if product else None for product in products), strict=True))

    def id_of(self, product: ProductRecord) -> int | None:
        return self.ids[_mention(product)]

    def save(self, records: list[ProductRecord], report: Report, *, overwrite: bool) -> list[Product | None]:
        for record in records:
            check_product(record)
        keys = [fold(code_of(record)) for record in records]
        by_key = self._known(records, keys)
        added, changed = {}, {}
        for record, key in zip(records, keys, strict=True):
            if not key:
                continue
            if key not in by_key:
                code = code_of(record)
                by_key[key] = added[key] = Product(shop_id=self.shop.pk, code=code, name=record.name or code)
            if _take(by_key[key], record, overwrite=overwrite) and key not in added:
                changed[key] = by_key[key]
        Product.objects.bulk_create(product.with_keys() for product in added.values())
        bulk.update(Product, CHANGING_COLUMNS, [product.with_keys() for product in changed.values()])
        report.added += len(added)
        report.updated += len(changed)
        report.unchanged += len({key for key in keys if key}) - len(added) - len(changed)
        self.changed |= bool(added or changed)
        return [by_key.get(key) for key in keys]

    def _known(self, records: list[ProductRecord], keys: list[str]) -> dict[str, Product]:
        products = Product.objects.filter(shop=self.shop)
        by_key = {
            product.code_key: product for product in products.filter(code_key__in=bulk.among(set(keys)))
        }
        names = {
            fold(record.name): key
            for record, key in zip(records, keys, strict=True)
            if record.name and not record.code and key not in by_key
        }
        by_id = {product.pk: product for product in by_key.values()}
        for product in products.filter(name_key__in=bulk.among(names)).order_by("id"):
            by_key.setdefault(names[product.name_key], by_id.get(product.pk, product))
        return by_key


def _take(product: Product, record: ProductRecord, *, overwrite: bool) -> bool:
    changed = False
    for field in ("name", "category", "description"):
        said, known = getattr(record, field), getattr(product, field)
        is_gap = not known or (field == "name" and bool(record.code) and known == product.code)
        if said and said != known and (overwrite or is_gap):
            setattr(product, field, said)
            product.updated_at, changed = timezone.now(), True
    return changed
