import pytest

from orders.shops.errors import Forbidden, NotSignedIn
from orders.shops.models import AuditEntry, Token
from orders.shops.tokens import create_token, token_actor
from tests.factories import as_customer, console_client, make_customer, make_staff


def make(actor, **form):
    return console_client(actor).post("/admin/tokens/", {"name": "<b>till</b>", **form})


def test_a_token_is_shown_once_and_works_until_it_is_revoked(reviewer):
    secret, client = make(reviewer, scopes=["review"]).context["secret"], console_client(reviewer)

    assert token_actor(secret).scopes == {"review"}
    page = client.get("/admin/tokens/").text
    assert "&lt;b&gt;till" in page
    assert secret not in page + str(list(AuditEntry.objects.values()))

    client.post(f"/admin/tokens/{Token.objects.get().pk}/revoke/")
    with pytest.raises(NotSignedIn):
        token_actor(secret)


def test_a_token_cannot_exceed_the_role(reviewer, owner, ada):
    assert not make(reviewer, scopes=["import"]).context["secret"]
    assert not make(owner, scopes=["review"], customer=ada.email).context["secret"]
    for actor, holder in [(reviewer, as_customer(ada)), (reviewer, owner), (owner, reviewer)]:
        with pytest.raises(Forbidden):
            create_token(actor=actor, holder=holder)


def test_an_owner_makes_tokens_for_their_own_customers_only(owner, ada, other_shop):
    stranger = make_customer(other_shop, "stranger@example.com")

    assert token_actor(make(owner, customer=ada.email).context["secret"]) == as_customer(ada)
    assert "No customer" in make(owner, customer=stranger.email).text


def test_only_its_holder_and_the_owner_see_or_revoke_a_token(reviewer, support, owner, other_shop):
    make(reviewer)
    revoke = f"/admin/tokens/{Token.objects.get().pk}/revoke/"

    for outsider in map(console_client, [support, make_staff(other_shop, "owner")]):
        assert outsider.get("/admin/tokens/").context["rows"] == []
        assert outsider.post(revoke).status_code == 404
    assert console_client(owner).post(revoke).status_code == 302
