import re
import time

import pytest
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.core.management import call_command
from django.test import Client

from orders.shops.accounts import first_link
from orders.shops.setup import create_shop

PASSWORD = "correct horse battery"
EMAIL = "olive@example.com"


def choose_password(link, password=PASSWORD):
    browser = Client()
    page = browser.get(link, follow=True)
    if "no longer works" not in page.text:
        browser.post(page.request["PATH_INFO"], {"password1": password, "password2": password})
    return browser


def sign_in(email=EMAIL, password=PASSWORD, browser=None, **extra):
    return (browser or Client()).post("/accounts/login/", {"login": email, "password": password}, **extra)


def is_in(browser):
    return browser.get("/admin/tokens/").status_code == 200


def code(secret, step=0):
    return format_hotp_value(hotp_value(secret, int(time.time()) // 30 + step))


@pytest.fixture
def link(db):
    return first_link(create_shop("acme", owner_email="Olive@Example.com").user)


@pytest.fixture
def olive(link):
    return choose_password(link)


@pytest.fixture
def authenticator_secret(olive):
    browser = sign_in().client
    browser.post("/accounts/reauthenticate/", {"password": PASSWORD})
    secret = browser.get("/accounts/2fa/totp/activate/").context["form"].secret
    assert (
        "Recovery" in browser.post("/accounts/2fa/totp/activate/", {"code": code(secret)}, follow=True).text
    )
    return secret


def test_the_first_link_sets_the_password_and_signs_in_once(link):
    assert is_in(choose_password(link))

    assert not is_in(choose_password(link, "another password entirely"))
    assert is_in(sign_in("OLIVE@example.com").client)


def test_a_weak_password_is_refused(link):
    assert not is_in(choose_password(link, "password123"))


def test_a_second_shop_gives_no_way_to_replace_its_owners_password(olive):
    owner = create_shop("second", owner_email=EMAIL)

    assert first_link(owner.user).endswith("/accounts/login/")


def test_signing_in_and_resetting_do_not_show_who_has_a_login(
    olive, mailoutbox, django_capture_on_commit_callbacks
):
    def outcome(email):
        reset = Client().post("/accounts/password/reset/", {"email": email})
        return sign_in(email, "wrong").context["form"].errors, reset.status_code, reset.url

    with django_capture_on_commit_callbacks(execute=True):
        assert outcome(EMAIL) == outcome("nobody@example.com")
        assert mailoutbox == []  # The answer does not wait for the mail server.

    assert [mail.to for mail in mailoutbox] == [[EMAIL]]
    assert is_in(choose_password(re.search(r"http\S+", mailoutbox[0].body)[0], "a brand new password"))
    assert not is_in(olive)


def test_guesses_at_one_login_are_limited_wherever_they_come_from(olive):
    for attempt in range(5):
        sign_in(password="wrong", REMOTE_ADDR=f"192.0.2.{attempt}")

    assert "Too many failed" in sign_in(REMOTE_ADDR="192.0.2.99").text


def test_guesses_from_one_address_are_limited_whatever_it_claims_to_forward(olive):
    for attempt in range(10):
        sign_in(f"{attempt}@example.com", headers={"X-Forwarded-For": f"192.0.2.{attempt}"})

    assert "Too many failed" in sign_in().text
    assert is_in(sign_in(REMOTE_ADDR="192.0.2.99").client)


def test_two_factor_sign_in_needs_the_code(authenticator_secret):
    browser = sign_in().client
    assert not is_in(browser)

    browser.post("/accounts/2fa/authenticate/", {"code": code(authenticator_secret, step=1)})

    assert is_in(browser)
    assert authenticator_secret not in str(list(Authenticator.objects.values_list("data")))


def test_a_password_reset_does_not_skip_the_second_factor(
    authenticator_secret, mailoutbox, django_capture_on_commit_callbacks
):
    with django_capture_on_commit_callbacks(execute=True):
        Client().post("/accounts/password/reset/", {"email": EMAIL})

    assert not is_in(choose_password(re.search(r"http\S+", mailoutbox[0].body)[0], "a brand new password"))
    assert Authenticator.objects.filter(type="totp").exists()


def test_the_operator_can_let_locked_out_staff_back_in(authenticator_secret, olive):
    link = call_command("reset_sign_in", EMAIL)

    assert not is_in(olive)
    assert is_in(choose_password(link))


@pytest.mark.parametrize("path", ["signup/", "email/", "confirm-email/", "login/code/confirm/", ""])
def test_routes_that_we_do_not_use_are_absent(olive, path):
    assert olive.get(f"/accounts/{path}").status_code == 404


@pytest.mark.parametrize("key", ["1-wrong", "zzzzzzzzzzzzzzzzzzzzzzzz-1", "1-%00", "1-set-password"])
def test_a_mangled_link_is_explained(link, client, key):
    assert "no longer works" in client.get(f"/accounts/password/reset/key/{key}/").text
