"""One refund's page, which also receives every action on it."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext as _

from approvals.balance import refundable_minor
from approvals.decisions import check_may_approve
from approvals.errors import RefundNotFound
from approvals.models import RefundRequest, RefundStatus
from approvals.pages.actions import ACTIONS, Action, Approve, ApproveLess, offered_actions
from approvals.pages.queue import QueueFilter
from approvals.pages.timeline import timeline
from approvals.pages.worklists import capped_count, refunds_for, track_records
from orders.shops.actor import REVIEWERS, Actor
from orders.shops.console import site
from orders.shops.errors import Conflict, Forbidden, Invalid, Refusal
from orders.shops.money import format_money

LISTS = {"to_pay": "admin:to_pay", "needs_a_person": "admin:needs_a_person"}
MAX_LINES = 30
MAX_OTHER_REFUNDS = 8


def refund_url(refund: RefundRequest) -> str:
    return reverse("admin:approvals_refundrequest_change", args=[refund.pk])


def refund_page(request: HttpRequest, actor: Actor, refund_id: str) -> HttpResponse:
    refund, queue = _find(actor, refund_id), QueueFilter(request.GET, actor)
    if request.method != "POST":
        return _show(request, refund, queue)
    if (name := request.POST.get("action", "")) not in ACTIONS:
        raise Invalid(_("That is not something that can be done to a refund."))
    action = ACTIONS[name](refund, request.POST)
    if action.is_valid():
        try:
            return _move_on(request, action, action.perform(actor), queue)
        except (Invalid, Conflict, Forbidden) as refusal:
            action.add_error(None, str(refusal))
    return _show(request, _find(actor, refund_id), queue, refused=action)


def _find(actor: Actor, refund_id: str) -> RefundRequest:
    related = ("order", "customer", "connection", "payout__handled_by__user", "decided_by__user", "successor")
    try:
        return refunds_for(actor).select_related(*related).get(pk=UUID(refund_id))
    except (ValueError, RefundRequest.DoesNotExist):
        raise RefundNotFound from None


def _move_on(request: HttpRequest, action: Action, after: RefundRequest, queue: QueueFilter) -> HttpResponse:
    before = action.refund
    # A service takes a repeat for a success. Whoever came second must not think that theirs counted.
    if action.decides and after.decided_by != queue.actor.member:
        text = _("%(name)s had already made that decision, so yours changed nothing.")
        messages.warning(request, text % {"name": after.decided_by or _("The automatic policy")})
        return redirect(refund_url(after) + queue.query)
    if before.status != action.status and not action.decides:
        messages.warning(request, _("That had already been done, so nothing changed."))
        return redirect(refund_url(after) + queue.query)

    figures = {"amount": format_money(after.amount_minor, after.currency), "order": after.order_number}
    done, back = str(action.done) % figures, LISTS.get(request.POST.get("back", ""))
    if not back and not action.leads_to_next:
        messages.success(request, done)
        return redirect(refund_url(after) + queue.query)
    link = format_html('{} <a class="cs-link" href="{}">{}</a>', done, refund_url(after), _("Open it"))
    messages.success(request, link)
    return redirect(back or _next_url(before, queue))


def _next_url(refund: RefundRequest, queue: QueueFilter) -> str:
    following = queue.refunds(after=refund).only("pk").first()
    return (refund_url(following) if following else reverse("admin:refund_queue")) + queue.query


def _obstacle(refund: RefundRequest, actor: Actor, amount_minor: int | None = None) -> str:
    try:
        check_may_approve(refund, actor, amount_minor)
    except Refusal as refusal:
        return str(refusal)
    return ""


def _show(
    request: HttpRequest, refund: RefundRequest, queue: QueueFilter, refused: Action | None = None
) -> HttpResponse:
    actor, order, is_pending = queue.actor, refund.order, refund.status == RefundStatus.PENDING_APPROVAL
    actions = offered_actions(refund, actor)
    obstacle = _obstacle(refund, actor) if is_pending and actor.has_role(REVIEWERS) else ""
    if obstacle:
        hopeless = (Approve, ApproveLess) if _obstacle(refund, actor, amount_minor=1) else (Approve,)
        actions = [action for action in actions if not isinstance(action, hopeless)]
    if refused and refused.submit_label:  # Its form opens again, with what was typed.
        actions = [refused if action.name == refused.name else action for action in actions]

    others = order.refunds.exclude(pk=refund.pk).select_related("payout")
    lines = list(order.lines.select_related("product").order_by("id")[: MAX_LINES + 1])
    theirs = (
        RefundRequest.objects.filter(customer=refund.customer_id) if refund.customer_id else order.refunds
    )
    return site.render(
        request,
        "approvals/refund.html",
        title=_("Refund for order %(order)s") % {"order": refund.order_number},
        refund=refund,
        order=order,
        actions=actions,
        refused=refused if refused not in actions else None,
        obstacle=obstacle,
        is_pending=is_pending,
        query=queue.query,
        next_url=_next_url(refund, queue) if actor.has_role(REVIEWERS) else "",
        waiting_count=capped_count(queue.refunds()),
        lines=lines[:MAX_LINES],
        has_more_lines=len(lines) > MAX_LINES,
        available_minor=refundable_minor(order, requests=others) if is_pending else refundable_minor(order),
        record=track_records([refund.customer_id])[refund.customer_id],
        order_count=refund.customer.orders.count() if refund.customer else 0,
        other_refunds=theirs.exclude(pk=refund.pk).order_by("-created_at")[:MAX_OTHER_REFUNDS],
        timeline=timeline(refund, actor),
    )
