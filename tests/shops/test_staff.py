import re
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection

from orders.shops import staff
from orders.shops.errors import NotSignedIn, Refusal
from orders.shops.members import active_members
from orders.shops.tokens import token_actor
from tests.factories import console_client, make_staff, token_for
from tests.services import free_port
from tests.shops.test_sign_in import choose_password, is_in


def invite(owner, email, role="reviewer", **more):
    form = {"email": email, "role": role, **more}
    return console_client(owner).post(
        "/admin/staff/", form, follow=True, headers={"Referer": "/admin/staff/"}
    )


def test_an_invitation_reaches_only_the_mailbox_and_lets_its_holder_in(owner, mailoutbox):
    page = invite(owner, "Rita@example.com", limit_minor="150.50")

    member = active_members().get(user__email="rita@example.com")
    assert (member.role, member.limit_minor) == ("reviewer", 15050)
    assert "/key/" not in page.text
    assert mailoutbox[0].to == ["rita@example.com"]
    assert is_in(choose_password(re.search(r"http\S+", mailoutbox[0].body)[0]))


def test_inviting_another_shops_owner_leaves_their_password_alone(owner, other_shop, mailoutbox):
    theirs = make_staff(other_shop, "owner").member.user
    theirs.set_password("their own password")
    theirs.save()

    invite(owner, theirs.email)

    theirs.refresh_from_db()
    assert theirs.check_password("their own password")
    assert "/key/" not in mailoutbox[0].body


def test_a_mail_server_that_is_down_is_named_and_the_member_is_kept(owner, settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()

    page = invite(owner, "rita@example.com").text

    assert "could not be sent" in page
    assert "rita@example.com" in page


@pytest.mark.parametrize("limit", ["-1", "1.234", "1e30", "NaN", "ten"])
def test_a_bad_limit_invites_nobody(owner, limit):
    assert invite(owner, "rita@example.com", limit_minor=limit).context["form"].has_error("limit_minor")
    assert active_members().count() == 1


def test_inviting_someone_twice_does_not_change_their_role(owner):
    assert "already on the staff" in invite(owner, str(owner.member), "support").text
    assert active_members().get().role == "owner"


def test_the_last_owner_can_neither_step_down_nor_leave(owner, reviewer):
    client, page = console_client(owner), f"/admin/staff/{owner.member.pk}/"

    assert "always needs an owner" in client.post(page, {"role": "support"}).text
    assert client.post(f"{page}remove/").status_code == 409

    client.post(f"/admin/staff/{reviewer.member.pk}/", {"role": "owner", "limit_minor": "5"})
    client.post(f"{page}remove/")
    assert list(active_members().values_list("pk", "role", "limit_minor")) == [
        (reviewer.member.pk, "owner", None)
    ]


@pytest.mark.django_db(transaction=True)
def test_two_owners_who_remove_each_other_at_once_leave_one(shop):
    first, second, together = make_staff(shop, "owner"), make_staff(shop, "owner"), Barrier(2)

    def remove(actor, other):
        together.wait()
        try:
            staff.remove_member(actor=actor, member_id=other.member.pk)
        except Refusal:
            return "refused"
        finally:
            connection.close()
        return "removed"

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(remove, [first, second], [second, first])) == ["refused", "removed"]
    assert active_members().count() == 1


def test_removal_ends_access_and_old_tokens_stay_dead_after_a_new_invitation(owner, reviewer):
    client, secret = console_client(reviewer), token_for(reviewer)

    staff.remove_member(actor=owner, member_id=reviewer.member.pk)
    assert client.get("/admin/", follow=True).status_code == 403
    invite(owner, str(reviewer.member))

    assert is_in(client)
    with pytest.raises(NotSignedIn):
        token_actor(secret)


@pytest.mark.parametrize("action", ["", "invite/", "remove/"])
def test_another_shops_staff_are_out_of_reach(reviewer, other_shop, action):
    rival = console_client(make_staff(other_shop, "owner"))

    assert rival.post(f"/admin/staff/{reviewer.member.pk}/{action}", {"role": "owner"}).status_code == 404
