import pytest

from approvals.policy import policy_of
from tests.console.refunds import ask_refund
from tests.factories import console_client, make_order

RULES = {
    "limit_minor": "50",
    "daily_cap_minor": "500",
    "max_order_age_days": 30,
    "customer_window_days": 30,
    "freshness_hours": 48,
}


def submit(actor, **changes):
    return console_client(actor).post("/admin/refund-rules/", RULES | changes)


def test_the_page_shows_amounts_not_minor_units(owner):
    assert 'name="limit_minor" value="50.00"' in console_client(owner).get("/admin/refund-rules/").text


def test_saved_figures_decide_the_next_request(owner, ada, other_shop):
    submit(owner, limit_minor="80.50")

    assert ask_refund(make_order(ada, "1"), "80.50").is_automatic
    assert policy_of(other_shop).limit_minor == 5000
    assert console_client(owner).get("/admin/start/").context["steps"]["rules"]["done"]


def test_trial_mode_sends_every_refund_to_a_person(owner, ada):
    submit(owner, trial_mode="on")

    assert ask_refund(make_order(ada, "1"), "1").review_reasons == ["trial_mode"]


def test_figures_can_be_tried_on_past_requests_without_saving_them(owner, ada, bob):
    ask_refund(make_order(ada, "1"), "70")
    ask_refund(make_order(bob, "2"), "90")

    replay = submit(owner, limit_minor="75", **{"try": ""}).context["replay"]

    assert (replay["requests"], replay["automatic"], replay["total_minor"]) == (2, 1, 7000)
    assert policy_of(owner.shop).limit_minor == 5000


@pytest.mark.parametrize(
    ("field", "value"),
    [("limit_minor", "-1"), ("limit_minor", "0.001"), ("daily_cap_minor", ""), ("freshness_hours", "0")],
)
def test_a_bad_figure_is_marked(owner, field, value):
    assert list(submit(owner, **{field: value}).context["form"].errors) == [field]
    assert policy_of(owner.shop).saved_at is None
