from typing import ClassVar, Self, TypeVar

from django.db import models

from orders.shops.actor import Actor

Row = TypeVar("Row", bound=models.Model)


class ShopQuerySet(models.QuerySet[Row]):
    """Rows of one shop. Customers see none of them unless a subclass says which are theirs."""

    shop_path: ClassVar[str] = "shop_id"
    customer_path: ClassVar[str | None] = None
    public: ClassVar[bool] = False

    def visible_to(self, actor: Actor) -> Self:
        if actor.sees_whole_shop or self.public:
            return self.filter(**{self.shop_path: actor.shop.pk})
        if actor.customer_id and self.customer_path:
            return self.filter(**{self.shop_path: actor.shop.pk, self.customer_path: actor.customer_id})
        return self.none()
