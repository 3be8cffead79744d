import pytest
from django.utils import timezone

from config.console.checklist import STEPS
from orders.shops.models import AuditEntry, Shop
from orders.shops.setup import change_settings
from tests.factories import console_client, make_staff

FORM = {"name": "Acme", "colour": "#4338ca", "language": "en", "timezone": "UTC"}


def save(owner, **changes):
    response = console_client(owner).post("/admin/settings/", FORM | changes)
    owner.shop.refresh_from_db()
    return response


def test_settings_are_saved_for_this_shop_and_audited(owner, other_shop):
    save(owner, name="<script>x</script>", greeting="Hello", language="en-gb", conversation_retention_days=30)

    assert (owner.shop.greeting, owner.shop.conversation_retention_days) == ("Hello", 30)
    assert Shop.objects.get(slug="rival").greeting == ""
    assert AuditEntry.objects.get().details["fields"] == [
        "conversation_retention_days",
        "greeting",
        "language",
        "name",
    ]
    assert "<script>x" not in console_client(owner).get("/admin/settings/").text


def test_saving_settings_does_not_undo_a_change_made_meanwhile(owner):
    Shop.objects.update(payouts_paused_at=timezone.now())

    change_settings(actor=owner, greeting="Hello")

    assert Shop.objects.get().payouts_paused_at


def test_sites_are_kept_as_browsers_name_them(owner):
    save(
        owner,
        origins="Shop.Example/cart?x=1\r\nhttps://shop.example:443\nhttp://localhost:3000/, bücher.example",
    )

    assert owner.shop.origins == [
        "https://shop.example",
        "http://localhost:3000",
        "https://xn--bcher-kva.example",
    ]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(
            ("origins", address)
            for address in [
                "*",
                "https://*.example",
                "a.example;script-src",
                "http://shop.example",
                "ftp://a.example",
            ]
        ),
        *(
            ("origins", address)
            for address in ["https://a@b.example", "https://[", "a.example:99999", "a..b"]
        ),
        ("colour", "red;}"),
        ("name", ""),
        ("greeting", "a\x00b"),
        ("language", "../x"),
        ("timezone", "Mars/Olympus"),
        ("daily_token_budget", "9" * 30),
        ("conversation_retention_days", "0"),
    ],
)
def test_a_bad_setting_is_marked_and_nothing_is_saved(owner, field, value):
    response = save(owner, **{"instructions": "Be brief.", field: value})

    assert list(response.context["form"].errors) == [field]
    assert "Be brief." in response.text
    assert owner.shop.instructions == ""


def first_page(actor):
    return console_client(actor).get("/admin/").url


def test_the_checklist_comes_first_for_the_owner_until_it_is_put_away(owner, reviewer, other_shop):
    assert first_page(owner) == "/admin/start/" != first_page(reviewer)

    console_client(owner).post("/admin/start/", {"dismiss": ""})

    assert first_page(owner) != "/admin/start/"
    assert first_page(make_staff(other_shop, "owner")) == "/admin/start/"


def test_steps_follow_the_facts_and_the_owners_word(owner, settings):
    client = console_client(owner)

    def left():
        return [
            name for name, step in client.get("/admin/start/").context["steps"].items() if not step["done"]
        ]

    assert left() == [step for step in STEPS if step != "import"]
    settings.EMAIL_IS_PRINTED, settings.OPENAI_API_KEY = False, "key"
    make_staff(owner.shop, "support")
    save(owner, origins="shop.example")
    assert left() == ["rules", "gateway", "try"]

    client.post("/admin/start/", {"settle": left()})
    assert first_page(owner) != "/admin/start/"
    client.post("/admin/start/", {"reopen": "try"})
    assert left() == ["try"]


def test_the_owner_can_send_themselves_a_test_email(owner, mailoutbox):
    console_client(owner).post("/admin/start/test-email/")

    assert [mail.to for mail in mailoutbox] == [[str(owner.member)]]
