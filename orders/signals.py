from django.dispatch import Signal

# Sent with `shop` after products were added or changed, outside any transaction. With `wait=True`, a receiver
# finishes its work before it returns, so that an import command ends with search up to date.
catalogue_changed = Signal()
