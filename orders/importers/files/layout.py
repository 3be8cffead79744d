"""Where a file's table begins, which export it is, and which column is which."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import IO, Generic, NamedTuple, TypeVar

from django.utils.translation import gettext as _
from rapidfuzz import process

from orders.importers.files.fields import Field
from orders.importers.files.numbers import is_currency_mark
from orders.importers.files.problems import BadFile, MissingColumns, Question, quoted
from orders.importers.files.tables import Row, Table, tables_in
from orders.importers.formats.base import Format, header_key
from orders.shops.text import fold, storable

HEADER_WITHIN_ROWS = 50
MAX_COLUMNS = 2_000
ROWS_BETWEEN_TICKS = 5_000
_UNIT = re.compile(r"(.+?)\s*[(\[]([^()\[\]]+)[)\]]")

AnyFormat = TypeVar("AnyFormat", bound=Format)
NumberedRow = tuple[int, Row]


@dataclass
class Options:
    """The owner's answers. `columns` maps a header to one of our fields, or to "" to leave it out."""

    columns: dict[str, str] = field(default_factory=dict)
    date_order: str = ""
    decimal: str = ""
    sheet: str = ""


class Heading(NamedTuple):
    known_names: int
    width: int
    row_number: int
    cells: Row
    table: Table


class Layout(Generic[AnyFormat]):
    def __init__(
        self,
        file: IO[bytes],
        formats: Sequence[AnyFormat],
        fields: Mapping[str, Field],
        options: Options,
        tick: Callable[[int], None] = lambda row_number: None,
    ) -> None:
        """The last of `formats` is the fallback. `tick` hears of progress through the rows."""
        self.fields, self.options, self.tick = fields, options, tick
        names = {name for known in formats for name in known.header_keys} | set(
            map(header_key, options.columns)
        )
        tables = tables_in(file)
        heading = _choose([found for table in tables if (found := _heading(table, names))], options.sheet)
        self.table, self.header_row, self.header_cells = heading.table, heading.row_number, heading.cells
        if len(heading.cells) > MAX_COLUMNS:
            raise BadFile(_("The file has more than %(limit)d columns.") % {"limit": MAX_COLUMNS})
        self.unread_sheets = [table.sheet for table in tables if table.sheet != self.table.sheet]
        self.headers = _distinct_names(heading.cells)
        self.keys = [header_key(_without_unit(header)[0]) for header in self.headers]
        self.format = next((known for known in formats if known.recognises(self.keys)), formats[-1])
        self.positions = self._match()

    def _match(self) -> dict[str, int]:
        chosen = {self._position_of(header): ours for header, ours in self.options.columns.items()}
        positions: dict[str, int] = {}
        for position, ours in chosen.items():
            if ours and ours not in self.fields:
                raise BadFile(_unknown(_("There is no field %(name)s."), ours, list(self.fields)))
            if ours and positions.setdefault(ours, position) != position:
                raise BadFile(
                    _("%(one)s and %(other)s cannot both be %(field)s.")
                    % {
                        "one": self.header_of(ours, positions),
                        "other": quoted(self.headers[position]),
                        "field": ours,
                    }
                )
        free = {
            key: position for position, key in reversed(list(enumerate(self.keys))) if position not in chosen
        }
        for ours, names in self.format.names.items():
            if ours not in positions and (name := next((name for name in names if name in free), None)):
                positions[ours] = free.pop(name)
        return positions

    def _position_of(self, header: str) -> int:
        for spellings, wanted in (
            (self.headers, header),
            (list(map(header_key, self.headers)), header_key(header)),
        ):
            if wanted in spellings:
                return spellings.index(wanted)
        raise BadFile(_unknown(_("The file has no column %(name)s."), header, self.headers))

    def header_of(self, ours: str, positions: Mapping[str, int] | None = None) -> str:
        position = (positions or self.positions).get(ours)
        return ours if position is None else quoted(self.headers[position])

    def unread_headers(self) -> list[str]:
        read = {*self.positions.values(), *self.format.unpacked_columns(self.keys)}
        return [quoted(header) for position, header in enumerate(self.headers) if position not in read]

    def unit_of(self, ours: str) -> str:
        """The € of a header such as "Total (€)"."""
        return _without_unit(self.headers[self.positions[ours]])[1] if ours in self.positions else ""

    def missing(self, needs: Sequence[str]) -> MissingColumns:
        return MissingColumns(
            _("No column was recognised as: %(needs)s.") % {"needs": "; ".join(needs)},
            _("The columns are: %(headers)s.") % {"headers": ", ".join(map(quoted, self.headers[:80]))},
        )

    def rows(self) -> Iterator[NumberedRow]:
        """Rows with their spreadsheet numbers. Each ends in an extra blank: the cell of any absent column."""
        width, header = len(self.headers), self.header_cells
        short_rows = short_row = row_number = 0
        for row_number, row in enumerate(
            islice(self.table.rows(), self.header_row, None), self.header_row + 1
        ):
            if not row_number % ROWS_BETWEEN_TICKS:
                self.tick(row_number)
            if not (row and row[0].strip()) and not "".join(row).strip():
                continue
            if row[-1] == header[-1] and [cell.lstrip("\ufeff") for cell in row] == header:
                continue  # Two exports were joined.
            if len(row) < width:
                if 1 < len(row) < len(header) and any(header[len(row) :]):
                    short_rows, short_row = short_rows + 1, row_number
                row += [""] * (width - len(row))
            elif len(row) > width and "".join(row[width:]).strip():
                raise BadFile(
                    _("Row %(row)d has more cells than the header. Is a separator outside quotes?")
                    % {"row": row_number}
                )
            row.append("")
            yield row_number, row
        if self.table.ends_mid_line and (short_rows, short_row) == (1, row_number):
            raise BadFile(
                _("Row %(row)d, the last, is incomplete. Was the file cut off?") % {"row": row_number}
            )

    def cells(self, *fields: str) -> Iterator[tuple[int, str, str]]:
        """The row number, field and text of each filled cell in these columns."""
        positions = [(ours, self.positions[ours]) for ours in fields if ours in self.positions]
        for row_number, row in self.rows():
            yield from ((row_number, ours, row[position]) for ours, position in positions if row[position])

    def examples(self) -> list[str]:
        rows: list[Row] = []
        with suppress(BadFile):
            rows.extend(row for _number, row in islice(self.rows(), 20))
        return [
            next((quoted(row[position])[1:-1] for row in rows if row[position].strip()), "")
            for position in range(len(self.headers))
        ]


def _heading(table: Table, names: set[str]) -> Heading | None:
    """The first row that looks most like a header. Titles, notes and wrong separators look less like one."""
    rows: list[Row] = []
    with suppress(BadFile):  # If this is the right way to read the file, reading it in full will say so.
        rows.extend(islice(table.rows(), HEADER_WITHIN_ROWS))
    headings = []
    for row_number, row in enumerate(rows, 1):
        words = [cell for cell in row[: MAX_COLUMNS + 1] if any(map(str.isalpha, cell[:100]))]
        known = len({header_key(_without_unit(cell[:200])[0]) for cell in words} & names)
        if words:
            headings.append(Heading(known if known > 1 else 0, len(words), row_number, row, table))
    return max(headings, key=_likeness, default=None)


def _likeness(heading: Heading) -> tuple[int, int]:
    return heading.known_names, 0 if heading.known_names else heading.width


def _choose(headings: list[Heading], sheet: str) -> Heading:
    if not headings:
        raise BadFile(_("No row of column names was found near the top of the file."))
    if sheet:
        for heading in headings:
            if fold(heading.table.sheet) == fold(sheet):
                return heading
        raise BadFile(
            _unknown(_("The file has no sheet %(name)s."), sheet, [each.table.sheet for each in headings])
        )
    best = max(headings, key=_likeness)
    rivals = [heading.table.sheet for heading in headings if _likeness(heading) == _likeness(best)]
    if best.table.sheet and len(rivals) > 1:
        raise Question(_("Which sheet should be read?"), "sheet", [(name, name) for name in rivals])
    return best


def _distinct_names(cells: Row) -> list[str]:
    names, seen = [], Counter[str]()
    for position, cell in enumerate(cells, 1):
        name = " ".join(storable(cell[:200]).split()) or _("Column %(number)d") % {"number": position}
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    # A separator at the end of the header is no column.
    return names[:-1] if len(names) > 1 and not cells[-1].strip() else names


def _without_unit(header: str) -> tuple[str, str]:
    match = _UNIT.fullmatch(fold(header))
    return (match[1], match[2].strip()) if match and is_currency_mark(match[2].strip()) else (header, "")


def _unknown(message: str, name: str, known: list[str]) -> str:
    text = message % {"name": quoted(name)}
    if nearest := process.extractOne(name, list(filter(None, known)), processor=fold):
        text += " " + _("Did you mean %(name)s?") % {"name": quoted(nearest[0])}
    return text
