from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _

from approvals.models import RefundReason, RefundRequest, ReviewReason
from approvals.pages.worklists import capped_count, matching, refunds_for, track_records
from orders.shops.actor import REVIEWERS, Actor
from orders.shops.console import MenuItem, Section, site
from orders.shops.forms import ConsoleForm, MoneyField

PAGE_SIZE = 50


def undecided(actor: Actor) -> QuerySet[RefundRequest]:
    return refunds_for(actor).queue().filter(held_at=None)


site.menu.append(
    MenuItem(Section.WORK, _("Refund queue"), "approval", "admin:refund_queue", REVIEWERS, 10, work=undecided)
)


class QueueFilter(ConsoleForm):
    """It travels with the reviewer from request to request, so that “next” stays within it."""

    q = forms.CharField(
        label=_("Order or customer"), required=False, max_length=254, widget=forms.SearchInput
    )
    reason = forms.ChoiceField(
        label=_("Reason"), required=False, choices=[("", _("Any")), *RefundReason.choices]
    )
    why = forms.ChoiceField(
        label=_("Why it needs a person"), required=False, choices=[("", _("Any")), *ReviewReason.choices]
    )
    held = forms.BooleanField(required=False)

    def __init__(self, data: Any, actor: Actor) -> None:
        super().__init__(data)
        self.actor = actor
        self.fields["least"] = MoneyField(actor.shop.currency, label=_("From"), required=False)
        self.fields["most"] = MoneyField(actor.shop.currency, label=_("Up to"), required=False)

    @property
    def query(self) -> str:
        chosen = urlencode({name: self.data[name] for name in self.fields if self.data.get(name)})
        return f"?{chosen}" if chosen else ""

    @property
    def narrows(self) -> bool:
        return any(self.data.get(name) for name in self.fields if name != "held")

    def refunds(self, *, after: RefundRequest | None = None) -> QuerySet[RefundRequest]:
        queue: QuerySet[RefundRequest] = refunds_for(self.actor).queue()
        if not self.is_valid():
            return queue.none()
        chosen = self.cleaned_data
        queue = queue.filter(held_at__isnull=not chosen["held"])
        if after:
            queue = queue.filter(created_at__gte=after.created_at)
            queue = queue.exclude(created_at=after.created_at, pk__lte=after.pk)
        if chosen["q"]:
            queue = matching(queue, self.actor, chosen["q"])
        if chosen["reason"]:
            queue = queue.filter(reason=chosen["reason"])
        if chosen["why"]:
            # As text, since SQLite cannot look inside a JSON list.
            queue = queue.filter(review_reasons__icontains=f'"{chosen["why"]}"')
        for name, lookup in (("least", "amount_minor__gte"), ("most", "amount_minor__lte")):
            if chosen[name] is not None:
                queue = queue.filter(currency=self.actor.shop.currency, **{lookup: chosen[name]})
        return queue


class Position(forms.Form):
    after = forms.UUIDField()


@site.page("queue/", "refund_queue", REVIEWERS)
def refund_queue(request: HttpRequest, actor: Actor) -> HttpResponse:
    chosen, position = QueueFilter(request.GET, actor), Position(request.GET)
    after = (
        refunds_for(actor).filter(pk=position.cleaned_data["after"]).first() if position.is_valid() else None
    )
    refunds = list(chosen.refunds(after=after).select_related("customer")[: PAGE_SIZE + 1])
    records = track_records(refund.customer_id for refund in refunds)
    queue = refunds_for(actor).queue()
    return site.render(
        request,
        "approvals/queue.html",
        title=_("Refund queue"),
        filter=chosen,
        query=chosen.query,
        on_hold=chosen["held"].value(),
        rows=[(refund, records[refund.customer_id]) for refund in refunds[:PAGE_SIZE]],
        more_after=refunds[PAGE_SIZE - 1].pk if len(refunds) > PAGE_SIZE else None,
        waiting_count=capped_count(queue.filter(held_at__isnull=True)),
        held_count=capped_count(queue.filter(held_at__isnull=False)),
    )
