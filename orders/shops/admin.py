from django.utils.translation import gettext_lazy as _

from orders.shops.actor import OWNERS
from orders.shops.console import MenuItem, Section, site
from orders.shops.model_admin import ShopAdmin
from orders.shops.models import AuditEntry


class AuditEntryAdmin(ShopAdmin):
    view_roles = OWNERS
    list_display = ["created_at", "action", "actor_kind", "target_type", "target_id"]


site.register(AuditEntry, AuditEntryAdmin)
site.menu.append(
    MenuItem(Section.RECORDS, _("Audit log"), "history", "admin:shops_auditentry_changelist", OWNERS, 90)
)
