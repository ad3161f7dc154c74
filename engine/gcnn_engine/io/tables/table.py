"""A table whose cells stay as typed until a column is asked for as numbers or as names."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gcnn_engine.base.arrays import Bools, Floats, Ints
from gcnn_engine.base.errors import InputError
from gcnn_engine.io.formats.vocabulary import plain
from gcnn_engine.io.questions import Ambiguous, Question
from gcnn_engine.io.tables import numbers

_SAMPLE = 500


@dataclass(eq=False, repr=False)
class Table:
    """Columns, addressed by position, that can name the row and column of a bad cell."""

    name: str
    #: Distinct names; "column 1", "column 2", … where the file gives none.
    columns: list[str]
    #: Text without nulls or, from a DataFrame, numbers.
    cells: list[pa.ChunkedArray]
    #: The number that each row has in the file, as an editor or a spreadsheet shows it.
    rows: Ints
    #: The names as written, or None if the table has no header.
    header: list[str] | None = None
    #: Set when the row taken as the header might as well be data.
    header_doubt: Question | None = None
    comments: list[str] = field(default_factory=list)
    separator: str = ""
    decimal: str | None = None
    #: Whether the columns came with types, so that the text "7" is not the number 7.
    typed: bool = False
    #: What was skipped or assumed, a sentence each.
    notices: list[str] = field(default_factory=list)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, name: str = "the DataFrame") -> "Table":
        """The frame's columns, after its index unless that only counts the rows."""
        if not isinstance(frame.index, pd.RangeIndex) or frame.index.name is not None:
            index = frame.index.to_frame(index=False)
            index.columns = [name or "" for name in frame.index.names]
            frame = pd.concat([index, frame.reset_index(drop=True)], axis=1)
        header = [str(column) for column in frame.columns]
        cells = [_arrow(column) for _, column in frame.items()]
        rows = np.arange(1, len(frame) + 1)
        if header == [str(at) for at in range(len(header))]:
            return cls(name, distinct([""] * len(cells)), cells, rows, typed=True)
        return cls(name, distinct(header), cells, rows, header, typed=True)

    def __len__(self) -> int:
        return len(self.rows)

    def position(self, column: str) -> int:
        """The position of the column that the user named, whatever its letter case."""
        for spelling in (str, plain):
            names = [spelling(name) for name in self.columns]
            if spelling(column) in names:
                return names.index(spelling(column))
        raise InputError(f"There is no column {column!r} in {self.name}: {self.listing()}.")

    def listing(self) -> str:
        shown = "it has " + ", ".join(repr(name[:40]) for name in self.columns[:8])
        return f"{shown}, …" if len(self.columns) > 8 else shown

    def text(self, column: int) -> pa.ChunkedArray:
        cells = self.cells[column]
        return cells if cells.type == pa.string() else pc.cast(cells, pa.string()).fill_null("")

    def labels(self, column: int) -> pa.ChunkedArray:
        """A column of names, none of which may be empty."""
        cells = self.text(column)
        if (empty := np.asarray(pc.equal(cells, ""))).any():
            self.refuse(column, empty, "a name")
        return cells

    def numbers(self, column: int, *, allow_missing: bool = False, angles: bool = False) -> Floats:
        """A column as floats. A cell that is no number is refused by row and column."""
        values, bad = self._parse(column)
        if angles and bad.any():
            values = values.copy()
            cells = self.text(column).filter(bad).to_pylist()
            values[bad] = [numbers.parse_angle(cell) for cell in cells]
            bad &= np.isnan(values)
        if not allow_missing:
            bad = ~np.isfinite(values)
        if bad.any():
            self.refuse(column, bad, "a number")
        return values

    def matrix(self, columns: Iterable[int]) -> Floats:
        """These columns as a (rows, columns) array of finite numbers."""
        return np.column_stack([self.numbers(column) for column in columns])

    def is_numeric(self, column: int) -> bool:
        """Whether most of the column's first cells are numbers, so that any others are faults."""
        if self.cells[column].type != pa.string():
            return True
        cells = self.cells[column][:_SAMPLE]
        if _cast(cells, pa.float64()) is not None:
            return True
        if numbers.missing(cells).all():
            cells = self.cells[column]
        given = cells.filter(~numbers.missing(cells))[:_SAMPLE]
        return 2 * sum(map(numbers.is_number, given.to_pylist())) > len(given)

    def values(self, column: int) -> pd.Series:
        """A column as numbers if all of it is numbers, and otherwise as typed."""
        cells = self.cells[column]
        if cells.type != pa.string():
            return cells.to_pandas()
        # A leading zero marks a code, such as 007, which a number would not keep.
        numeric = not self.typed and self.is_numeric(column)
        if numeric and not numbers.matches(cells, "^0[0-9]+$").any():
            if (whole := integers(cells)) is not None:
                return pd.Series(whole)
            values, bad = self._parse(column)
            if bad.any():
                fault = self._fault(column, bad, "a number")
                self.notices.append(f"{fault} Kept the column as text.")
            elif not _are_codes(cells, values):
                return pd.Series(values)
        return pc.if_else(pc.equal(cells, ""), None, cells).to_pandas()

    def frame(self, columns: Iterable[int] | None = None) -> pd.DataFrame:
        """These columns (by default all) as a DataFrame of their `values`."""
        chosen = range(len(self.columns)) if columns is None else columns
        values = {self.columns[column]: self.values(column) for column in chosen}
        return pd.DataFrame(values, index=pd.RangeIndex(len(self)))

    def describe(self, column: int) -> str:
        name = self.columns[column]
        return name if name == f"column {column + 1}" else f"column {name!r}"

    def locate(self, column: int, index: int) -> str:
        return f"{self.name}, row {self.rows[index]}, {self.describe(column)}"

    def refuse(self, column: int, bad: Bools, expected: str) -> NoReturn:
        raise InputError(self._fault(column, bad, expected))

    def _fault(self, column: int, bad: Bools, expected: str) -> str:
        first, count = int(bad.argmax()), int(bad.sum())
        cell = self.text(column)[first].as_py()
        content = f"holds {cell[:60]!r}" if cell else "is empty"
        others = f" (the first of {count:,} such cells)" if count > 1 else ""
        return f"In {self.locate(column, first)} {content} where {expected} is expected{others}."

    def _parse(self, column: int) -> tuple[Floats, Bools]:
        """The values, and which cells are neither numbers nor missing."""
        cells = self.cells[column]
        # Where semicolons separate the fields, a point may group thousands.
        if cells.type != pa.string() or (self.separator != ";" and self.decimal != ","):
            values = _cast(cells, pa.float64())
            if values is not None:
                return np.asarray(values), np.zeros(len(self), dtype=bool)
        parsed = numbers.parse(cells, self.decimal or self._decimal_of(column))
        return parsed, np.isnan(parsed) & ~numbers.missing(cells)

    def _decimal_of(self, column: int) -> str:
        cells = self.cells[column]
        if mark := numbers.decimal_mark(cells[:_SAMPLE]) or numbers.decimal_mark(cells):
            return mark
        doubtful = numbers.matches(cells, "^[-+−]?[0-9]+[.,][0-9]{3}$")
        if not doubtful.any():
            return "."
        if self._usual_decimal:
            return self._usual_decimal
        first = int(doubtful.argmax())
        cell = cells[first].as_py()
        if doubtful.all() and self.separator == ";":
            return str(cell[-4])
        whole, part = cell[:-4], cell[-3:]
        answers = {f"{whole} and {int(part)} thousandths": cell[-4]}
        answers[whole + part] = "," if cell[-4] == "." else "."
        text = (
            f"In {self.locate(column, first)} holds {cell!r}, "
            "which is one number with a decimal point and another with a decimal comma."
        )
        raise Ambiguous(Question(text, "decimal", answers))

    @cached_property
    def _usual_decimal(self) -> str | None:
        tops = [cells[:_SAMPLE] for cells in self.cells[:_SAMPLE] if cells.type == pa.string()]
        chunks = [chunk for top in tops for chunk in top.chunks]
        return numbers.decimal_mark(pa.chunked_array(chunks, pa.string()))


def integers(cells: pa.ChunkedArray) -> Ints | None:
    """The cells as integers, if every one is written as Python would print it (so not 007)."""
    whole = _cast(cells, pa.int64())
    if whole is None or not pc.all(pc.equal(pc.cast(whole, pa.string()), cells)).as_py():
        return None
    return np.asarray(whole)


def _are_codes(cells: pa.ChunkedArray, values: Floats) -> bool:
    """Whether a few words repeat, of which two would become one number, as 1.1 and 1.10 would."""
    if 3 * len(words := pc.unique(cells)) > len(cells):
        return False
    spellings = pc.replace_substring_regex(words.filter(~numbers.missing(words)), r"[.,]0*$", "")
    return len(pc.unique(spellings)) > len(np.unique(values[~np.isnan(values)]))


def distinct(header: list[str]) -> list[str]:
    """Column names with none empty and none repeated.

    >>> distinct(["", "a", "a"])
    ['column 1', 'a', 'a (column 3)']
    """
    names: dict[str, None] = {}
    for number, written in enumerate(header, 1):
        name = written or f"column {number}"
        while name in names:
            name += f" (column {number})"
        names[name] = None
    return list(names)


def _cast(cells: pa.ChunkedArray, to: pa.DataType) -> pa.ChunkedArray | None:
    with suppress(pa.ArrowInvalid):
        # Failing is slow on a long column, so its top goes first.
        pc.cast(cells[:20], to, safe=False)
        return pc.cast(cells, to, safe=False)
    return None


def _arrow(column: pd.Series) -> pa.ChunkedArray:
    column = column.infer_objects()
    if column.dtype.kind not in "biuf":
        column = column.astype("string").fillna("")
        return pa.chunked_array([pa.array(column)]).cast(pa.string())
    return pa.chunked_array([pa.array(column)])
