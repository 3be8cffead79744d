from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from approvals.models import RefundRequest
from config.console.backups.resuming import record_paid_since, record_refunded_total, resume_payouts
from orders.lookup import OrderNotFound
from orders.shops.actor import OWNERS, Actor
from orders.shops.console import Banner, site
from orders.shops.errors import Invalid
from orders.shops.forms import ConsoleForm, refusals_shown_in


class TotalForm(ConsoleForm):
    order_number = forms.CharField(label=gettext_lazy("Order"), max_length=65)
    total = forms.DecimalField(label=gettext_lazy("All its refunds together"), min_value=0)


@site.banner
def payouts_are_paused(actor: Actor) -> Banner | None:
    if actor.shop.payouts_paused_at is None:
        return None
    text = _(
        "A backup was restored. Nothing is paid or approved automatically until an owner has checked it."
    )
    return (
        Banner(text, reverse("admin:after_restore"), _("Check and resume"))
        if actor.has_role(OWNERS)
        else Banner(text)
    )


@site.page("after-restore/", "after_restore", OWNERS)
def after_restore(request: HttpRequest, actor: Actor) -> HttpResponse:
    if actor.shop.payouts_paused_at is None:
        return redirect("admin:index")
    form = TotalForm(request.POST or None)
    if form.is_valid():
        try:
            with refusals_shown_in(form, "total"):
                record_refunded_total(actor=actor, **form.cleaned_data)
                messages.success(request, _("The order's refunded total is recorded."))
                return redirect("admin:after_restore")
        except OrderNotFound as refusal:
            form.add_error("order_number", str(refusal))
    refunds = RefundRequest.objects.visible_to(actor).open().select_related("customer").order_by("created_at")
    return site.render(
        request, "console/after_restore.html", title=_("After the restore"), refunds=refunds, form=form
    )


@site.page("after-restore/<uuid:refund_id>/paid/", "paid_since_backup", OWNERS)
@require_POST
def paid_since_backup(request: HttpRequest, actor: Actor, refund_id: UUID) -> HttpResponse:
    refund = get_object_or_404(RefundRequest.objects.visible_to(actor), pk=refund_id)
    record_paid_since(actor=actor, refund=refund, digest=request.POST.get("digest", ""))
    messages.success(request, _("%(refund)s is recorded as paid. It will not be sent.") % {"refund": refund})
    return redirect("admin:after_restore")


@site.page("after-restore/resume/", "resume_payouts", OWNERS)
@require_POST
def resume(request: HttpRequest, actor: Actor) -> HttpResponse:
    if not request.POST.get("checked"):
        raise Invalid(_("Confirm that you have checked what was paid since the backup."))
    resume_payouts(actor=actor)
    messages.success(request, _("Payouts and automatic approval are running again."))
    return redirect("admin:index")
