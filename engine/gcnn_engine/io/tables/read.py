"""`read_table`: delimited text and workbooks, as people really save them."""

import io
import re
from contextlib import suppress
from functools import reduce
from itertools import zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from gcnn_engine.base.errors import InputError, check_choice, counted
from gcnn_engine.base.progress import report
from gcnn_engine.io import files
from gcnn_engine.io.files import File, Source
from gcnn_engine.io.formats.hdf5 import hdf5_arrays
from gcnn_engine.io.formats.unread import refuse_unread
from gcnn_engine.io.formats.vocabulary import KNOWN, TOTALS, find_ends, plain
from gcnn_engine.io.questions import Assumption, Question
from gcnn_engine.io.tables import workbook
from gcnn_engine.io.tables.numbers import is_number
from gcnn_engine.io.tables.shape import (
    SPACES,
    Row,
    Shape,
    extent,
    find_separator,
    find_shape,
    quote_tuples,
    split,
)
from gcnn_engine.io.tables.table import Table, distinct
from gcnn_engine.io.write import GUARDED

MAX_COLUMNS = 100_000
MAX_CELLS = 300_000_000

_SAMPLE_ROWS = 100
_SAMPLE_CHARACTERS = 2**22
# A space must follow the mark, because #hashtags are names. Code fences come with pasted text.
_COMMENT = re.compile(r"^(?:[#%]+(?:[ \t].*)?|```\w*)$", re.MULTILINE)

#: An object, or a list of objects, after any byte-order mark.
_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')


def read_table(
    source: Source,
    *,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
) -> Table:
    """The table in a CSV, TSV, space-separated, xlsx, Parquet or HDF5 file, gzipped or not.

    The separator, the header and the decimal mark are found unless given. Titles, comments, blank
    rows and a row of totals are left out.

    >>> table = read_table(File("ages.csv", b"Survey\\n\\nName;Age\\n007;41,5\\nNA;7\\n"))
    >>> table.frame().to_dict("list")
    {'Name': ['007', 'NA'], 'Age': [41.5, 7.0]}
    """
    file = files.load(source)
    if decimal is not None:
        check_choice("decimal", decimal, (".", ","))
    if separator is not None and len(separator) != 1:
        raise InputError(f"The separator must be one character, not {separator!r}.")
    report(f"Reading {file.name}")
    refuse_unread(file)
    if _JSON.match(file.data):
        raise InputError(f"{file.name} is JSON, not a table. Save its rows as CSV.")
    if file.data.startswith(b"PAR1"):
        with files.parsing(file, "Parquet"):
            table = _from_parquet(file)
    elif file.data.startswith(b"\x89HDF"):
        frames = [each for each in hdf5_arrays(file).values() if isinstance(each, pd.DataFrame)]
        if len(frames) != 1:
            raise InputError(f"{file.name} must hold one table, not {len(frames):,}.")
        table = Table.from_frame(frames[0], file.name)
    elif workbook.is_workbook(file):
        table = _from_workbook(file, sheet, header)
    else:
        with files.parsing(file, "a table"):
            table = _from_text(file.name, quote_tuples(file.text(encoding)), separator, header)
    table.decimal = decimal
    _drop_totals(table)
    return table


def _from_parquet(file: File) -> Table:
    from pyarrow import parquet

    source = parquet.ParquetFile(pa.BufferReader(file.data))
    facts = source.metadata
    _check_cells(file.name, facts.num_rows, facts.num_columns)
    size = sum(facts.row_group(at).total_byte_size for at in range(facts.num_row_groups))
    files.check_bytes(file.name, size, files.MAX_UNPACKED_BYTES, "unpacks to")
    if not facts.num_rows:
        raise InputError(f"{file.name} has a header but no rows.")
    kinds = {each.name: each.type for each in source.schema_arrow}
    nested = [name for name, kind in kinds.items() if kind.num_fields or "binary" in str(kind)]
    table = Table.from_frame(source.read().drop_columns(nested).to_pandas(), file.name)
    if nested:
        table.notices.append(f"Left out the lists or bytes in {', '.join(map(repr, nested))}.")
    return table


def _from_text(name: str, text: str, separator: str | None, header: bool | None) -> Table:
    lines, comments = _first_lines(text)
    if told := re.fullmatch(r'"?sep=(.)"?', lines[0]):
        separator, lines[0] = separator or told[1], ""
    separator = separator or find_separator(lines)
    rows = split(lines, separator)
    shape = _shape(name, rows, header)
    start = shape.top + shape.header
    offset = 0
    for _ in range(start):
        offset = text.find("\n", offset) + 1 or len(text)
    body = text[offset:]
    if (comments or separator == SPACES or "`" in body) and any(mark in body for mark in "#%`"):
        body = _COMMENT.sub("", body)
    if not body or body.isspace():
        raise InputError(f"{name} has a header but no rows.")
    width = max(map(len, rows[start:]), default=1)
    names = rows[shape.top] if shape.header else None
    if names is None and header is None and comments:
        # SNAP and numpy write the header as a comment.
        last = split([comments[-1].lstrip("#% \t")], separator)[0]
        if len(last) == width and (find_ends(last) or KNOWN.issuperset(map(plain, last))):
            names = last
    elif names and len(names) == width - 1 and _has_row_names(names, lines[start], rows[start]):
        names = ["", *names]
    cells = _parse(name, body, separator, width, len(names or ()), start)
    _refuse_overflow(name, cells[len(names) :] if names else [], start)
    table = _assemble(name, cells, names, rows, shape)
    table.comments, table.separator = comments, separator
    return table


def _first_lines(text: str) -> tuple[list[str], list[str]]:
    """The first lines, with comments blanked, and the comments above the table."""
    lines: list[str] = []
    comments: list[str] = []
    used = 0
    for line in io.StringIO(text[: text.find("\n", _SAMPLE_CHARACTERS) + 1 or None]):
        comment = _COMMENT.match(line)
        if comment and not used and line[0] != "`":
            comments.append(line.strip())
        lines.append("" if comment else line.rstrip("\n"))
        used += bool(lines[-1].strip())
        if used == _SAMPLE_ROWS:
            break
    return lines, comments


def _has_row_names(names: Row, line: str, row: Row) -> bool:
    return row[:1] == names[:1] or line.startswith('"1"')


def _shape(name: str, rows: list[Row], header: bool | None) -> Shape:
    if not any(map(any, rows)):
        raise InputError(f"{name} has no rows of data.")
    _check_cells(name, 1, max(map(len, rows)))
    shape = find_shape(rows)
    return shape if header is None else Shape(shape.top, header)


def _check_cells(name: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{name} is too large a table: the limits are {MAX_COLUMNS:,} columns "
            f"and {MAX_CELLS:,} cells."
        )


def _parse(
    name: str, body: str, separator: str, width: int, named: int, skipped: int
) -> list[pa.ChunkedArray]:
    """Every cell as text. A blank line gives a row too, which keeps the rows' numbers."""
    data = body.encode().rstrip(b" \n") + b"\n"
    _check_cells(name, data.count(b"\n"), max(width, named))
    quoted, columns = b'"' in data, None
    if separator == SPACES and not quoted:
        data = _single_spaced(data)
    regular = not quoted or (separator != SPACES and f'{separator} "'.encode() not in data)
    # Arrow is several times faster than pandas, but wants rows of one length and tidy quotes.
    if regular and not (quoted and data.count(b'"') % 2):
        keys = [str(column) for column in range(width)]
        with suppress(pa.ArrowInvalid):
            columns = arrow_csv.read_csv(
                pa.BufferReader(data),
                arrow_csv.ReadOptions(column_names=keys, block_size=2**24),
                arrow_csv.ParseOptions(
                    delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=False
                ),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
            ).columns
    if columns is None:
        columns = _parse_ragged(name, data, separator, max(width, named), skipped)
    if not body.isascii() or any(space in body for space in " \t" if space != separator):
        columns = [pc.utf8_trim_whitespace(cells) for cells in columns]
    if "'" in body:
        columns = [_unguarded(cells) for cells in columns]
    return list(columns)


def _single_spaced(data: bytes) -> bytes:
    data = data.replace(b"\t", b" ")
    while b"  " in data:
        data = data.replace(b"  ", b" ")
    return data.replace(b" \n", b"\n").replace(b"\n ", b"\n").strip(b" ")


def _parse_ragged(
    name: str, data: bytes, separator: str, width: int, skipped: int
) -> list[pa.ChunkedArray]:
    # pandas sizes the table by its first row, so it is given a full one, with a cell to spare for
    # a trailing separator.
    first_row = separator.join("-" * (width + 1)).encode() + b"\n"
    try:
        frame = pd.read_csv(
            io.BytesIO(first_row + data),
            sep=r"\s+" if separator == SPACES else separator,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            header=None,
        )
    except pd.errors.ParserError as error:
        if found := re.search(r"line (\d+), saw (\d+)", str(error)):
            row = int(found[1]) - 1 + skipped
            cause = f"row {row} has {found[2]} cells where the others have {width}"
        elif found := re.search(r"starting at row (\d+)", str(error)):
            cause = f"a quotation mark opens in row {int(found[1]) + skipped} and never closes"
        else:
            raise
        raise InputError(f"In {name}, {cause}.") from None
    return [pa.chunked_array([pa.array(cells[1:], pa.string())]) for _, cells in frame.items()]


def _from_workbook(file: File, sheet: str | None, header: bool | None) -> Table:
    rows: list[Row] = []
    width = 0
    for row in workbook.rows(file, sheet):
        rows.append(row[: extent(row)])
        width = max(width, len(rows[-1]))
        _check_cells(file.name, 10 * len(rows), width)  # here a cell costs ten times more
    shape = _shape(file.name, rows[:_SAMPLE_ROWS], header)
    body = zip_longest(*rows[shape.top + shape.header :], fillvalue="")
    cells = [_unguarded(pa.chunked_array([column], pa.string())) for column in body]
    return _assemble(file.name, cells, rows[shape.top] if shape.header else None, rows, shape)


def _unguarded(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.replace_substring_regex(cells, GUARDED, r"\1")


def _assemble(
    name: str, cells: list[pa.ChunkedArray], header: Row | None, first: list[Row], shape: Shape
) -> Table:
    """The table without its blank rows, its unnamed empty columns and any repeat of its header."""
    empty = [pc.equal(column, "") for column in cells]
    if not cells or pc.all(unwanted := reduce(pc.and_, empty)).as_py():
        raise InputError(f"{name} has a header but no rows.")
    names = [re.sub(GUARDED, r"\1", name) for name in header or []]
    names = [*names, *[""] * len(cells)][: len(cells)]
    notices: list[str] = []
    if above := sum(map(any, first[: shape.top])):
        notices.append(Assumption(f"Skipped {counted(above, 'row')} above the table in {name}."))
    if header and shape.certain and len(header) > 1 and not is_number(header[1]):
        again = reduce(pc.and_, map(pc.equal, cells[:3], names))
        if repeats := pc.sum(again).as_py():
            notices.append(f"Skipped {counted(repeats, 'repeat')} of the header in {name}.")
            unwanted = pc.or_(unwanted, again)
    rows = np.arange(len(unwanted), dtype=np.int32) + (shape.top + shape.header + 1)
    kept = [at for at, blank in enumerate(empty) if names[at] or not pc.all(blank).as_py()]
    names, cells = [names[at] for at in kept], [cells[at] for at in kept]
    if pc.any(unwanted).as_py():
        wanted = pc.invert(unwanted)
        rows, cells = rows[np.asarray(wanted)], [column.filter(wanted) for column in cells]
    table = Table(name, distinct(names), cells, rows, header and names, notices=notices)
    if not shape.certain:
        shown = ", ".join(names[:4])[:80]
        text = f"Is row {shape.top + 1} of {name} ({shown}) a header, or data?"
        table.header_doubt = Question(text, "header", {"A header": True, "Data": False})
    return table


def _refuse_overflow(name: str, beyond: list[pa.ChunkedArray], skipped: int) -> None:
    """A cell past the end of the header may be half of one that the separator cut in two."""
    for cells in beyond:
        if (filled := np.asarray(pc.not_equal(cells, ""))).any():
            raise InputError(
                f"In {name}, row {skipped + filled.argmax() + 1} has more cells than the header. "
                "Name every column, and put quotation marks round a cell that holds the separator."
            )


def _drop_totals(table: Table) -> None:
    last = [cells[-1].as_py() for cells in table.cells]
    if len(table) < 3 or not any(plain(cell) in TOTALS for cell in last[:3]):
        return
    for column in (at for at, cell in enumerate(last) if is_number(cell)):
        with suppress(InputError):
            values = table.numbers(column, allow_missing=True)
            if np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-3):
                table.notices.append(f"Skipped the totals in row {table.rows[-1]} of {table.name}.")
                table.rows, table.cells = table.rows[:-1], [cells[:-1] for cells in table.cells]
                return
