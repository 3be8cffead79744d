from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from orders.shops.actor import OWNERS, Actor
from orders.shops.console import Banner, site
from orders.shops.http import choose_shop


@site.page("switch-shop/", "switch_shop")
@require_POST
def switch_shop(request: HttpRequest, actor: Actor) -> HttpResponse:
    choose_shop(request, request.POST.get("shop", ""))
    return redirect("admin:index")


@site.banner
def mail_is_printed(actor: Actor) -> Banner | None:
    if not settings.EMAIL_IS_PRINTED or settings.DEMO:
        return None
    text = _("Email is not set up: sign-in codes and notices are printed in the server's terminal, not sent.")
    if actor.has_role(OWNERS):
        return Banner(text, reverse("admin:checklist") + "#email", _("Set up email"))
    return Banner(text)
