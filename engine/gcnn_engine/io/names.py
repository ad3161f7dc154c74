"""Node names from text: as typed, except that plain whole numbers become integers."""

import re
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gcnn_engine.base.arrays import Ints
from gcnn_engine.io.tables.numbers import matches
from gcnn_engine.io.tables.table import Table, integers

# Whole numbers that have passed through floats: pandas writes 7.0, numpy 7.000000000000000000e+00.
_FLOATED = r"^-?((0|[1-9][0-9]{0,14})(\.0+)?|[0-9]\.[0-9]{5,}e\+(0[0-9]|1[0-4]))$"
_BETWEEN_WORDS = re.compile(r"(?<=[^\W_])[\s_-]+(?=[^\W_])")
#: Each is applied on top of those before it.
_NORMALISERS: tuple[Callable[[pd.Index], pd.Index], ...] = (
    lambda texts: texts,
    lambda texts: texts.str.removesuffix(" 00:00:00"),  # a date, and its Timestamp
    lambda texts: texts.str.strip().str.casefold(),
    lambda texts: texts.str.replace(_BETWEEN_WORDS, " ", regex=True),
)


def find_loosely(names: pd.Index, among: Iterable[object]) -> Ints:
    """For each name, its position ``among`` some others, or −1 unless the match is one to one.

    Names are compared as text: exactly, failing that in any letter case, and failing that with
    spaces, hyphens and underscores between words all alike.

    >>> find_loosely(pd.Index(["St-Brieuc", "Auray"]), ["Brest", "ST BRIEUC"]).tolist()
    [1, -1]
    """
    wanted, offered = (pd.Index(list(map(str, each)), dtype=str) for each in (names, among))
    found = np.full(len(names), -1)
    for normalise in _NORMALISERS:
        wanted, offered = normalise(wanted), normalise(offered)
        single = np.flatnonzero(~offered.duplicated(keep=False))
        matches = np.append(single, -1)[offered[single].get_indexer(wanted)]
        found = np.where((found >= 0) | wanted.duplicated(keep=False), found, matches)
        if (found >= 0).all():
            break
    return found


def whole_numbers(cells: pa.ChunkedArray) -> Ints | None:
    """The cells as integers, if all are whole numbers and none is a code such as 007."""
    if (whole := integers(cells)) is not None:
        return whole
    if not (matches(cells[:20], _FLOATED).all() and matches(cells, _FLOATED).all()):
        return None
    values = np.asarray(pc.cast(cells, pa.float64()))
    return values.astype(np.int64) if (values % 1 == 0).all() else None


def as_names(cells: pa.ChunkedArray, typed: bool = False) -> pd.Index:
    """An index of names, in the order given.

    >>> [as_names(pa.chunked_array([cells])).tolist() for cells in (["7", "1"], ["007", "1"])]
    [[7, 1], ['007', '1']]
    """
    whole = None if typed else whole_numbers(cells)
    return pd.Index(cells.to_pandas() if whole is None else whole)


def column_names(table: Table, column: int) -> pd.Index:
    """A column that names one node a row."""
    names = as_names(table.labels(column), is_typed_text(table, column))
    if not names.is_unique:
        table.refuse(column, names.duplicated(), "a name that no earlier row has")
    return names


def number_ends(table: Table, source: int, target: int) -> tuple[Ints, Ints, pd.Index]:
    """The ends of each edge as positions, and the names: ascending integers, or as they appear."""
    chunks = table.labels(source).chunks + table.labels(target).chunks
    cells = pa.chunked_array(chunks, pa.string())
    typed = is_typed_text(table, source) or is_typed_text(table, target)
    if not typed and (whole := whole_numbers(cells)) is not None:
        codes, names = _rank(whole)
        return codes[: len(table)], codes[len(table) :], pd.Index(names)
    encoded = pc.dictionary_encode(cells).combine_chunks()
    by_row = np.asarray(encoded.indices).reshape(2, -1).T.ravel()
    codes, order = pd.factorize(by_row)
    return codes[::2], codes[1::2], pd.Index(encoded.dictionary.take(order).to_pandas())


def _rank(ids: Ints) -> tuple[Ints, Ints]:
    low, high = int(ids.min()), int(ids.max())
    if high - low > 4 * len(ids):
        codes, distinct = pd.factorize(ids, sort=True)
        return codes, distinct
    # Ids that lie close together can be looked up, which is several times faster than hashing.
    offsets = ids - low
    seen = np.zeros(high - low + 1, dtype=bool)
    seen[offsets] = True
    return (np.cumsum(seen, dtype=np.int32) - 1)[offsets], np.flatnonzero(seen) + low


def is_typed_text(table: Table, column: int) -> bool:
    return table.typed and bool(table.cells[column].type == pa.string())
