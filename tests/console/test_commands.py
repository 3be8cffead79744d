from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from orders.shops.models import Shop, User
from orders.shops.tokens import token_actor
from tests.factories import as_customer


def run(line):
    output = StringIO()
    call_command(*line.split(), stdout=output)
    return output.getvalue()


def test_create_shop_makes_the_shop_and_ends_with_the_link(db):
    printed = run(
        "create_shop my-shop --owner o@example.com --currency gbp --timezone europe/london "
        "--language en-GB --gateway sandbox"
    )

    shop = Shop.objects.get()
    assert (shop.name, shop.currency, shop.timezone, shop.language) == (
        "My Shop",
        "GBP",
        "Europe/London",
        "en-gb",
    )
    assert shop.connections.get(is_gateway=True).kind == "sandbox"
    assert "/accounts/password/reset/key/" in printed.splitlines()[-1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("acme --owner o@example.com", "already a shop"),
        ("My/Shop --owner o@example.com", "short name"),
        ("new --owner nobody", "not an email"),
        ("new --owner o@example.com --currency pounds", "currency"),
        ("new --owner o@example.com --timezone London", "time zone"),
        ("new --owner o@example.com --language elvish", "language"),
        (f"new --owner o@example.com --name {'x' * 121}", "120"),
    ],
)
def test_create_shop_names_what_is_wrong_and_makes_nothing(shop, arguments, cause):
    with pytest.raises(CommandError, match=cause):
        run(f"create_shop {arguments}")

    assert (Shop.objects.count(), User.objects.count()) == (1, 0)


def test_create_token_prints_the_token_alone(reviewer, ada):
    [customers] = run("create_token --shop acme --customer ADA@example.com").splitlines()
    [reviewers] = run(f"create_token --shop acme --staff {reviewer.member} --scope review").splitlines()

    assert token_actor(customers) == as_customer(ada)
    assert (token_actor(reviewers).member, token_actor(reviewers).scopes) == (reviewer.member, {"review"})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--shop rival --customer ada@example.com", "no customer"),
        ("--shop rival --staff {reviewer}", "not on the staff"),
        ("--shop acme --customer ada@example.com --scope review", "staff roles"),
        ("--shop acme --staff {reviewer} --scope import", "staff roles"),
        ("--shop none --staff {reviewer}", "no shop"),
    ],
)
def test_create_token_grants_nothing_that_its_holder_lacks(reviewer, ada, other_shop, arguments, cause):
    with pytest.raises(CommandError, match=cause):
        run(f"create_token {arguments.format(reviewer=reviewer.member)}")
