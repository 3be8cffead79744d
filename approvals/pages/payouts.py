"""The two lists of approved refunds that staff must see to: those paid by hand, and those that went wrong."""

from typing import Any

from django.db.models import Case, Q, QuerySet, When
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from approvals.models import Payout, PayoutState, RefundRequest, RefundStatus
from approvals.pages.actions import offered_actions
from approvals.pages.worklists import capped_count, failed_or_stuck, refunds_for
from orders.shops.actor import REVIEWERS, Actor
from orders.shops.console import Banner, MenuItem, Section, site

PAGE_SIZE = 50


def unpaid(actor: Actor) -> QuerySet[Payout]:
    return Payout.objects.visible_to(actor).to_pay()


site.menu += [
    MenuItem(Section.WORK, _("To pay"), "payments", "admin:to_pay", REVIEWERS, 20, work=unpaid),
    MenuItem(
        Section.WORK,
        _("Needs a person"),
        "report",
        "admin:needs_a_person",
        REVIEWERS,
        30,
        work=failed_or_stuck,
    ),
]


@site.page("to-pay/", "to_pay", REVIEWERS)
def to_pay(request: HttpRequest, actor: Actor) -> HttpResponse:
    mine_first = Case(When(payout__handled_by=actor.member, then=0), default=1)
    refunds = RefundRequest.objects.filter(payout__in=unpaid(actor)).order_by(
        mine_first, "payout__created_at"
    )
    return site.render(request, "approvals/to_pay.html", title=_("To pay"), **_listed(refunds, actor))


@site.page("needs-a-person/", "needs_a_person", REVIEWERS)
def needs_a_person(request: HttpRequest, actor: Actor) -> HttpResponse:
    payouts, refunds = Payout.objects.visible_to(actor), refunds_for(actor).order_by("created_at")
    unsure = RefundRequest.objects.filter(payout__in=payouts.needing_a_person()).order_by("created_at")
    unsent = refunds.filter(status=RefundStatus.APPROVED, payout__state=PayoutState.QUEUED)
    if not actor.shop.payouts_paused_at:
        unsent = unsent.filter(~Q(problem=""))
    sections = [
        {
            "heading": _("Outcome unknown"),
            "advice": _(
                "Do not pay these again. An owner checks the gateway's own records, then settles them."
            ),
            **_listed(unsure, actor),
        },
        {
            "heading": _("Payment failed"),
            "advice": _("The customer has not had the money. Pay it again, or close the refund."),
            **_listed(refunds.filter(status=RefundStatus.FAILED), actor),
        },
        {
            "heading": _("Stopped before payment"),
            "advice": _("These were approved, then went back to the queue. Nothing was paid."),
            **_listed(refunds.queue().filter(~Q(problem="")), None),
        },
        {
            "heading": _("Not sent yet"),
            "advice": _("These are approved, and go out once what holds them up has passed."),
            **_listed(unsent, actor),
        },
    ]
    return site.render(
        request,
        "approvals/needs_a_person.html",
        title=_("Needs a person"),
        sections=[section for section in sections if section["rows"]],
    )


def _listed(refunds: QuerySet[RefundRequest], actor: Actor | None) -> dict[str, Any]:
    """With no actor, the rows have no buttons: they are for deciding on their own page."""
    shown = list(refunds.select_related("customer", "connection", "payout__handled_by__user")[:PAGE_SIZE])
    return {
        "rows": [(refund, offered_actions(refund, actor) if actor else []) for refund in shown],
        "full_count": capped_count(refunds) if len(shown) == PAGE_SIZE else "",
    }


@site.banner
def payouts_went_wrong(actor: Actor) -> Banner | None:
    if actor.has_role(REVIEWERS) and failed_or_stuck(actor).exists():
        text = _("A refund's payment has failed, or its outcome is unknown.")
        return Banner(text, reverse("admin:needs_a_person"), _("See what needs a person"))
    return None
