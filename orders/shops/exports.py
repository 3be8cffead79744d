import csv
import io
from collections.abc import AsyncIterator, Iterable, Sequence
from decimal import Decimal
from itertools import chain
from tempfile import TemporaryFile

from django.http import FileResponse

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


class Download(FileResponse):
    async def __aiter__(self) -> AsyncIterator[bytes]:
        """Under ASGI, Django would read the whole file into memory first."""
        for chunk in self:
            yield chunk


def csv_download(filename: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> FileResponse:
    """Pass numbers as int or Decimal: a string is text, and is kept from becoming a spreadsheet formula."""
    # Written out first, so that a slow download holds no database cursor. The BOM tells Excel it is UTF-8.
    text = io.TextIOWrapper(TemporaryFile(), encoding="utf-8-sig", newline="")  # noqa: SIM115
    csv.writer(text).writerows([_cell(value) for value in row] for row in chain([header], rows))
    file = text.detach()
    file.seek(0)
    return Download(file, as_attachment=True, filename=filename, content_type="text/csv; charset=utf-8")


def _cell(value: object) -> object:
    if isinstance(value, str) and value.startswith(FORMULA_STARTS):
        return f"'{value}"
    return f"{value:f}" if isinstance(value, Decimal) else value
