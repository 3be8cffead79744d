from django.dispatch import Signal

# Sent on commit with `refund`, after its creation and each change of its status, and with `previous`: the
# status before, which is None for a new request.
refund_changed = Signal()

# The same, but inside the transaction, for rows that must be saved together with the change.
refund_changing = Signal()

# Sent with `refund` inside the transaction, when a person must look at what the gateway did with its payout.
payout_stuck = Signal()
