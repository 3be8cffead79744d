from typing import Any

from django.core.management.commands import flush

from orders.shops.schema import uninstalled


class Command(flush.Command):
    """Django's own command, which the triggers that refuse deletes would stop."""

    def handle(self, **options: Any) -> None:
        with uninstalled(options["database"]):
            # `uninstalled` puts everything back, and nothing of ours needs Django's permission rows.
            super().handle(**options | {"inhibit_post_migrate": True})
