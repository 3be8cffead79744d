import time

import jwt
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.chat import colours, vouchers
from agent.chat.models import SiteSecret
from orders.shops.models import AuditEntry
from orders.shops.tokens import token_actor
from tests.factories import console_client, make_staff


@pytest.fixture
def secret(owner):
    vouchers.rotate_secret(actor=owner)
    return vouchers.reveal_secret(actor=owner)


def signed(secret, age=0, lasts=300, algorithm="HS256", **changes):
    issued = int(time.time()) - age
    claims = {
        "email": "Ada@example.com",
        "email_verified": True,
        "iat": issued,
        "exp": issued + lasts,
    } | changes
    key = secret and jwt.Key.load(secret, algorithm)
    return jwt.encode({name: value for name, value in claims.items() if value is not None}, key, algorithm)


def test_the_site_signs_a_customer_in(widget, ada, secret):
    answer = widget.call("vouch", token=signed(secret, sub=17, aud="anything")).json()

    assert (answer["email"], answer["vouched"]) == (ada.email, True)
    assert token_actor(widget.token).customer_id == ada.pk


def test_someone_with_no_orders_stays_a_visitor(widget, ada, secret):
    answer = widget.call("vouch", token=signed(secret, email="new@example.com"))

    assert (answer.status_code, answer.json()["email"], widget.token) == (200, None, "")


@pytest.mark.parametrize(
    "fault",
    [
        {"secret": "another secret, of a good length too"},
        {"secret": None, "algorithm": "none"},
        {"algorithm": "HS512"},
        {"age": 400},
        {"age": -400},
        {"lasts": 86_400},
        {"exp": None},
        {"iat": None},
        {"exp": 1e999},
        {"iat": [1]},
        {"email": None},
        {"email": ["ada@example.com"]},
        {"email_verified": None},
        {"email_verified": "false"},
    ],
    ids=str,
)
def test_a_faulty_voucher_signs_nobody_in(widget, ada, secret, fault):
    response = widget.call("vouch", token=signed(**{"secret": secret} | fault))

    assert (response.status_code, widget.token) == (400, "")


def test_one_shops_secret_is_worth_nothing_at_another(widget, ada, other_shop, owner):
    rival = make_staff(other_shop, "owner")
    vouchers.rotate_secret(actor=rival)
    voucher = signed(vouchers.reveal_secret(actor=rival))

    assert "not turned on" in widget.call("vouch", token=voucher).json()["detail"]
    vouchers.rotate_secret(actor=owner)
    assert widget.call("vouch", token=voucher).status_code == 400


def test_a_voucher_from_before_signing_out_is_refused(widget, ada, secret):
    on_an_old_page = signed(secret, age=60, jti="other")
    widget.call("vouch", token=signed(secret, age=90))
    widget.call("sign-out")

    assert widget.call("vouch", token=on_an_old_page).status_code == 400
    assert widget.call("vouch", token=signed(secret)).status_code == 200


@pytest.mark.parametrize("action", ["rotate", "remove"])
def test_giving_up_the_secret_ends_its_sign_ins(widget, ada, owner, secret, action):
    widget.call("vouch", token=signed(secret))

    console_client(owner).post("/admin/widget/", {"do": action})

    assert widget.call("session").json()["active"] is False
    assert widget.call("vouch", token=signed(secret)).status_code == 400


def test_only_the_owner_sees_the_secret_and_only_on_asking(owner, reviewer, secret):
    console = console_client(owner)

    assert secret not in console.get("/admin/widget/").text
    assert secret in console.post("/admin/widget/", {"do": "reveal"}).text
    assert console_client(reviewer).post("/admin/widget/", {"do": "reveal"}).status_code == 403
    assert secret not in SiteSecret.objects.get().sealed + str(list(AuditEntry.objects.values()))
    assert AuditEntry.objects.filter(action="site_secret.viewed").count() == 2


def test_only_the_listed_sites_may_frame_the_chat(client, owner):
    def ancestors(path):
        policy = client.get(path)["Content-Security-Policy"]
        return next(rule for rule in policy.split("; ") if rule.startswith("frame-ancestors"))

    assert ancestors("/chat/acme/frame") == "frame-ancestors 'none'"
    console = console_client(owner)
    assert (
        "must use https"
        in console.post("/admin/widget/", {"do": "sites", "origins": "http://a.example"}).text
    )
    console.post("/admin/widget/", {"do": "sites", "origins": "shop.example/cart\nwww.shop.example"})

    assert set(ancestors("/chat/acme/frame").split()[1:]) == {
        "https://shop.example",
        "https://www.shop.example",
    }
    assert ancestors("/chat/acme/") == "frame-ancestors 'none'"
    assert "X-Frame-Options" not in client.get("/chat/acme/frame")


def test_the_shops_own_words_stay_text(client, shop):
    shop.name = shop.greeting = '</script><script>alert("x")</script>'
    shop.save()

    assert "<script>alert" not in client.get("/chat/acme/").text
    assert 'alert(\\"x\\")' in client.get("/chat/acme/widget.js").text
    assert client.get("/chat/nowhere/").status_code == 404


@given(st.binary(min_size=3, max_size=3))
def test_text_is_readable_whatever_the_colour(colour):
    shades = {
        name: tuple(bytes.fromhex(shade[1:])) for name, shade in colours.palette(f"#{colour.hex()}").items()
    }

    assert colours.contrast(shades["ink"], shades["brand"]) >= 4.5
    assert colours.contrast(shades["accent-light"], colours.LIGHT_SURFACE) >= 4.5
    assert colours.contrast(shades["accent-dark"], colours.DARK_SURFACE) >= 4.5


def test_contrast_is_measured_as_wcag_does():
    assert colours.contrast(colours.WHITE, colours.BLACK) == pytest.approx(21)
    assert colours.contrast(colours.WHITE, (0x76, 0x76, 0x76)) == pytest.approx(4.54, abs=0.005)
