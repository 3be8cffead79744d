from orders.shops import audit
from tests.factories import console_client, make_staff


def test_the_console_lists_only_the_members_own_shop(owner, other_shop):
    audit.record("ours.happened", actor=owner)
    audit.record("theirs.happened", actor=make_staff(other_shop, "owner"))

    page = console_client(owner).get("/admin/shops/auditentry/").text

    assert "ours.happened" in page
    assert "theirs.happened" not in page


def test_a_role_is_checked_on_every_request(owner):
    client = console_client(owner)
    owner.member.role = "support"
    owner.member.save()

    assert client.get("/admin/shops/auditentry/").status_code == 403


def test_only_the_console_may_evaluate_scripts(owner, client):
    console = console_client(owner).get("/admin/shops/auditentry/")

    assert "unsafe-eval" in console["Content-Security-Policy"]
    assert "unsafe-eval" not in client.get("/healthz")["Content-Security-Policy"]


def test_signed_out_staff_are_sent_to_sign_in(client, db):
    response = client.get("/admin/", follow=True)

    assert response.redirect_chain[-1][0].startswith("/accounts/login/")
