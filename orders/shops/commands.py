from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import connection
from filelock import FileLock

from orders.shops.errors import NotFound, Refusal
from orders.shops.models import Shop
from orders.shops.schema import has_pending_migrations


class Command(BaseCommand):
    """The base of our commands: the database is ready, and a refusal is one plain line."""

    requires_system_checks = []

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            self.prepare_database()
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(str(refusal)) from refusal

    def prepare_database(self) -> None:
        with FileLock(settings.HOME / "migrate.lock"):
            if not has_pending_migrations():
                return
            if connection.vendor != "sqlite":
                raise CommandError("The database needs migrating. Run: countersign migrate")
            call_command("migrate", verbosity=0, skip_checks=True)


def shop_named(slug: str) -> Shop:
    if shop := Shop.objects.filter(slug=slug).first():
        return shop
    known = ", ".join(Shop.objects.order_by("slug").values_list("slug", flat=True)[:20])
    raise NotFound(
        f"There is no shop “{slug}”. " + (f"Shops: {known}." if known else "Run create_shop first.")
    )
