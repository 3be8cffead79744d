from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from config.console.checklist import STEPS, is_done, is_finished, settle_steps
from orders.shops.actor import OWNERS, Actor
from orders.shops.console import MenuItem, Section, site
from orders.shops.mail import mail_refusals, send_shop_mail

site.menu.append(
    MenuItem(
        Section.START,
        _("Get started"),
        "checklist",
        "admin:checklist",
        OWNERS,
        position=-1,
        shown=lambda actor: not (settings.DEMO or is_finished(actor.shop)),
    )
)


@site.page("start/", "checklist", OWNERS)
def checklist(request: HttpRequest, actor: Actor) -> HttpResponse:
    if request.method == "POST":
        if "dismiss" in request.POST:
            settle_steps(actor=actor, steps=STEPS)
            messages.info(request, _("The checklist is put away. The shop's settings page links to it."))
            return redirect("admin:index")
        settle_steps(actor=actor, steps=request.POST.getlist("settle"))
        settle_steps(actor=actor, steps=request.POST.getlist("reopen"), settled=False)
        return redirect("admin:checklist")
    shop = actor.shop
    steps = {
        step: {"name": step, "done": is_done(shop, step), "settled": step in shop.settled_steps}
        for step in STEPS
    }
    return site.render(
        request,
        "console/checklist.html",
        title=_("Get started"),
        steps=steps,
        done=sum(1 for step in steps.values() if step["done"]),
        shop=shop,
        gateway=shop.connections.filter(is_gateway=True).first(),
        mail_is_printed=settings.EMAIL_IS_PRINTED,
        llm=settings.OPENAI_MODEL if STEPS["model"](shop) else "",
        has_public_address=settings.HTTPS,
    )


@site.page("start/test-email/", "test_email", OWNERS)
@require_POST
def test_email(request: HttpRequest, actor: Actor) -> HttpResponse:
    with mail_refusals():
        send_shop_mail(actor.shop, [str(actor.member)], "console/email/test.txt")
    messages.success(request, _("A test email is on its way to %(email)s.") % {"email": actor.member})
    return redirect("admin:checklist")
