import pytest
from django.test import Client
from django.views.defaults import server_error

from orders.shops import audit
from orders.shops.models import Member
from tests.approvals.steps import ask
from tests.factories import console_client, make_customer, make_order, make_staff

OWNERS_PAGES = ["/admin/audit/", "/admin/staff/", "/admin/settings/", "/admin/start/", "/admin/refund-rules/"]


@pytest.fixture
def two_shops(owner, other_shop):
    Member.objects.create(shop=other_shop, user=owner.member.user, role="owner")
    audit.record("theirs.happened", actor=make_staff(other_shop, "owner"))
    return console_client(owner)


@pytest.mark.parametrize("page", OWNERS_PAGES)
def test_a_role_is_checked_on_every_request(owner, page):
    client = console_client(owner)
    assert client.get(page).status_code == 200
    owner.member.role = "reviewer"
    owner.member.save()

    assert client.get(page).status_code == client.post(page).status_code == 403


def test_only_the_console_may_evaluate_scripts(owner, client):
    console = console_client(owner).get("/admin/audit/")

    assert "unsafe-eval" in console["Content-Security-Policy"]
    assert "unsafe" not in client.get("/accounts/login/")["Content-Security-Policy"]


def test_signed_out_staff_are_sent_to_sign_in(client, db):
    response = client.get("/admin/", follow=True)

    assert response.redirect_chain[-1][0].startswith("/accounts/login/")


def test_staff_of_two_shops_see_one_at_a_time(two_shops):
    assert "theirs.happened" not in two_shops.get("/admin/audit/").text

    two_shops.post("/admin/switch-shop/", {"shop": "rival"})

    assert "theirs.happened" in two_shops.get("/admin/audit/").text


def test_a_link_can_name_its_shop(two_shops):
    response = two_shops.get("/admin/audit/?shop=rival&text=theirs", follow=True)

    assert response.redirect_chain == [("/admin/audit/?text=theirs", 302)]
    assert "theirs.happened" in response.text


def test_nobody_switches_to_a_shop_that_they_do_not_work_for(owner, other_shop):
    client = console_client(owner)

    assert client.post("/admin/switch-shop/", {"shop": "rival"}).status_code == 404
    assert client.get("/admin/audit/?shop=rival").status_code == 404


def test_a_form_opened_for_one_shop_is_not_saved_to_another(two_shops, other_shop):
    browser = Client(enforce_csrf_checks=True)
    browser.cookies = two_shops.cookies
    form = {"csrfmiddlewaretoken": str(browser.get("/admin/staff/").context["csrf_token"])}
    assert browser.post("/admin/switch-shop/", form | {"shop": "rival"}).status_code == 302

    response = browser.post("/admin/staff/", form | {"email": "new@example.com", "role": "owner"})

    assert response.status_code == 403
    assert "out of date" in response.text
    assert not other_shop.members.filter(user__email="new@example.com").exists()


def test_the_console_says_when_mail_is_only_printed(support, settings):
    client = console_client(support)
    assert "Email is not set up" in client.get("/admin/tokens/").text

    settings.EMAIL_IS_PRINTED = False

    assert "Email is not set up" not in client.get("/admin/tokens/").text


def test_a_list_that_is_cut_short_says_so(owner, ada, bob, monkeypatch):
    client = console_client(owner)
    assert "2 customers" in client.get("/admin/orders/customer/").text

    monkeypatch.setattr("orders.shops.model_admin.MAX_LISTED_ROWS", 1)

    assert "The first 1. Search" in client.get("/admin/orders/customer/").text


def test_error_pages_are_our_own(client, rf, db):
    assert "There is nothing here" in client.get("/nowhere").text
    assert "COUNTERSIGN_URL" in client.get("/accounts/login/", headers={"Host": "unlisted.example"}).text
    assert "Something went wrong" in server_error(rf.get("/")).text


def test_the_menu_counts_this_shops_waiting_work(owner, ada, other_shop, monkeypatch):
    for number, customer in enumerate([ada, ada, make_customer(other_shop, "eve@example.com")]):
        ask(make_order(customer, str(number), 30_000), 200)

    def badges():
        sections = console_client(owner).get("/admin/tokens/").context["sidebar_navigation"]
        return {
            str(item["title"]): item["badge"] for one in sections for item in one["items"] if item["badge"]
        }

    assert badges() == {"Refund queue": "2"}
    monkeypatch.setattr("orders.shops.console.MAX_BADGE", 1)
    assert badges() == {"Refund queue": "1+"}


def test_an_empty_list_says_why(owner):
    client = console_client(owner)

    assert "There are none yet." in client.get("/admin/orders/order/").text
    assert "Nothing matches." in client.get("/admin/orders/order/?q=lamp").text
