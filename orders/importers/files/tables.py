"""Bytes to rows of text, from CSV or xlsx."""

import csv
import io
import math
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import IO, Any

from django.utils.translation import gettext as _

from orders.importers.files.problems import BadFile

MEGABYTE = 1_000_000
MAX_FILE_BYTES = 500 * MEGABYTE
# A workbook is read into memory whole, at about 100 bytes a cell.
MAX_WORKBOOK_CELLS = 10_000_000
MAX_LINE_LENGTH = 5 * MEGABYTE
ENCODINGS = {"utf_16": "utf_16", "utf_8": "utf_8_sig", "cp1252": "cp1252"}
SEPARATORS = ",;\t|"
BLOCK = 1 << 20

Row = list[str]


class StoredNumber(str):
    """A number that a program wrote, so that its point is a decimal point whatever the locale."""

    __slots__ = ()


@dataclass(frozen=True)
class Table:
    """One way to read a file: a sheet of a workbook, or text split at one separator."""

    rows: Callable[[], Iterator[Row]]
    sheet: str = ""
    ends_mid_line: bool = False


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise BadFile(too_large())
    if not size:
        raise BadFile(_("The file is empty."))


def too_large() -> str:
    return _("The file is over the limit of %(limit)d MB. Export a shorter period at a time.") % {
        "limit": MAX_FILE_BYTES // MEGABYTE
    }


class _View(io.RawIOBase):
    """A file with a position of its own, since settling a question reads ahead in the middle of a pass."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.position = file, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.file.seek(self.position)
        data = self.file.read(len(buffer))
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)


def tables_in(file: IO[bytes]) -> list[Table]:
    size = file.seek(0, io.SEEK_END)
    check_size(size)
    file.seek(max(0, size - 2))
    ends_mid_line = not set(file.read()) & set(b"\r\n")
    file.seek(0)
    start = file.read(4)
    if start == b"PK\x03\x04":
        return _sheets(file)
    if start == b"\xd0\xcf\x11\xe0":
        raise BadFile(_("This is an old or password-protected Excel file. Save it as plain xlsx or CSV."))
    encoding = _encoding(file)
    return [
        Table(partial(_text_rows, file, encoding, mark), ends_mid_line=ends_mid_line) for mark in SEPARATORS
    ]


def _encoding(file: IO[bytes]) -> str:
    from charset_normalizer import from_bytes

    # Only a block with more than ASCII in it tells encodings apart. It must not end inside a character.
    file.seek(0)
    blocks = iter(lambda: file.read(BLOCK) + file.readline(BLOCK), b"")
    sample = next((block for block in blocks if not block.isascii()), b"plain")
    sample += b"\0" * (len(sample) % 2 if sample.startswith(b"\xff\xfe") else 0)
    # Any bytes pass for Windows-1252, and short texts fool the library's ranking, so ours decides.
    fitting = from_bytes(sample, cp_isolation=list(ENCODINGS), threshold=math.inf, preemptive_behaviour=False)
    names = {name for match in fitting for name in match.could_be_from_charset}
    found = next((codec for name, codec in ENCODINGS.items() if name in names), None)
    if found is None or sample.startswith((b"%PDF", b"\x1f\x8b", b"\x89PNG", b"\xff\xd8")):
        raise BadFile(_("This is not a CSV or xlsx file in UTF-8, UTF-16 or Windows-1252."))
    return found


def _text_rows(source: IO[bytes], encoding: str, separator: str) -> Iterator[Row]:
    with io.TextIOWrapper(io.BufferedReader(_View(source)), encoding, newline="") as file:
        # Strict, or a quote that is never closed would swallow the rows after it.
        lines = iter(partial(file.readline, MAX_LINE_LENGTH), "")
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        last_whole_line = 0
        try:
            for row in reader:
                last_whole_line = reader.line_num
                yield row
        except csv.Error as error:
            raise BadFile(
                _("Line %(line)d has a misplaced or unclosed quote, or a cell that is too long (%(error)s).")
                % {"line": last_whole_line + 1, "error": error}
            ) from error
        except UnicodeError as error:
            raise BadFile(
                _("After line %(line)d the text changes its encoding. Save the file as CSV in UTF-8.")
                % {"line": reader.line_num}
            ) from error


def _sheets(file: IO[bytes]) -> list[Table]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        _check_workbook_size(file)
        file.seek(0)
        with CalamineWorkbook.from_filelike(file) as workbook:
            sheets = [
                workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
                for sheet in workbook.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
            ]
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise BadFile(_("The workbook is damaged or locked. Save it again, as xlsx or CSV.")) from error
    return [Table(partial(_sheet_rows, sheet), sheet=sheet.name) for sheet in sheets if sheet.height]


def _check_workbook_size(file: IO[bytes]) -> None:
    """A small file can unpack to any size, and one far-off cell makes a sheet billions of cells."""
    filled_cell = re.compile(rb' r="([A-Z]{1,3})(\d+)"[^<>/]*><(?:\w+:)?(?:v|is|f)\b')
    too_big = BadFile(
        _("The workbook is too large: the limit is %(limit)d million cells. Save the sheet as CSV.")
        % {"limit": MAX_WORKBOOK_CELLS // 1_000_000}
    )
    with zipfile.ZipFile(file) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise BadFile(_("This is not an xlsx workbook. Unzip it, or save it as xlsx or CSV."))
        if sum(part.file_size for part in archive.infolist()) > MAX_FILE_BYTES:
            raise too_big
        cells = 0
        for name in archive.namelist():
            columns, height = {b"A"}, 0
            with archive.open(name) as part:
                tail = b""
                while block := part.read(BLOCK):
                    for letters, row in filled_cell.findall(tail + block):
                        columns.add(letters)
                        height = max(height, int(row[:10]))
                    tail = block[-200:]
            cells += height * max(sum((c - 64) * 26**i for i, c in enumerate(name[::-1])) for name in columns)
            if cells > MAX_WORKBOOK_CELLS:
                raise too_big


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    for row in sheet.iter_rows(preserve_errors=True):
        yield [cell if type(cell) is str else _as_text(cell) for cell in row]


def _as_text(cell: Any) -> str:
    if isinstance(cell, float):
        # Spreadsheets keep 15 digits. Those after them are the noise of binary fractions.
        return StoredNumber(f"{cell:.15g}")
    return cell.isoformat() if isinstance(cell, date) else str(getattr(cell, "value", cell))
