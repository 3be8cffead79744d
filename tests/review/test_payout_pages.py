from uuid import uuid4

import pytest
from django.urls import reverse

from approvals.balance import refundable_minor
from approvals.connections import use_sandbox
from approvals.models import Payout, RefundRequest
from approvals.terms import current_gateway
from tests.approvals.steps import ask, change, fresh, sweep
from tests.factories import console_client, make_staff
from tests.review.pages import act, ended_at, offered, read, text_of


def sections(client):
    found = read(client, "needs_a_person").context["sections"]
    return {str(section["heading"]): [refund for refund, _actions in section["rows"]] for section in found}


@pytest.mark.parametrize(("booked", "figures"), [("yes", (2_000, 0)), ("no", (0, 2_000))])
def test_paying_by_hand_is_claimed_by_one_person_and_recorded_once(shop, console, order, booked, figures):
    refund, colleague = ask(order, 20), console_client(make_staff(shop, "reviewer"))

    assert ended_at(act(console, refund, "claim", back="to_pay")) == reverse("admin:to_pay")
    assert "is paying this refund" in text_of(act(colleague, refund, "claim"))
    assert offered(colleague, refund) == []
    assert "required" in text_of(act(console, refund, "record_paid"))
    act(console, refund, "record_paid", booked=booked, reference="BANK-1")
    assert "already been done" in text_of(act(console, refund, "record_paid", booked=booked))

    order.refresh_from_db()
    assert (order.refunded_minor, order.unbooked_minor) == figures
    assert "Nothing to pay." in read(console, "to_pay").text


def test_a_failed_payout_is_announced_and_replaced_once(console, other_shop, receiver, order):
    receiver.faults.append(422)
    refund = ask(order, 20)
    assert sections(console) == {"Payment failed": [refund]}
    assert sections(console_client(make_staff(other_shop, "owner"))) == {}
    assert "has failed" in read(console, "refund_queue").text

    act(console, refund, "retry")
    act(console, refund, "retry")

    assert [paid.amount_minor for paid in receiver.ledger()] == [2_000]
    assert sections(console) == {}
    assert "has failed" not in read(console, "refund_queue").text


def test_a_failed_payout_can_move_to_the_to_pay_list(console, other_shop, receiver, order):
    receiver.faults.append(422)

    act(console, ask(order, 20), "retry_by_hand", manually="True")

    assert len(read(console, "to_pay").context["rows"]) == 1
    assert read(console_client(make_staff(other_shop, "owner")), "to_pay").context["rows"] == []


def test_only_the_owner_settles_an_unknown_payout_or_undoes_a_paid_one(
    console, owners_console, receiver, order
):
    receiver.faults.extend(["drop", 400])
    refund = ask(order, 20)
    sweep()
    assert sections(console) == {"Outcome unknown": [refund]}
    assert (offered(console, refund), offered(owners_console, refund)) == ([], ["settle"])

    act(console, refund, "settle", paid="yes")
    assert fresh(refund).status == "approved"
    act(owners_console, refund, "settle", paid="yes")
    assert fresh(refund).status == "paid"
    act(owners_console, refund, "undo_paid", reason="It bounced.")
    act(console, refund, "close", reason="We sent a new mug.")
    assert (fresh(refund).status, refundable_minor(order)) == ("closed", 10_000)


def test_a_payout_stopped_before_payment_needs_a_person(console, order):
    refund = ask(order, 20)
    change(order, refunded_minor=9_000)

    assert "Do not pay it" in text_of(act(console, refund, "claim"))

    assert sections(console) == {"Stopped before payment": [refund]}
    assert not Payout.objects.exists()


def test_a_phone_call_becomes_one_request_that_someone_else_approves(console, owners_console, sandbox, order):
    url = reverse("admin:new_refund", args=[order.pk])
    form = {"key": uuid4(), "amount": "20", "reason": "damaged", "note": "By phone"}
    assert url in read(console, "orders_order_change", order.pk).text
    for amount, cause in (("0", "above zero"), ("100.01", "left to refund"), ("1.001", "decimal places")):
        assert cause in console.post(url, form | {"amount": amount}).text

    console.post(url, form)
    refund = RefundRequest.objects.get()
    assert offered(console, refund) == ["reject", "hold", "withdraw"]
    act(owners_console, refund, "approve")
    console.post(url, form)

    assert RefundRequest.objects.get().status == "paid"


def test_a_correction_saves_only_what_the_owner_changed(console, owners_console, sandbox, order):
    url = reverse("admin:correct_order", args=[order.pk])
    as_opened = {"paid_minor": "100.00", "refunded_minor": "0.00"}
    form = as_opened | {f"initial-{name}": value for name, value in as_opened.items()}
    assert 'name="initial-refunded_minor" value="0.00"' in owners_console.get(url).text
    change(order, refunded_minor=500)

    assert console.post(url, form).status_code == 403
    owners_console.post(url, form | {"paid_minor": "80", "disputed": "on"})

    order.refresh_from_db()
    assert (order.paid_minor, order.refunded_minor, order.is_disputed) == (8_000, 500, True)


def test_the_owner_goes_live_which_voids_the_sandbox(
    shop, other_shop, console, owners_console, sandbox, order
):
    ask(order, 20)
    use_sandbox(other_shop)
    assert "$20.00" not in read(console_client(make_staff(other_shop, "owner")), "sandbox").text
    assert "no real money moves" in read(console, "refund_queue").text
    assert console.post(reverse("admin:go_live")).status_code == 403

    owners_console.post(reverse("admin:go_live"))

    page = read(console, "sandbox").text
    assert "Voided" in page
    assert "no real money moves" not in page
    assert (current_gateway(shop.pk), refundable_minor(order)) == (None, 10_000)


def test_a_stale_go_live_button_leaves_a_real_gateway_connected(shop, owners_console, receiver):
    assert owners_console.post(reverse("admin:go_live")).status_code == 409
    assert current_gateway(shop.pk).kind == "webhook"
