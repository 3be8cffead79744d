from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from agent.llm.provider import is_configured
from agent.models import Run
from orders.shops.actor import OWNERS, Actor
from orders.shops.console import Banner, site


@site.banner
def model_is_failing(actor: Actor) -> Banner | None:
    if not (is_configured() and actor.has_role(OWNERS)):
        return None
    recent = Run.objects.visible_to(actor).filter(created_at__gte=timezone.now() - timedelta(days=1))
    failure = recent.exclude(source="").order_by("-created_at").values_list("failure", flat=True).first()
    if not failure:
        return None
    return Banner(
        _("The built-in assistant had to answer the latest message. %(reason)s") % {"reason": failure}
    )
