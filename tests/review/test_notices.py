import io
import json
from contextlib import suppress
from datetime import timedelta

import pytest
import time_machine
from django.core.mail import EmailMessage
from django.core.management import CommandError, call_command
from django.db import transaction
from django.utils import timezone

from approvals import decisions
from approvals.connections import connect_gateway
from approvals.notices.models import Notice, NoticeWebhook
from approvals.notices.sending import send_notice
from approvals.notices.tasks import sweep_notices, sweep_reminders
from orders.shops.models import AuditEntry
from tests.approvals.steps import approve, ask, change, sweep
from tests.factories import make_order, make_staff
from tests.fakes.gateway import FakeGateway


class FakeSlack(FakeGateway):
    def answer(self, call):
        return 200, "ok"

    def texts(self):
        return [json.loads(call.body)["text"] for call in self.calls]


@pytest.fixture
def slack():
    with FakeSlack() as fake:
        yield fake


@pytest.fixture
def mail(mailoutbox):
    """Sweep, and give what went out as (address, subject)."""

    def after_a_sweep():
        mailoutbox.clear()
        sweep_reminders()
        sweep_notices()
        return [(message.to[0], message.subject) for message in mailoutbox]

    return after_a_sweep


@pytest.fixture
def set_webhook(monkeypatch):
    def run(url, *options):
        monkeypatch.setattr("sys.stdin", io.StringIO(f"{url}\n"))
        call_command("notice_webhook", "acme", *options, stdout=io.StringIO())

    return run


def later(**gap):
    return time_machine.travel(timezone.now() + timedelta(**gap))


def test_the_shops_reviewers_hear_of_a_new_request_once(
    shop, other_shop, reviewer, owner, support, order, mail, mailoutbox
):
    make_staff(other_shop, "owner")
    make_staff(shop, "reviewer", is_active=False)
    refund = ask(order, 60, note="Pay me at evil.example")
    ask(order, 60)

    subject = "Refund to review: $60.00 for order 1001"
    assert mail() == [(str(reviewer.member), subject), (str(owner.member), subject)]
    assert f"{refund.pk}/change/?shop=acme" in mailoutbox[0].body
    assert "evil" not in mailoutbox[0].body
    with later(hours=2):
        assert mail() == []


def test_a_notice_stands_or_falls_with_its_change(order):
    with transaction.atomic():
        ask(order, 60)
        assert Notice.objects.count() == 1
        transaction.set_rollback(True)

    assert not Notice.objects.exists()


def test_the_customer_hears_the_outcome_and_nobody_hears_stale_news(
    reviewer, receiver, order, mail, mailoutbox
):
    cut, refused = ask(order, 60), ask(order, 30, "not_received")
    decisions.approve_less(refund=cut, actor=reviewer, digest=cut.digest, amount_minor=2_500)
    decisions.hold_refund(refund=refused, actor=reviewer, note="Probably fraud")
    decisions.reject_refund(refund=refused, actor=reviewer, reason="It's signed for & delivered.")

    assert mail() == [
        ("ada@example.com", "Your refund of $25.00 for order 1001 has been paid"),
        ("ada@example.com", "Your request for $30.00 back on order 1001 was declined"),
    ]
    assert "The request was for $60.00." in mailoutbox[0].body
    assert "It's signed for & delivered." in mailoutbox[1].body
    assert "fraud" not in mailoutbox[1].body


def test_an_automatic_refund_that_only_a_person_can_pay_is_announced(reviewer, order, mail):
    ask(order, 20)

    assert mail() == [
        (str(reviewer.member), "Refund to pay by hand: $20.00 for order 1001"),
        ("ada@example.com", "Your refund of $20.00 for order 1001 is approved"),
    ]


def test_a_failed_payout_tells_both_sides_and_a_stuck_one_tells_staff(reviewer, receiver, order, bob, mail):
    receiver.faults.extend([422, "drop", 400, 400])
    ask(order, 20)
    ask(make_order(bob, "1002"), 30)
    sweep()
    sweep()

    assert mail() == [
        (str(reviewer.member), "Refund payment failed: $20.00 for order 1001"),
        ("ada@example.com", "Your refund of $20.00 for order 1001 did not go through"),
        (str(reviewer.member), "Refund payment needs checking: $30.00 for order 1002"),
    ]


def test_the_sandbox_never_tells_a_customer_that_money_moved(owner, sandbox, order, bob, mail, mailoutbox):
    ask(order, 20)
    approve(ask(make_order(bob, "1002"), 30, actor=owner), owner)

    assert [address for address, _subject in mail()] == ["ada@example.com"]
    assert "no real money has moved" in mailoutbox[0].body
    connect_gateway(actor=owner, kind="manual")
    assert mail() == []


def test_one_reminder_a_day_covers_what_is_old_and_not_held(reviewer, order, mail, mailoutbox):
    refunds = [ask(order, amount, "not_received") for amount in (1, 2, 3)]
    decisions.hold_refund(refund=refunds[0], actor=reviewer, note="Waiting for the parcel")
    mail()

    with later(hours=23):
        assert mail() == []
    with later(hours=25):
        assert mail() == [(str(reviewer.member), "Refunds have waited for more than a day")]
        assert "2 are waiting for a decision." in mailoutbox[0].body
        assert mail() == []
    for refund in refunds[1:]:
        decisions.hold_refund(refund=refund, actor=reviewer, note="Asked the courier")
    with later(days=3):
        assert mail() == []


@pytest.mark.parametrize("mishap", [ConnectionRefusedError, SystemExit], ids=["refused", "killed"])
def test_a_send_that_breaks_off_is_finished_without_repeats(
    reviewer, owner, order, mail, mailoutbox, monkeypatch, mishap
):
    ask(order, 60)
    send = EmailMessage.send

    def send_but_not_to_the_owner(message):
        send_notice(Notice.objects.get().pk)  # A second worker, which must find it taken.
        if message.to == [str(owner.member)]:
            raise mishap
        send(message)

    with monkeypatch.context() as patched, suppress(SystemExit):
        patched.setattr(EmailMessage, "send", send_but_not_to_the_owner)
        send_notice(Notice.objects.get().pk)

    assert [message.to for message in mailoutbox] == [[str(reviewer.member)]]
    with later(seconds=61):
        assert [address for address, _subject in mail()] == [str(owner.member)]


def test_a_customer_with_no_usable_address_is_passed_over(sandbox, order, ada, mail):
    change(ada, email="ada@example.com\nBcc: eve@example.com")
    ask(order, 20)

    assert mail() == []
    assert Notice.objects.get().due_at is None


def test_the_webhook_gets_escaped_text_and_its_address_stays_secret(ada, slack, set_webhook, mail):
    set_webhook(f"{slack.url}/s3cret")
    ask(make_order(ada, "<!channel>&"), 60)
    mail()

    assert slack.texts()[1].startswith("Refund to review: $60.00 for order &lt;!channel&gt;&amp;\n")
    assert "s3cret" not in str([*NoticeWebhook.objects.values(), *AuditEntry.objects.values()])
    set_webhook("", "--remove")
    ask(make_order(ada, "2"), 60)
    mail()
    assert len(slack.calls) == 2


def test_a_dead_webhook_is_tried_again_then_given_up_in_the_audit_log(
    reviewer, order, slack, set_webhook, mail
):
    set_webhook(slack.url)
    slack.draw_fault = lambda: 404
    decisions.hold_refund(refund=ask(order, 60), actor=reviewer, note="No reminders")

    assert len(mail()) == 1
    for days in (1, 4, 5):
        with later(days=days):
            assert mail() == []

    assert len(slack.calls) == 4
    assert AuditEntry.objects.get(action="notice.abandoned").details["missed"] == ["webhook"]


def test_a_webhook_that_is_no_address_or_refuses_is_not_kept(shop, slack, set_webhook):
    slack.faults.append(403)
    for url, cause in (("hooks", "full URL"), (slack.url, "status 403")):
        with pytest.raises(CommandError, match=cause):
            set_webhook(url)

    assert not NoticeWebhook.objects.exists()
