import re
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.core.management import CommandError, call_command
from django.test import Client

from approvals.models import RefundRequest, SandboxEntry
from approvals.notices.models import Notice
from config.console.demo import orders
from config.console.demo.shop import create_demo_shop, keep_orders_fresh
from orders.models import Order
from tests.approvals.steps import ask


def check_the_front_pages_promises(shop):
    last_month = shop.today().replace(day=1) - timedelta(days=1)
    assert Order.objects.filter(
        date__range=(last_month.replace(day=1), last_month),
        customer__region="London",
        lines__product__category="Electronics",
        lines__total_minor__gt=500_00,
    ).exists()
    hers = {order.number: order for order in Order.objects.filter(customer__email=orders.MAIN_CUSTOMER.email)}
    assert hers[orders.ON_ITS_WAY.number].status == "shipped"
    assert ask(hers[orders.SMALL_REFUND.number], 20).status == "paid"
    assert ask(hers[orders.LARGE_REFUND.number], 200).review_reasons == ["over_limit"]


def test_the_demo_keeps_its_promises_however_long_it_is_left_running(db):
    with time_machine.travel(datetime(2031, 3, 1, 0, 5, tzinfo=UTC)) as clock:
        shop = create_demo_shop()
        assert not SandboxEntry.objects.exists()
        assert not Notice.objects.exclude(due_at=None).exists()
        assert all(refund.tool_calls.get().conversation for refund in RefundRequest.objects.queue())
        assert {"paid", "approved", "rejected"} < set(RefundRequest.objects.values_list("status", flat=True))
        everyday = Order.objects.exclude(customer__email=orders.MAIN_CUSTOMER.email)
        before = set(everyday.values_list("number", "date", "customer", "total_minor"))

        clock.shift(timedelta(days=65))
        keep_orders_fresh()

        assert before < set(everyday.values_list("number", "date", "customer", "total_minor"))
        check_the_front_pages_promises(shop)


def test_one_page_signs_in_every_role_but_only_with_its_csrf_token(db, settings):
    settings.ROOT_URLCONF = "config.console.demo.urls"
    shop, browser = create_demo_shop(), Client(enforce_csrf_checks=True)
    form = {"csrfmiddlewaretoken": re.search('csrfmiddlewaretoken" value="(.+?)"', browser.get("/").text)[1]}

    for role, page in (
        ("reviewer", "/admin/queue/"),
        ("owner", "/admin/dashboard/"),
        ("customer", "/chat/demo/"),
    ):
        assert browser.post(f"/demo/{role}").status_code == 403
        response = browser.post(f"/demo/{role}", form, follow=True)
        assert (response.status_code, response.request["PATH_INFO"]) == (200, page)
    check_the_front_pages_promises(shop)


@pytest.mark.parametrize("role", ["customer", "reviewer", "owner"])
def test_the_real_server_has_no_one_click_sign_in(db, role):
    assert Client().post(f"/demo/{role}").status_code == 404


def test_the_demo_refuses_to_replace_a_real_database(shop):
    with pytest.raises(CommandError, match="settings of its own"):
        call_command("demo")
