from django.apps import AppConfig


class ShopsConfig(AppConfig):
    name = "orders.shops"
    verbose_name = "Shop"
