"""Reads a Markdown, text, HTML or PDF file as an article's title and Markdown."""

import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from django.utils.translation import gettext as _

from agent.knowledge.articles import check_length, checked_article
from agent.knowledge.models import MAX_TITLE_CHARACTERS
from agent.knowledge.pdf import pdf_as_markdown
from agent.knowledge.sections import parser, plain_text
from orders.shops.errors import Invalid

MAX_FILE_MEGABYTES = 20
MAX_FILE_BYTES = MAX_FILE_MEGABYTES * 2**20
MAX_MARKUP_BYTES = 4 * 2**20  # Unlike a PDF, these hold no pictures, and all of it must be parsed.

# YAML between dashes, or TOML between pluses. Front matter that passed for text would publish a draft.
FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(.*?)\n[ \t]*(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
FIRST_FIELD = re.compile(r"""(?:[ \t]*(?:#.*)?\n)*+[ \t]*["']?\w[\w-]*["']?[ \t]*[:=]""")
MAX_FRONT_MATTER_CHARACTERS = 20_000
NOT_CONTENT = (
    "head, script, style, template, noscript, nav, footer, iframe, svg, img, select, textarea, "
    "body > header, [role=navigation]"
)


@dataclass
class Document:
    body: str
    title: str = ""
    name: str = ""
    staff_only: bool = False
    warning: str = ""


def read_document(name: str, data: bytes) -> Document:
    """A refusal names the file and the reason."""
    path = PurePath(name)
    try:
        reader = READERS.get(path.suffix.lower())
        if reader is None:
            raise Invalid(
                _("Only these kinds of file can be read: %(kinds)s.") % {"kinds": ", ".join(READERS)}
            )
        if not data:
            raise Invalid(_("The file is empty."))
        limit = MAX_FILE_BYTES if reader is _read_pdf else MAX_MARKUP_BYTES
        if len(data) > limit:
            raise Invalid(_("The file is larger than %(limit)d MB.") % {"limit": limit // 2**20})
        document = reader(data)
        check_length(len(document.body))
        heading, body = _split_title(document.body.strip(), document.title)
        title = heading or re.sub(r"[-_]+", " ", path.stem).strip().capitalize() or path.name
        document.title, document.body, _passages = checked_article(title[:MAX_TITLE_CHARACTERS], body)
    except Invalid as problem:
        raise Invalid(f"{name}: {problem}") from None
    document.name = name
    return document


def _split_title(body: str, stated_title: str) -> tuple[str, str]:
    """An opening heading is the title, unless the document has others of its rank or states another."""
    tokens = parser.parse(body)
    top_headings = [token for token in tokens if token.type == "heading_open" and token.tag == "h1"]
    if len(top_headings) == 1 and top_headings[0] is tokens[0] and tokens[0].map:
        heading = plain_text(tokens[1])
        if not stated_title or heading in stated_title:  # A page's title often adds the site's name.
            return heading, "\n".join(body.split("\n")[tokens[0].map[1] :])
    return stated_title, body


def _decoded(data: bytes) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None or "\x00" in str(match):
        raise Invalid(_("This is not a text file. Save it as UTF-8."))
    return re.sub(r"\r\n?", "\n", str(match)).removeprefix("\ufeff").replace("\xa0", " ")


def _read_markdown(data: bytes) -> Document:
    text = _decoded(data).lstrip()
    front = FRONT_MATTER.match(text)
    if not (front and FIRST_FIELD.match(front[2])):
        return Document(text)
    fields = _front_matter(*front.groups())
    title = fields.get("title")
    # Site generators do not publish a draft, and neither may we.
    is_hidden = _is_on(fields.get("staffonly")) or _is_on(fields.get("draft"))
    is_hidden |= not _is_on(fields.get("published", True))
    return Document(text[front.end() :], title if isinstance(title, str) else "", staff_only=is_hidden)


def _is_on(value: object) -> bool:
    return bool(value) and not (isinstance(value, str) and value.lower() in ("false", "no"))


def _front_matter(fence: str, text: str) -> dict[str, Any]:
    """Under names in which “Staff-Only” and “staff_only” are the same."""
    import yaml

    fields = None
    if len(text) <= MAX_FRONT_MATTER_CHARACTERS:
        # TOML's errors are ValueErrors, and YAML lets built-in ones through for an escape past Unicode.
        with suppress(yaml.YAMLError, ValueError, OverflowError, RecursionError):
            lines = re.sub(r"(?m)(?<![ \t])[ \t]+$", "", text)
            fields = yaml.load(lines, yaml.BaseLoader) if fence == "---" else tomllib.loads(lines)
    if not isinstance(fields, dict):
        raise Invalid(
            _("The lines between the two “%(fence)s” at the top are too long, or not valid %(language)s.")
            % {"fence": fence, "language": "YAML" if fence == "---" else "TOML"}
        )
    return {re.sub(r"[\W_]", "", name).lower(): value for name, value in fields.items()}


def _read_text(data: bytes) -> Document:
    # Markdown would take an indented line for code.
    return Document("\n".join(line.strip() for line in _decoded(data).split("\n")))


def _read_html(data: bytes) -> Document:
    from bs4 import BeautifulSoup, ParserRejectedMarkup
    from markdownify import MarkdownConverter

    try:
        page = BeautifulSoup(data, "lxml")
        title = page.title.get_text(" ", strip=True) if page.title else ""
        for element in page.select(f"title, {NOT_CONTENT}"):
            element.extract()
        for question in page.select("summary, dt"):
            question.name = "h3"
        content: Any = page.find("main") or page
        markdown = MarkdownConverter(heading_style="ATX", table_infer_header=True).convert_soup(content)
    except (RecursionError, ParserRejectedMarkup):
        raise Invalid(_("The HTML is broken or nested too deeply.")) from None
    return Document(markdown, title)


def _read_pdf(data: bytes) -> Document:
    markdown, blank_pages = pdf_as_markdown(data)
    warning = _("These pages have no text to read, and may be scans: %(pages)s.")
    return Document(
        markdown, warning=warning % {"pages": ", ".join(map(str, blank_pages))} if blank_pages else ""
    )


READERS: dict[str, Callable[[bytes], Document]] = {
    ".md": _read_markdown,
    ".markdown": _read_markdown,
    ".txt": _read_text,
    ".html": _read_html,
    ".htm": _read_html,
    ".pdf": _read_pdf,
}
