"""What the order page leads to: a new refund, and the owner's corrections."""

from typing import Any
from uuid import uuid4, uuid5

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext_lazy as _

from approvals.balance import refundable_minor
from approvals.corrections import correct_order, set_disputed
from approvals.inputs import RefundInput
from approvals.models import Channel, RefundReason
from approvals.pages.actions import text_field
from approvals.pages.review import refund_url
from approvals.requests import submit_refund
from orders.models import Order
from orders.shops.actor import OWNERS, Actor
from orders.shops.console import site
from orders.shops.forms import ConsoleForm, MoneyField, refusals_shown_in
from orders.shops.money import to_decimal


class NewRefundForm(ConsoleForm):
    # Sending the form twice makes one request, even if the first has been paid by then.
    key = forms.UUIDField(widget=forms.HiddenInput, initial=uuid4)
    reason = forms.ChoiceField(label=_("Reason"), choices=RefundReason, widget=forms.RadioSelect)
    note = text_field(_("What happened"), _("For the reviewer."), required=False)

    def __init__(self, data: Any, order: Order) -> None:
        super().__init__(data)
        self.fields["amount"] = MoneyField(order.currency, label=_("Amount"))
        self.order_fields(["amount"])

    def clean_amount(self) -> int:
        if not (amount_minor := int(self.cleaned_data["amount"])):
            raise forms.ValidationError(_("The amount must be above zero."))
        return amount_minor


class CorrectionForm(ConsoleForm):
    disputed = forms.BooleanField(
        label=_("The payment is disputed with the bank"),
        help_text=_("Nothing can be refunded while it is."),
        required=False,
    )

    def __init__(self, data: Any, order: Order) -> None:
        super().__init__(data, initial={"disputed": order.is_disputed})
        figures = {
            "paid_minor": (_("Paid by the customer"), _("Later imports keep your figure.")),
            "refunded_minor": (_("Refunded in the store"), _("A later import can raise it again.")),
        }
        for name, (label, help_text) in figures.items():
            initial = getattr(order, name)
            self.fields[name] = MoneyField(order.currency, label=label, help_text=help_text, initial=initial)
        self.order_fields(list(figures))
        # Only what the owner changed is saved: a payout may have moved the rest while the form was open.
        for field in self.fields.values():
            field.show_hidden_initial = True


@site.page("order/<int:order_id>/refund/", "new_refund")
def new_refund(request: HttpRequest, actor: Actor, order_id: int) -> HttpResponse:
    order = get_object_or_404(Order.objects.visible_to(actor), pk=order_id)
    form = NewRefundForm(request.POST or None, order)
    if form.is_valid():
        given = form.cleaned_data
        details = RefundInput(
            order_number=order.number,
            amount=to_decimal(given["amount"], order.currency),
            reason=given["reason"],
            note=given["note"],
        )
        # With the details in the key, going back and changing the form makes a new request.
        key = str(uuid5(given["key"], details.model_dump_json()))
        with refusals_shown_in(form, "amount"):
            refund, duplicate = submit_refund(
                actor=actor, details=details, idempotency_key=key, channel=Channel.CONSOLE
            )
            if duplicate:
                messages.warning(request, _("This refund had already been requested, so no other was made."))
            else:
                messages.success(request, _("The refund is requested. It is paid once it has been approved."))
            return redirect(refund_url(refund))
    return site.render(
        request,
        "approvals/order_form.html",
        title=_("New refund for order %(order)s") % {"order": order.number},
        order=order,
        form=form,
        submit_label=_("Request the refund"),
        refundable_minor=refundable_minor(order),
    )


@site.page("order/<int:order_id>/correct/", "correct_order", OWNERS)
def correct_figures(request: HttpRequest, actor: Actor, order_id: int) -> HttpResponse:
    order = get_object_or_404(Order.objects.visible_to(actor), pk=order_id)
    form = CorrectionForm(request.POST or None, order)
    if form.is_valid():
        changes = {name: form.cleaned_data[name] for name in form.changed_data}
        disputed = changes.pop("disputed", None)
        with refusals_shown_in(form):
            correct_order(order=order, actor=actor, **changes)
            if disputed is not None:
                set_disputed(order=order, actor=actor, disputed=disputed)
            messages.success(request, _("The order's figures are saved."))
            return redirect("admin:orders_order_change", order.pk)
    return site.render(
        request,
        "approvals/order_form.html",
        title=_("Correct order %(order)s") % {"order": order.number},
        order=order,
        form=form,
        submit_label=_("Save the correction"),
        refundable_minor=refundable_minor(order),
    )
