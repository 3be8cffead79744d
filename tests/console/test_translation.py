import shutil
from datetime import UTC, datetime
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from orders.shops import staff
from orders.shops.languages import languages
from orders.shops.models import AuditEntry, Shop
from tests.factories import console_client, make_staff
from tests.services import lacking


@pytest.mark.parametrize(
    ("language", "money", "day"),
    [
        ("en", "$1,234.50", "03/02/2026"),
        ("en-gb", "US$1,234.50", "02/03/2026"),
        ("de", "1.234,50\xa0$", "02.03.2026"),
        ("fr-ca", "1\xa0234,50\xa0$\xa0US", "2026-03-02"),
    ],
)
def test_money_and_dates_follow_the_shop_not_the_browser(owner, language, money, day):
    Shop.objects.update(language=language)
    AuditEntry.objects.create(
        shop=owner.shop,
        action="refund.paid",
        actor_kind="system",
        created_at=datetime(2026, 3, 2, 12, tzinfo=UTC),
        details={"amount_minor": 123_450, "currency": "USD"},
    )

    page = console_client(owner).get("/admin/audit/", headers={"Accept-Language": "ja"}).text

    assert language in languages()
    assert money in page
    assert day in page


def test_a_catalogue_in_the_data_folder_translates_pages_errors_and_mail(
    shop, settings, tmp_path, mailoutbox
):
    if not shutil.which("xgettext"):
        lacking("GNU gettext is not installed")
    settings.LOCALE_PATHS = [tmp_path]
    catalogue, printed = tmp_path / "mi/LC_MESSAGES/django.po", StringIO()
    made_up = {
        "Invite someone": "Zib zab",
        "API tokens": "Zog zog",
        "There is no such token.": "Zut",
        "You are on the staff of %(name)s": "%(name)s zim",
    }
    catalogue.parent.mkdir(parents=True)
    header = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n'
    catalogue.write_text(header + "".join(f'\nmsgid "{a}"\nmsgstr "{b}"\n' for a, b in made_up.items()))

    call_command("translate", "mi", stdout=printed)

    # A text that was not found in the sources would have been set aside as obsolete.
    assert "4 of " in printed.getvalue()
    assert 'msgid "Nothing has been recorded yet."' in catalogue.read_text()
    settings.LOCALE_PATHS = [tmp_path]  # Django reads catalogues afresh, as after a restart.
    assert "mi" in languages()
    shop.language = "mi"
    shop.save()
    owner = make_staff(shop, "owner")
    page = console_client(owner).get("/admin/staff/").text
    staff.send_invitation(actor=owner, member=owner.member)
    assert "Zib zab" in page
    assert "Zog zog" in page
    assert mailoutbox[0].subject == "Acme zim"


def test_translate_takes_only_a_language():
    with pytest.raises(CommandError, match="not a language"):
        call_command("translate", "../../etc")
