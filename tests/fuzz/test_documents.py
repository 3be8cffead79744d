from contextlib import suppress

from hypothesis import example, given
from hypothesis import strategies as st

from agent.knowledge.documents import read_document
from agent.knowledge.sections import link_definitions, split_sections
from orders.shops.errors import Invalid
from orders.shops.text import storable
from tests.fuzz.inputs import damaged, fuzzing, soup
from tests.knowledge.test_documents import POLICY, pdf

MARKDOWN = [
    "---\ntitle: ", "\n---\n", "draft: ", "&a ", "*a", "!!", "? ", "[", "]", "{", '"\\0"', '"\\ud800"',
    '"a\\rb"', "# ", "## ", "\n", "\n\n", "===", "> ", "- ", "1. ", "| a |", "|-|", "```", "[a]: ",
    "(x)", "Why?", "&#0;", "&#xD800;", "\r", "\x0c", "\u2028", "Returns take 30 days. " * 40,
]  # fmt: skip
HTML = [
    "<title>", "</title>", "<h1>", "</h1>", "<h99>", "<p>", "<ol start='", "'>", "<li>", "<table>", "<tr>",
    "<td colspan='", "<th>", "<a href='", "<pre>", "<dt>", "<main>", "<!--", "<![", "<?", "&#", "&#x",
    "D800", ";", "<meta charset='", "utf-7", "unicode_escape", "idna", "\\ud800", "<video>",
    "<br>", "Returns", "\r",
]  # fmt: skip
PDF_PATCHES = [b"", b"0", b"-1", b"9" * 30, b"/", b"<<", b"[", b"(", b" 1 0 R ", b"\\000", b" null "]


def check_storable_or_refused(name, data):
    with suppress(Invalid):
        document = read_document(name, data)
        sections = split_sections(document.body)
        texts = [document.title, document.body, *link_definitions(document.body).values()]
        texts += [text for section in sections for text in (section.heading, *section.passages())]
        assert document.title
        assert texts == [storable(text) for text in texts]
        assert len({section.anchor for section in sections}) == len(sections)


@fuzzing(40)
@given(soup(MARKDOWN, [""], 12), soup(MARKDOWN, [""], 2), st.sampled_from(["utf-8", "utf-16", "cp1252"]))
@example("Thirty days.", '"\\U99999999"', "utf-8")
@example("Thirty days.", '"\\U00110000"', "utf-8")
@example("Thirty days.", '"\\ud800 \\0"', "utf-8")
def test_any_markdown(body, title, encoding):
    text = f"---\ntitle: {title}\n---\n{body}" if title else body

    check_storable_or_refused("help.md", text.encode(encoding, "replace"))


@fuzzing(40)
@given(soup(HTML, [""], 14))
def test_any_html(text):
    check_storable_or_refused("help.html", text.encode())


@fuzzing(20)
@given(damaged([pdf(POLICY)], st.sampled_from(PDF_PATCHES)))
def test_any_damage_to_a_pdf(data):
    check_storable_or_refused("help.pdf", data)
