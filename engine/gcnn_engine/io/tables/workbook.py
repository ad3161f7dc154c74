"""The sheets of an xlsx workbook, as rows of text."""

import io
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any

from gcnn_engine.base.errors import InputError, check_choice
from gcnn_engine.base.progress import report
from gcnn_engine.io import files
from gcnn_engine.io.files import File
from gcnn_engine.io.questions import Ambiguous, Question

_MAX_ROWS = 2**20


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
        for number, values in enumerate(sheets[sheet].values, 1):
            if number > _MAX_ROWS:
                raise InputError(f"{file.name} declares more rows than a sheet can have.")
            report(f"Reading {file.name}")
            cells = ("" if value is None else str(value).strip() for value in values)
            yield [unicodedata.normalize("NFC", cell) for cell in cells]


def _holds_table(sheet: Any) -> bool:
    """Whether two of the first rows have two cells each, which a sheet of notes has not."""
    filled = (sum(value is not None for value in row) for row in islice(sheet.values, 100))
    return sum(count > 1 for count in filled) > 1


@contextmanager
def _sheets(file: File) -> Iterator[dict[str, Any]]:
    import openpyxl

    # The warnings are about styles and extensions, which are not read.
    with files.parsing(file, "an xlsx workbook"), warnings.catch_warnings(action="ignore"):
        files.check_archive(file, files.MAX_MARKUP_BYTES)
        book = openpyxl.load_workbook(io.BytesIO(file.data), read_only=True, data_only=True)
        with closing(book):
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            for sheet in visible:
                sheet.reset_dimensions()  # some writers state them wrongly
            yield {sheet.title: sheet for sheet in visible}
