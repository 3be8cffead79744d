from django.apps import AppConfig

from orders.query.schema import create_statements, drop_statements
from orders.shops.schema import keep_installed


class OrdersConfig(AppConfig):
    name = "orders"

    def ready(self) -> None:
        keep_installed(self, create=create_statements, drop=drop_statements)
