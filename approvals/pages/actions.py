"""What staff can do to a refund. Each form's fields are the arguments of one service function."""

from collections.abc import Callable
from typing import Any, ClassVar

from django import forms
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from approvals import corrections, decisions, manual
from approvals.inputs import MAX_NOTE_LENGTH
from approvals.models import PayoutState, RefundRequest, RefundStatus
from approvals.terms import draft_refund, what_changed
from orders.shops.actor import OWNERS, REVIEWERS, Actor
from orders.shops.forms import ConsoleForm, MoneyField

ACTIONS: dict[str, type["Action"]] = {}


def text_field(
    label: StrOrPromise, help_text: StrOrPromise = "", *, required: bool = True
) -> forms.CharField:
    return forms.CharField(
        label=label,
        help_text=help_text,
        required=required,
        max_length=MAX_NOTE_LENGTH,
        widget=forms.Textarea({"rows": 2}),
    )


def either_field(label: StrOrPromise, yes: StrOrPromise, no: StrOrPromise) -> forms.TypedChoiceField:
    """Neither is chosen beforehand, because a wrong default would falsify the books."""
    return forms.TypedChoiceField(
        label=label,
        choices=[("yes", yes), ("no", no)],
        coerce=lambda choice: choice == "yes",
        widget=forms.RadioSelect,
    )


class Action(ConsoleForm):
    name: ClassVar[str]
    service: ClassVar[Callable[..., RefundRequest]]
    status: ClassVar[RefundStatus] = RefundStatus.PENDING_APPROVAL  # in which it is offered
    label: ClassVar[StrOrPromise]
    submit_label: ClassVar[StrOrPromise] = ""
    done: ClassVar[StrOrPromise]
    key: ClassVar[str] = ""
    is_main: ClassVar[bool] = False
    decides: ClassVar[bool] = False
    leads_to_next: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        ACTIONS[cls.name] = cls

    def __init__(self, refund: RefundRequest, data: Any = None) -> None:
        auto_id = f"{self.name}-{refund.pk.hex[:12]}-%s"
        super().__init__(data, auto_id=auto_id, initial={"digest": refund.digest})
        self.refund = refund

    @classmethod
    def applies(cls, refund: RefundRequest, actor: Actor) -> bool:
        """Only whether to show it. The service decides whether it is allowed."""
        return actor.has_role(REVIEWERS)

    def perform(self, actor: Actor) -> RefundRequest:
        return type(self).service(refund=self.refund, actor=actor, **self.cleaned_data)


def offered_actions(refund: RefundRequest, actor: Actor) -> list[Action]:
    return [
        action(refund)
        for action in ACTIONS.values()
        if action.status == refund.status and action.applies(refund, actor)
    ]


class Approve(Action):
    name, service, key = "approve", decisions.approve_refund, "a"
    label, done = _("Approve %(amount)s"), _("Approved %(amount)s for order %(order)s.")
    is_main = decides = leads_to_next = True
    digest = forms.CharField(widget=forms.HiddenInput)


class ApproveLess(Action):
    name, service, key = "approve_less", decisions.approve_less, "l"
    label, submit_label, done = _("Approve less"), _("Approve this amount"), Approve.done
    decides = leads_to_next = True
    digest = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, refund: RefundRequest, data: Any = None) -> None:
        super().__init__(refund, data)
        self.fields["amount_minor"] = MoneyField(refund.currency, label=_("Amount to pay"))


class Reject(Action):
    name, service, key = "reject", decisions.reject_refund, "r"
    label, submit_label = _("Reject"), _("Reject and tell the customer")
    done = _("Rejected %(amount)s for order %(order)s.")
    decides = leads_to_next = True
    reason = text_field(_("Reason"), _("The customer reads this."))


class Hold(Action):
    name, service, key = "hold", decisions.hold_refund, "h"
    label, submit_label = _("Hold"), _("Put on hold")
    done = _("The refund for order %(order)s is on hold.")
    leads_to_next = True
    note = text_field(_("Note"), _("For staff only, such as “waiting for the parcel”. Reminders stop."))

    @classmethod
    def applies(cls, refund: RefundRequest, actor: Actor) -> bool:
        return actor.has_role(REVIEWERS) and not refund.held_at


class Release(Action):
    name, service, key = "release", decisions.release_refund, "h"
    label, done = _("Take off hold"), _("The refund for order %(order)s is back in the queue.")

    @classmethod
    def applies(cls, refund: RefundRequest, actor: Actor) -> bool:
        return actor.has_role(REVIEWERS) and refund.held_at is not None


class Reissue(Action):
    name, service = "reissue", decisions.reissue_refund
    label = _("Reissue with today's payment details")
    done = _("This request replaces the old one. Check its payment details, then decide.")

    @classmethod
    def applies(cls, refund: RefundRequest, actor: Actor) -> bool:
        if not actor.has_role(REVIEWERS):
            return False
        today = draft_refund(refund.order, refund.amount_minor)
        return today.connection_id != refund.connection_id or bool(what_changed(refund, refund.order))


class ReissueByHand(Action):
    name, service = "reissue_by_hand", decisions.reissue_refund
    label, done = _("Switch to paying by hand"), Reissue.done
    manually = forms.BooleanField(widget=forms.HiddenInput, initial=True)

    @classmethod
    def applies(cls, refund: RefundRequest, actor: Actor) -> bool:
        return actor.has_role(REVIEWERS) and bool(refund.connection_id and refund.problem)


class Withdraw(Action):
    name, service = "withdraw", decisions.withdraw_refund
    label, done = _("Withdraw my request"), _("The request for order %(order)s is withdrawn.")

    @classmethod
    def applies(cls, refund: RefundRequest, actor: Actor) -> bool:
        return actor.key == refund.requester


class Claim(Action):
    name, service, status = "claim", manual.claim_payout, RefundStatus.APPROVED
    label = _("Claim to pay")
    done = _("Yours to pay: %(amount)s for order %(order)s. Record it once you have.")
    is_main = True

    @classmethod
    def applies(cls, refund: RefundRequest, actor: Actor) -> bool:
        return Recall.applies(refund, actor) and not refund.connection_id


class RecordPaid(Action):
    name, service, status = "record_paid", manual.record_paid, RefundStatus.APPROVED
    label, submit_label = _("I have paid it"), _("Record the payment")
    done = _("Recorded %(amount)s as paid for order %(order)s.")
    is_main = True
    booked = either_field(
        _("How did you pay it?"),
        _("As a refund in the store, whose own figures will include it"),
        _("Another way, such as a bank transfer, that the store does not know of"),
    )
    reference = forms.CharField(label=_("Reference (optional)"), required=False, max_length=255)

    @classmethod
    def applies(cls, refund: RefundRequest, actor: Actor) -> bool:
        is_claimed = not refund.connection_id and refund.payout.state == PayoutState.SENT
        is_mine = refund.payout.handled_by == actor.member and actor.has_role(REVIEWERS)
        return is_claimed and (is_mine or actor.has_role(OWNERS))


class RecordFailed(Action):
    name, service, status = "record_failed", manual.record_failed, RefundStatus.APPROVED
    label, submit_label = _("It could not be paid"), _("Record the failure")
    done = _("Recorded that the refund for order %(order)s could not be paid.")
    reason = text_field(_("What went wrong"), _("For staff only."))

    @classmethod
    def applies(cls, refund: RefundRequest, actor: Actor) -> bool:
        return RecordPaid.applies(refund, actor)


class Unclaim(Action):
    name, service, status = "unclaim", manual.unclaim_payout, RefundStatus.APPROVED
    label, done = _("Put back, unpaid"), _("The refund for order %(order)s is back on the list.")

    @classmethod
    def applies(cls, refund: RefundRequest, actor: Actor) -> bool:
        return RecordPaid.applies(refund, actor)


class Recall(Action):
    name, service, status = "recall", decisions.recall_refund, RefundStatus.APPROVED
    label, done = _("Take the approval back"), Release.done

    @classmethod
    def applies(cls, refund: RefundRequest, actor: Actor) -> bool:
        return actor.has_role(REVIEWERS) and refund.payout.state == PayoutState.QUEUED


class Settle(Action):
    name, service, status = "settle", corrections.settle_payout, RefundStatus.APPROVED
    label, submit_label = _("Settle"), _("Record the outcome")
    done = _("The outcome for order %(order)s is recorded.")
    paid = either_field(_("What do the payment's own records show?"), _("It was paid"), _("It was not paid"))
    reference = forms.CharField(label=_("Reference (optional)"), required=False, max_length=255)

    @classmethod
    def applies(cls, refund: RefundRequest, actor: Actor) -> bool:
        is_unsure = refund.payout.state in (PayoutState.UNKNOWN, PayoutState.WAITING)
        return actor.has_role(OWNERS) and (is_unsure or actor.shop.payouts_paused_at is not None)


class Retry(Action):
    name, service, status = "retry", decisions.retry_refund, RefundStatus.FAILED
    label, done = _("Pay %(amount)s again"), _("A new refund replaces the failed one for order %(order)s.")
    is_main = True
    digest = forms.CharField(widget=forms.HiddenInput)


class RetryByHand(Action):
    name, service, status = "retry_by_hand", decisions.retry_refund, RefundStatus.FAILED
    label, done = _("Pay by hand instead"), Retry.done
    digest = forms.CharField(widget=forms.HiddenInput)
    manually = forms.BooleanField(widget=forms.HiddenInput, initial=True)

    @classmethod
    def applies(cls, refund: RefundRequest, actor: Actor) -> bool:
        return actor.has_role(REVIEWERS) and refund.connection_id is not None


class Close(Action):
    name, service, status = "close", decisions.close_refund, RefundStatus.FAILED
    label, submit_label = _("Close"), _("Close without paying")
    done = _("The refund for order %(order)s is closed, unpaid.")
    reason = text_field(_("Reason (optional)"), _("The customer reads this."), required=False)


class UndoPaid(Action):
    name, service, status = "undo_paid", corrections.undo_paid, RefundStatus.PAID
    label, submit_label = _("It was not really paid"), _("Mark as not paid")
    done = _("The refund for order %(order)s now counts as failed. Pay it again, or close it.")
    reason = text_field(_("What happened"), _("This takes no money back. It only corrects the books."))

    @classmethod
    def applies(cls, refund: RefundRequest, actor: Actor) -> bool:
        return actor.has_role(OWNERS)
