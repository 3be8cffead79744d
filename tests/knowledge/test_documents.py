import io

import pytest
from django.core.management import CommandError, call_command
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from agent.knowledge.articles import save_article
from agent.knowledge.documents import MAX_FILE_BYTES, read_document
from agent.knowledge.models import Article, Passage, PassageVector
from orders.shops.errors import Invalid


def pdf(*pages, password=None):
    """Each page is a list of lines, of which those in title case are set larger."""

    def names(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer, file = PdfWriter(), io.BytesIO()
    font = names(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for lines in pages:
        page, content = writer.add_blank_page(600, 800), DecodedStreamObject()
        shown = " ".join(f"/F {16 if line.istitle() else 11} Tf ({line}) Tj T*" for line in lines)
        content.set_data(f"BT 20 TL 50 750 Td {shown} ET".encode())
        page[NameObject("/Resources")] = names(Font=names(F=font))
        page.replace_contents(content)
    if password:
        writer.encrypt(password)
    writer.write(file)
    return file.getvalue()


POLICY = [
    "Delivery",
    "Parcels leave our warehouse within two days, and the courier",
    "then needs three more.",
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_markdown_is_read_however_it_was_saved(encoding):
    document = read_document("a.md", "# Zürich\r\n\r\nDelivery costs £5 – always.\r\n".encode(encoding))

    assert (document.title, document.body) == ("Zürich", "Delivery costs £5 – always.")


@pytest.mark.parametrize(
    "front",
    [
        "---\ntitle: 'Returns: the rules'\ndraft: true\n---",
        "--- \t\ntitle: 'Returns: the rules'\t\nstaff_only: yes \n--- ",
        "---\n\n# Ours\nTitle:\xa0'Returns: the rules'\nStaff-Only: true\n...",
        "---\ntitle: 'Returns: the rules'\npublished: false\n---",
        "+++\ntitle = 'Returns: the rules'\ndraft = true\n+++",
    ],
)
def test_front_matter_gives_the_title_and_a_draft_stays_hidden(front):
    document = read_document("a.md", f"{front}\nThirty days.".encode())

    assert (document.title, document.body, document.staff_only) == (
        "Returns: the rules",
        "Thirty days.",
        True,
    )


@pytest.mark.parametrize(
    "front", ["---\ndraft: FALSE\n---", "+++\ndraft = false\n+++", "---\nA rule above.\n\n---"]
)
def test_other_openings_leave_an_article_public(front):
    assert not read_document("a.md", f"{front}\nThirty days.".encode()).staff_only


def test_a_text_file_is_named_after_the_file():
    document = read_document("help/opening_hours.TXT", b"\tNine to five.")

    assert (document.title, document.body) == ("Opening hours", "Nine to five.")


def test_html_keeps_its_content_and_drops_its_surroundings():
    page = b"""<html><head><title>FAQ | Acme</title><script>track()</script></head><body><nav>Home</nav>
        <h1>FAQ</h1><details><summary>Is it free?</summary><p>Over &pound;50, <b>yes</b>.</p></details>
        <img src="x.png"><footer>Cookies</footer></body></html>"""

    document = read_document("faq.html", page)

    assert (document.title, document.body) == ("FAQ", "### Is it free?\n\nOver £50, **yes**.")


def test_a_pdf_gets_its_paragraphs_back_and_reports_pages_without_text():
    document = read_document("policy.pdf", pdf([*POLICY, "No weekend parcels", "No parcels to lockers"], []))

    assert (
        document.body
        == f"## Delivery\n\n{POLICY[1]} {POLICY[2]}\n\nNo weekend parcels\n\nNo parcels to lockers"
    )
    assert document.warning.endswith("may be scans: 2.")


REFUSED = {
    "empty.md": (lambda: b"", "empty"),
    "blank.txt": (lambda: b" \n\n", "no text"),
    "headings.md": (lambda: b"# One\n## Two", "only headings"),
    "front.md": (lambda: b"---\nstaff_only: [true\n---\nSecret.", "YAML"),
    "picture.txt": (lambda: bytes(range(256)) * 9 + b"\0", "not a text file"),
    "long.txt": (lambda: b"Some words. " * 50_000, "longer than 500,000"),
    "nested.html": (lambda: b"<div>" * 1500 + b"deep", "nested too deeply"),
    "scan.pdf": (lambda: pdf([], ["Page 2"]), "scan"),
    "locked.pdf": (lambda: pdf(POLICY, password="secret"), "password"),
    "cut.pdf": (lambda: pdf(POLICY)[:300], "damaged"),
    "huge.pdf": (lambda: bytes(MAX_FILE_BYTES + 1), "larger than 20 MB"),
    "letter.docx": (lambda: b"PK", r"\.pdf"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_an_unusable_file_is_refused_with_its_name_and_the_reason(name):
    content, reason = REFUSED[name]

    with pytest.raises(Invalid, match=f"^{name}: .*{reason}"):
        read_document(name, content())


@pytest.fixture
def folder(tmp_path, shop):
    (tmp_path / "help/.git").mkdir(parents=True)
    (tmp_path / "help/.git/notes.txt").write_text("Not for customers.")
    (tmp_path / "help/logo.png").write_bytes(b"PNG")
    (tmp_path / "help/returns.md").write_text("# Returns\n\nThirty days.")
    (tmp_path / "help/delivery.pdf").write_bytes(pdf(POLICY))
    return tmp_path / "help"


def import_help(path, *options):
    output = io.StringIO()
    call_command("import_help", path, "--shop", "acme", *options, stdout=output)
    return output.getvalue()


def test_a_folder_is_imported_once_and_ends_with_search_current(embedding_model, folder):
    assert "logo.png" in import_help(folder)
    assert import_help(folder).count("already up to date") == 2
    (folder / "returns.md").write_text("# Sending things back\n\nSixty days.")

    assert "Updated" in import_help(folder / "returns.md")

    assert Article.objects.count() == 2
    assert Article.objects.get(slug="returns").body == "Sixty days."
    assert PassageVector.objects.count() == Passage.objects.count() == 2


def test_one_bad_file_stops_the_whole_import(no_model, folder):
    (folder / "scan.pdf").write_bytes(pdf([]))

    with pytest.raises(CommandError, match=r"help/scan\.pdf"):
        import_help(folder)
    with pytest.raises(CommandError, match="No such file"):
        import_help(folder / "missing.md")

    assert not Article.objects.exists()


def test_an_import_hides_articles_but_never_publishes_a_hidden_one(no_model, folder):
    import_help(folder)
    import_help(folder, "--staff-only")
    (folder / "returns.md").write_text("Sixty days.")

    import_help(folder)

    assert list(Article.objects.values_list("staff_only", flat=True)) == [True, True]


def test_edits_made_in_the_console_are_replaced_only_on_request(no_model, folder, owner):
    import_help(folder)
    article = Article.objects.get(slug="returns")
    save_article(actor=owner, article_id=article.pk, title="Returns", body="Edited.")
    import_help(folder)
    (folder / "returns.md").write_text("Sixty days.")

    with pytest.raises(CommandError, match=r"edited in the console.*--replace"):
        import_help(folder)
    assert Article.objects.get(slug="returns").body == "Edited."

    import_help(folder, "--replace")
    assert Article.objects.get(slug="returns").body == "Sixty days."
