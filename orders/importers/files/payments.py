"""What a file's payment columns say was really paid."""

import re
from typing import Any

from django.utils.translation import gettext as _

from orders.importers.files.summary import Remarks
from orders.importers.records import OrderRecord
from orders.importers.statuses import CANCELLED, meaning_of, plain_words

_PAID = re.compile(
    r"(fully )?paid|captured|succeeded|success(ful)?|settled|completed?|yes|y|true|1|.*refunded"
)
_UNPAID = re.compile(r"pending|due|no|n|false|0|cancell?ed|partial(ly paid)?")


def take_payment(record: OrderRecord, total: int, values: dict[str, Any], notes: Remarks) -> None:
    word = plain_words(values.get("payment_status") or "")
    owed = values.get("amount_outstanding")
    if record.paid_minor is None and (word or owed is not None):
        if owed is not None and (not word or word.startswith("partial") or _PAID.fullmatch(word)):
            record.paid_minor = total - min(total, max(0, owed))
        elif _PAID.fullmatch(word):
            record.paid_minor = total
        else:
            record.paid_minor = 0
            if word.startswith("partial"):
                notes.add(_("Partly paid, with no amount given, so taken as unpaid"), record.number)
            elif not (_UNPAID.fullmatch(word) or meaning_of(word).nothing_paid):
                notes.add(_("Payment status not understood, so taken as unpaid"), record.number)
    if values.get("cancelled_at") or word in ("voided", "void"):
        record.status = CANCELLED
    if record.refunded_minor or not word.endswith("refunded"):
        return
    if meaning_of(word).all_refunded:
        record.refunded_minor = total if record.paid_minor is None else record.paid_minor
    else:
        # With this status nothing is approved automatically, and the reviewer sees why.
        record.status = "partially refunded"
        notes.add(_("Partly refunded, with no amount given"), record.number)
