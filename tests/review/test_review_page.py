import pytest
from django.test import Client
from django.urls import reverse

from approvals.models import RefundRequest, SandboxEntry
from approvals.pages.actions import ACTIONS
from approvals.pages.review import refund_url
from tests.approvals.steps import actions, ask, change, fresh
from tests.factories import console_client, make_order, make_staff
from tests.review.pages import act, ended_at, offered, read, text_of

EVERY_FIELD = {
    "reason": "x",
    "note": "x",
    "amount_minor": "1",
    "booked": "yes",
    "paid": "yes",
    "manually": "1",
}


@pytest.fixture
def refund(sandbox, order):
    return ask(order, 60, note="The lid is cracked.")


def ledger():
    return list(SandboxEntry.objects.values_list("amount_minor", flat=True))


def test_the_page_shows_what_will_execute_and_keeps_peoples_words_as_text(console, receiver, ada):
    change(ada, name="<b>Ada</b>")
    order = make_order(ada, "7", payment_reference="pay-7", lines=[("<i>Mug</i>", 2, 5_000)])
    refund = ask(order, "60.50", note="<script>approve()</script>")

    page = console.get(refund_url(refund)).text

    for shown in ("$60.50", "ada@example.com", "pay-7", "Webhook (127.0.0.1)", "above the automatic limit"):
        assert shown in page
    assert f'name="digest" value="{refund.digest}"' in page
    assert "&lt;script&gt;approve()" in page
    assert not any(markup in page for markup in ("<script>approve", "<b>Ada", "<i>Mug"))


def test_approving_twice_pays_once(console, refund):
    assert "Approved $60.00 for order 1001." in text_of(act(console, refund, "approve"))
    act(console, refund, "approve")

    assert ledger() == [6_000]


@pytest.mark.parametrize(
    ("second_decision", "told"),
    [("approve", "had already made that decision"), ("reject", "status is now “Paid”")],
)
def test_the_second_of_two_reviewers_is_told_who_decided(
    shop, reviewer, console, refund, second_decision, told
):
    act(console, refund, "approve")

    page = text_of(act(console_client(make_staff(shop, "reviewer")), refund, second_decision, reason="No."))

    assert told in page
    assert f"Decided by {reviewer.member}" in page
    assert ledger() == [6_000]


def test_approving_less_pays_only_that(console, refund):
    act(console, refund, "approve_less", amount_minor="12.50")
    act(console, refund, "approve_less", amount_minor="12.50")

    assert ledger() == [1_250]
    assert "Replaced by a refund of $12.50" in console.get(refund_url(refund)).text


@pytest.mark.parametrize(
    ("action", "fields", "cause", "kept"),
    [
        ("approve", {"digest": "0" * 64}, "The digest is not this refund's", ""),
        ("approve", {"digest": ""}, "required", ""),
        ("approve_less", {"amount_minor": "60"}, "below the $60.00", 'value="60"'),
        ("approve_less", {"amount_minor": "1.001"}, "2 decimal places", 'value="1.001"'),
        ("reject", {"reason": " "}, "required", ""),
        ("reject", {"reason": "no" * 300}, "at most 500", "no" * 300),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_named_and_kept_and_decides_nothing(console, refund, action, fields, cause, kept):
    page = text_of(act(console, refund, action, **fields))

    assert cause in page
    assert kept in page
    assert fresh(refund).status == "pending_approval"


def test_a_reviewer_over_their_limit_is_told_and_can_still_grant_less(shop, refund):
    junior = console_client(make_staff(shop, "reviewer", limit_minor=5_000))

    assert offered(junior, refund) == ["approve_less", "reject", "hold"]
    assert "above your limit of $50.00" in junior.get(refund_url(refund)).text
    act(junior, refund, "approve")
    assert ledger() == []


def test_a_hold_can_be_taken_off(console, refund):
    act(console, refund, "hold", note="Waiting for the parcel")
    assert "Waiting for the parcel" in read(console, "refund_queue", held="on").text

    act(console, refund, "release")
    assert fresh(refund).held_at is None


def test_a_request_whose_payment_changed_is_reissued_and_reviewed_again(console, sandbox, ada):
    refund = ask(order := make_order(ada, "7", payment_reference="old"), 60)
    change(order, payment_reference="new")
    assert "approve" not in offered(console, refund)

    response = act(console, refund, "reissue")

    successor = fresh(refund).successor
    assert ended_at(response) == refund_url(successor)
    assert (successor.status, successor.payment_reference) == ("pending_approval", "new")


def test_support_can_read_a_refund_but_do_nothing_to_it(support, refund):
    client = console_client(support)
    assert offered(client, refund) == []

    for name in ACTIONS:
        act(client, refund, name, **EVERY_FIELD)

    assert set(actions(refund)) == {"refund.requested", "refund.refused"}
    for page in ("refund_queue", "to_pay", "needs_a_person", "dashboard", "finance"):
        assert client.get(reverse(f"admin:{page}")).status_code == 403


def test_another_shops_owner_finds_nothing(other_shop, refund, order):
    rival = console_client(make_staff(other_shop, "owner"))
    of_order = [reverse(f"admin:{name}", args=[order.pk]) for name in ("new_refund", "correct_order")]

    for url in (refund_url(refund), *of_order, "/admin/approvals/refundrequest/nonsense/change/"):
        assert rival.get(url).status_code == 404
        assert rival.post(url, {"action": "approve", "digest": refund.digest}).status_code == 404
    for page in ("refund_queue", "approvals_refundrequest_changelist"):
        assert str(refund.pk) not in read(rival, page).text
    assert Client().post(refund_url(refund)).status_code == 302
    assert actions(refund) == ["refund.requested"]


def test_a_refund_cannot_be_added_or_deleted_as_a_plain_record(owners_console, refund):
    assert owners_console.post(reverse("admin:approvals_refundrequest_add")).status_code == 403
    delete = reverse("admin:approvals_refundrequest_delete", args=[refund.pk])
    assert owners_console.post(delete, {"post": "yes"}).status_code == 403
    assert owners_console.post(refund_url(refund), {"amount_minor": 1}).status_code == 400
    assert RefundRequest.objects.get().amount_minor == 6_000
