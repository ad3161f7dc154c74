"""The sheets of an xlsx workbook, as rows of text."""

import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from typing import Any

from gcnn_engine.base.errors import InputError, check_choice, counted
from gcnn_engine.base.progress import report
from gcnn_engine.io import files
from gcnn_engine.io.files import File
from gcnn_engine.io.questions import Ambiguous, Question

_MAX_ROWS = 2**20
_WORKBOOK = "xl/workbook.xml"


def is_workbook(file: File) -> bool:
    return file.data.startswith(b"PK\x03\x04")


def sheet_names(file: File) -> list[str]:
    with _sheets(file) as sheets:
        return list(sheets)


def rows(file: File, sheet: str | None) -> Iterator[list[str]]:
    """The rows of ``sheet``, or of the only one with a table. Formulas give their values."""
    with _sheets(file) as sheets:
        if sheet is None:
            tables = [title for title in sheets if _holds_table(sheets[title])] or list(sheets)[:1]
            if len(tables) > 1:
                text = f"{file.name} has tables on {len(tables)} sheets. Which is meant?"
                raise Ambiguous(Question(text, "sheet", {title: title for title in tables}))
            sheet = tables[0]
        check_choice("sheet", sheet, sheets)
        _refuse_uncalculated(file, sheets[sheet])
        for number, values in enumerate(sheets[sheet].values, 1):
            if number > _MAX_ROWS:
                raise InputError(f"{file.name} declares more rows than a sheet can have.")
            report(f"Reading {file.name}")
            cells = ("" if value is None else str(value).strip() for value in values)
            yield [unicodedata.normalize("NFC", cell) for cell in cells]


def _refuse_uncalculated(file: File, sheet: Any) -> None:
    """A program that writes formulas cannot calculate them, and leaves their values empty or 0."""
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        parts = (name for name in archive.namelist() if name.startswith("xl/worksheets/"))
        if not any(re.search(rb"</(\w+:)?f>", archive.read(name)) for name in parts):
            return
        pending = b'fullCalcOnLoad="1"' in archive.read(_WORKBOOK)
    with _sheets(file, data_only=False) as written:
        both = zip(*map(chain.from_iterable, (written[sheet.title].rows, sheet.rows)), strict=True)
        results = [result for formula, result in both if formula.data_type == "f"]
    empty = [cell for cell in results if cell.value is None and cell.data_type != "str"]
    if pending and all(cell.value == 0 for cell in results):
        empty = results
    if empty:
        cells = ", ".join(cell.coordinate for cell in empty[:5])
        raise InputError(
            f"{file.name} has {counted(len(empty), 'formula')} that no spreadsheet program has "
            f"calculated, such as in {cells} of sheet {sheet.title!r}. Open it in one and save it."
        )


def _holds_table(sheet: Any) -> bool:
    """Whether two of the first rows have two cells each, which a sheet of notes has not."""
    filled = (sum(value is not None for value in row) for row in islice(sheet.values, 100))
    return sum(count > 1 for count in filled) > 1


@contextmanager
def _sheets(file: File, data_only: bool = True) -> Iterator[dict[str, Any]]:
    import openpyxl

    # The warnings are about styles and extensions, which are not read.
    with files.parsing(file, "an xlsx workbook"), warnings.catch_warnings(action="ignore"):
        files.check_archive(file, files.MAX_MARKUP_BYTES)
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            if _WORKBOOK not in archive.namelist():
                raise InputError(f"{file.name} is an archive, not a workbook. Unpack it first.")
            if b"purl.oclc.org/ooxml" in archive.read(_WORKBOOK):
                raise InputError(
                    f"{file.name} is a Strict Open XML workbook, which is not read. "
                    "Save it as an ordinary Excel workbook (xlsx), or as CSV."
                )
        book = openpyxl.load_workbook(io.BytesIO(file.data), read_only=True, data_only=data_only)
        with closing(book):
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            for sheet in visible:
                sheet.reset_dimensions()  # some writers state them wrongly
            yield {sheet.title: sheet for sheet in visible}
