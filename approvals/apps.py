from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from orders.shops.schema import keep_installed


class ApprovalsConfig(AppConfig):
    name = "approvals"
    verbose_name = _("Refunds")

    def ready(self) -> None:
        from approvals.guards import create_guards, drop_guards

        keep_installed(self, create=create_guards, drop=drop_guards)
