"""Cuts an article's Markdown into the sections that its page shows and the passages that search finds."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from django.utils.text import slugify
from markdown_it import MarkdownIt
from markdown_it.token import Token

# Small models blur a longer text, and an answer should quote only what it rests on.
PASSAGE_CHARACTERS = 700
MAX_HEADING_CHARACTERS = 200
QUESTION_LEVEL = 7  # beneath every real heading

parser = MarkdownIt("commonmark", {"html": False}).enable("table")
SENTENCE_END = re.compile(r"(?<=[.!?。])\s+")
TABLE_HEAD = re.compile(r".*\|.*\n[ |:-]*-[ |:-]*\n")


@dataclass
class Section:
    """Whole blocks under one anchor. One that continues a long section has its `path` but no `heading`."""

    path: tuple[str, ...]
    heading: str = ""
    anchor: str = ""
    blocks: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n\n".join(self.blocks)

    def passages(self) -> list[str]:
        if len(self.text) <= PASSAGE_CHARACTERS:
            return [self.text] if self.text else []
        return [piece for block in self.blocks for piece in _cut(block)]


def split_sections(markdown: str) -> list[Section]:
    lines, tokens = markdown.split("\n"), parser.parse(markdown)
    sections, headings = [Section(())], dict[int, str]()
    for position, token in enumerate(tokens):
        if token.level or token.map is None or token.type == "hr":
            continue
        if level := _heading_level(token, tokens[position + 1 : position + 2]):
            heading = plain_text(tokens[position + 1])[:MAX_HEADING_CHARACTERS]
            headings = {above: text for above, text in headings.items() if above < level} | {level: heading}
            sections.append(Section(tuple(filter(None, headings.values())), heading))
            continue
        block = "\n".join(lines[slice(*token.map)]).rstrip()
        if sections[-1].blocks and len(sections[-1].text) + len(block) + 2 > PASSAGE_CHARACTERS:
            sections.append(Section(sections[-1].path))
        sections[-1].blocks.append(block)
    return _with_anchors([section for section in sections if section.heading or section.blocks])


def link_definitions(markdown: str) -> dict[str, str]:
    """The `[name]: address` lines, which a section needs in order to be rendered by itself."""
    found: dict[str, Any] = {}
    parser.parse(markdown, found)
    return {name: f"[{name}]: <{link['href']}>" for name, link in found.get("references", {}).items()}


def plain_text(inline: Token) -> str:
    pieces = (" " if piece.type.endswith("break") else piece.content for piece in inline.children or [])
    return "".join(pieces).strip()


def _heading_level(token: Token, following: list[Token]) -> int:
    if token.type == "heading_open":
        return int(token.tag[1])
    # Many lists of common questions have no headings, only a line with each question, often in bold.
    if token.type == "paragraph_open" and "\n" not in following[0].content:
        text = plain_text(following[0])
        if text.endswith("?") and len(text) <= 120 and "](" not in following[0].content:
            return QUESTION_LEVEL
    return 0


def _with_anchors(sections: list[Section]) -> list[Section]:
    """Anchors come from headings, so that links in old chats survive edits elsewhere in the article."""
    uses: Counter[str] = Counter()
    for section in sections:
        name = slugify(section.path[-1] if section.path else "", allow_unicode=True)[:60] or "start"
        uses[name] += 1
        # A slug never has two hyphens in a row, so a numbered anchor cannot clash with a heading's.
        section.anchor = name if uses[name] == 1 else f"{name}--{uses[name]}"
    return sections


def _cut(block: str) -> Iterator[str]:
    """A table or list is cut between its lines, and prose between its sentences."""
    if head := TABLE_HEAD.match(block):
        rows = _packed(block[head.end() :].split("\n"), "\n")
        return (head[0][:PASSAGE_CHARACTERS] + some_rows for some_rows in rows)
    if re.match(r"\s*(?:[-*+]|\d+[.)])\s", block):
        return _packed(block.split("\n"), "\n")
    return _packed(SENTENCE_END.split(block), " ")


def _packed(pieces: Iterable[str], joint: str) -> Iterator[str]:
    passage = ""
    for piece in pieces:
        for part in textwrap.wrap(piece, PASSAGE_CHARACTERS) if len(piece) > PASSAGE_CHARACTERS else [piece]:
            if passage and len(passage) + len(joint + part) > PASSAGE_CHARACTERS:
                yield passage
                passage = ""
            passage += joint + part if passage else part
    if passage:
        yield passage
