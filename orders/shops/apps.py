from django.apps import AppConfig

from orders.shops.audit_guard import create_guard, drop_guard
from orders.shops.schema import keep_installed


class ShopsConfig(AppConfig):
    name = "orders.shops"
    verbose_name = "Shop"

    def ready(self) -> None:
        keep_installed(self, create=create_guard, drop=drop_guard)
