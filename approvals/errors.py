from django.utils.translation import gettext as _

from approvals.models import RefundRequest
from orders.shops.errors import Conflict, Forbidden, Invalid, NotFound
from orders.shops.money import format_money


class RefundNotFound(NotFound):
    def __init__(self) -> None:
        super().__init__(_("No refund with that id was found."))


class ExceedsBalance(Invalid):
    def __init__(self, refundable_minor: int, currency: str) -> None:
        super().__init__(
            _("That is more than is left to refund on this order, which is %(amount)s.")
            % {"amount": format_money(refundable_minor, currency)}
        )


class RefundedInStore(Conflict):
    def __init__(self, amount_minor: int, currency: str) -> None:
        super().__init__(
            _("The store has refunded %(amount)s of this order that was not known here. Is more still owed?")
            % {"amount": format_money(amount_minor, currency)}
        )


class PaymentDisputed(Conflict):
    def __init__(self) -> None:
        super().__init__(_("This order's payment is disputed with the bank, so it cannot be refunded."))


class KeyReused(Conflict):
    def __init__(self) -> None:
        super().__init__(_("This Idempotency-Key was already used with other arguments. Send a new key."))


class NotWhatWasReviewed(Conflict):
    def __init__(self) -> None:
        super().__init__(_("The digest is not this refund's. Read the refund again, then decide."))


class AlreadyDecided(Conflict):
    def __init__(self, refund: RefundRequest) -> None:
        super().__init__(
            _("That cannot be done, because the refund's status is now “%(status)s”.")
            % {"status": refund.get_status_display()}
        )


class PaymentChanged(Conflict):
    """The order or the gateway is no longer what the request says."""


class OwnRequest(Forbidden):
    def __init__(self) -> None:
        super().__init__(_("You asked for this refund, so another reviewer or an owner must approve it."))


class OverReviewerLimit(Forbidden):
    pass


class PayoutsPaused(Conflict):
    def __init__(self) -> None:
        super().__init__(_("Payouts are paused until the owner has checked what was paid since the backup."))


class PayoutInProgress(Conflict):
    pass


class Recalled(Conflict):
    def __init__(self) -> None:
        super().__init__(_("A reviewer took the approval back."))


class PaidAfterAll(Conflict):
    def __init__(self) -> None:
        super().__init__(_("The refund that this one replaces was paid after all. Do not pay it again."))
