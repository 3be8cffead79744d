from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from approvals import manual
from approvals.balance import refundable_minor
from approvals.connections import use_sandbox
from approvals.models import MoneyEvent, SandboxEntry
from approvals.payouts import advance_payout
from orders.shops.models import Shop
from tests.console.refunds import ask_refund
from tests.factories import console_client, make_order, make_staff

PAGE = "/admin/after-restore/"


def pause():
    Shop.objects.update(payouts_paused_at=timezone.now())


def mark_paid(actor, refund):
    return console_client(actor).post(f"{PAGE}{refund.pk}/paid/", {"digest": refund.digest})


@pytest.mark.parametrize("amount", ["20", "80"], ids=["approved", "pending"])
def test_a_refund_paid_since_the_backup_is_booked_once_and_never_sent(owner, ada, amount):
    use_sandbox(owner.shop)
    refund = ask_refund(make_order(ada, "1"), amount)
    pause()

    mark_paid(owner, refund)
    mark_paid(owner, refund)
    console_client(owner).post(f"{PAGE}resume/", {"checked": "on"})
    advance_payout(refund.pk)

    assert list(MoneyEvent.objects.values_list("amount_minor", flat=True)) == [refund.amount_minor]
    assert not SandboxEntry.objects.exists()


def test_a_failed_refund_that_was_retried_since_is_booked_once(owner, ada):
    refund = ask_refund(make_order(ada, "1"), "20")
    manual.claim_payout(refund=refund, actor=owner)
    manual.record_failed(refund=refund, actor=owner, reason="Closed account")
    pause()

    mark_paid(owner, refund)
    mark_paid(owner, refund)

    assert MoneyEvent.objects.get().refund == refund.successor


def test_what_was_not_paid_waits_for_the_owner_to_resume(owner, ada):
    use_sandbox(owner.shop)
    refund, client = ask_refund(make_order(ada, "1"), "20"), console_client(owner)
    pause()

    assert "A backup was restored" in client.get("/admin/tokens/").text
    assert refund.digest in client.get(PAGE).text
    client.post(f"{PAGE}resume/")
    advance_payout(refund.pk)
    assert not SandboxEntry.objects.exists()

    client.post(f"{PAGE}resume/", {"checked": "on"})
    with time_machine.travel(timezone.now() + timedelta(minutes=1)):
        advance_payout(refund.pk)
    assert SandboxEntry.objects.get().amount_minor == 2000


def test_once_resumed_the_page_approves_nothing(owner, ada):
    refund = ask_refund(make_order(ada, "1"), "80")

    assert mark_paid(owner, refund).status_code == 409
    refund.refresh_from_db()
    assert refund.status == "pending_approval"


def test_a_refund_that_the_backup_never_knew_lowers_the_balance_once(owner, ada):
    order, client = make_order(ada, "1"), console_client(owner)
    pause()

    for total in ["30", "30", "10", "101", "0.001"]:
        client.post(PAGE, {"order_number": "#1", "total": total})

    order.refresh_from_db()
    assert refundable_minor(order) == 7000


def test_only_this_shops_owner_checks_and_resumes(reviewer, ada, other_shop):
    refund, rival = ask_refund(make_order(ada, "1"), "20"), make_staff(other_shop, "owner")
    pause()

    assert mark_paid(reviewer, refund).status_code == 403
    assert mark_paid(rival, refund).status_code == 404
    assert "No order" in console_client(rival).post(PAGE, {"order_number": "1", "total": "5"}).text
    for actor in (reviewer, rival):
        console_client(actor).post(f"{PAGE}resume/", {"checked": "on"})
    assert Shop.objects.get(slug="acme").payouts_paused_at
