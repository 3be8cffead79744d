from django.dispatch import Signal

# Sent on commit with `refund`, after its creation and each change of its status, and with `previous`: the
# status before, which is None for a new request.
refund_changed = Signal()

# Sent on commit with `refund`, once, when a person must find out whether its payout was made.
payout_stuck = Signal()
