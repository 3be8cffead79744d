"""A PDF has only lines and fonts. This finds its paragraphs and headings again."""

import io
import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from agent.knowledge.articles import check_length
from orders.shops.errors import Invalid

MAX_PAGES = 500
MIN_PAGE_CHARACTERS = 25  # A scanner may stamp a page number or its own name on a picture of the page.
LIST_ITEM = re.compile(r"(?:-|\d+[.)])\s")


class Fragment(NamedTuple):
    text: str
    size: float
    is_bold: bool


def pdf_as_markdown(data: bytes) -> tuple[str, list[int]]:
    """The text, and the numbers of the pages that have none."""
    pages, fragments = _extract(data)
    blank = [number for number, text in enumerate(pages, 1) if len(text) < MIN_PAGE_CHARACTERS]
    if len(blank) == len(pages):
        raise Invalid(_("The PDF has no text, so it is probably a scan. Run it through OCR first."))
    return "\n\n".join(_paragraphs(_lines("\n".join(pages)), _headings(fragments))), blank


def _extract(data: bytes) -> tuple[list[str], list[Fragment]]:
    from pypdf import PdfReader
    from pypdf.errors import FileNotDecryptedError

    texts, fragments = list[str](), list[Fragment]()

    def note(text: str, page_matrix: Any, text_matrix: Any, font: Any, size: float) -> None:
        scale = math.hypot(*page_matrix[2:4]) * math.hypot(*text_matrix[2:4])
        fragments.append(Fragment(text, round(size * scale, 1), "Bold" in str((font or {}).get("/BaseFont"))))

    try:
        pages = PdfReader(io.BytesIO(data)).pages
        if len(pages) > MAX_PAGES:
            raise Invalid(_("The PDF has more than %(limit)d pages.") % {"limit": MAX_PAGES})
        for page in pages:
            texts.append(page.extract_text(visitor_text=note).strip())
            fragments.append(Fragment("\n", 0, False))
            check_length(sum(map(len, texts)))
    except Invalid:
        raise
    except FileNotDecryptedError:
        raise Invalid(_("The PDF needs a password. Save a copy without one.")) from None
    except Exception:  # On a damaged file, pypdf raises nearly any built-in error as well as its own.
        raise Invalid(_("The file is damaged, or is not a PDF.")) from None
    return texts, fragments


def _lines(text: str) -> list[str]:
    lines = re.sub(r"([\\*_`#\[])", r"\\\1", text).split("\n")
    return [re.sub(r"^[•◦▪●\uf0b7]\s*", "- ", " ".join(line.split())) for line in lines if line.strip()]


def _headings(fragments: list[Fragment]) -> set[str]:
    """The lines that are larger or bolder than most of the text."""
    styles: Counter[tuple[float, bool]] = Counter()
    for text, size, is_bold in fragments:
        styles[size, is_bold] += len(text)
    [((body_size, body_is_bold), _characters)] = styles.most_common(1)
    prominent = (
        text if text.isspace() or size > 1.1 * body_size or is_bold > body_is_bold else "\n"
        for text, size, is_bold in fragments
    )
    # A bold sentence is a warning, not a heading.
    return {line for line in _lines("".join(prominent)) if len(line) <= 80 and line[-1] not in ".,"}


def _paragraphs(lines: list[str], headings: set[str]) -> Iterator[str]:
    full_width = max(sorted(map(len, lines))[len(lines) * 9 // 10], 40)
    paragraph: list[str] = []
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if line in headings:
            yield f"## {line}"
            continue
        paragraph.append(line)
        stops_short = len(line) < 0.75 * full_width and not following[:1].islower()
        if stops_short or not following or following in headings or LIST_ITEM.match(following):
            yield " ".join(paragraph)
            paragraph = []
