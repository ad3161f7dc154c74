"""Which column of a table of edges holds the weights."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcnn_engine.io.distances import ask_about_distances
from gcnn_engine.io.formats.vocabulary import (
    WEIGHT,
    find,
    is_distance,
    is_id,
    is_time,
    plain,
    words,
)
from gcnn_engine.io.options import Options
from gcnn_engine.io.questions import Ambiguous, Question
from gcnn_engine.io.raw import RawGraph
from gcnn_engine.io.tables.numbers import matches
from gcnn_engine.io.tables.table import Table

#: Years, dates such as 20240131, and Unix times in seconds and in milliseconds.
_TIMES = ((1900, 2100), (1.9e7, 2.1e7), (5e8, 4e9), (5e11, 4e12))
_DECLARED = re.compile("weight|(?<!dis)similarity|affinity|strength")
#: Offered first, in this order.
_LIKELY = (_DECLARED, re.compile("combined|total|overall"), re.compile("score|count|freq|corr"))
_MAX_OFFERED = 6
_SAMPLE = 500


def add_weights(
    raw: RawGraph, table: Table, options: Options, ends: Collection[int] = (), gaps: bool = False
) -> None:
    """Take the weights from a column other than the ``ends``. With ``gaps``, a blank one is 1."""
    if options.weight is False:
        return
    column = table.position(options.weight) if options.weight else _find(raw, table, options, ends)
    if column is None:
        return
    name = table.columns[column]
    # A long road would otherwise count as a strong tie.
    if options.distances is None and (is_distance(name) or "time" in words(name)):
        evidence = f"In {table.name}, {table.describe(column)} is named like a distance or a cost."
        raise Ambiguous(ask_about_distances(evidence))
    raw.weights = table.numbers(column, allow_missing=True)
    raw.declares_weights = bool(_DECLARED.search(plain(name)))
    if not gaps:
        raw.locate = lambda edge: table.locate(column, edge)
    elif not options.distances:
        raw.weights = np.where(np.asarray(pc.equal(table.text(column), "")), 1.0, raw.weights)


def _find(raw: RawGraph, table: Table, options: Options, ends: Collection[int]) -> int | None:
    """The column named like a weight, else the only one of numbers that are no ids or times."""
    names = {at: name for at, name in enumerate(table.columns) if at not in ends}
    numeric = [at for at in names if holds_numbers(table, at)]
    lengths = [at for at in numeric if is_distance(names[at])]
    if options.distances and lengths:
        numeric = lengths
    elif (found := find(names.values(), WEIGHT)) is not None:
        column = list(names)[found]
        if column in numeric or "weight" in plain(names[column]):
            return column
    ids = [at for at in numeric if _holds_ids(table, at, ends)]
    likely = [at for at in numeric if at not in ids and not _holds_times(table, at)]
    numeric = [at for at in numeric if at not in ids or _may_measure(names[at])]
    likely.sort(
        key=lambda at: [not word.search(plain(names[at])) for word in _LIKELY] + [at not in lengths]
    )
    answers: dict[str, str | bool] = {
        f"Weigh by {names[at]}": names[at] for at in (likely or numeric)[:_MAX_OFFERED]
    }
    answers["No weights"] = False
    if likely:
        doubtful = len(likely) > 1 or _counts_rows(table, likely[0], 10)
    else:  # only by its name does a year differ from a count
        unsure = (at for at in numeric if not is_time(names[at]) or _may_measure(names[at]))
        doubtful = any(table.numbers(at, allow_missing=True)[0] < _TIMES[2][0] for at in unsure)
    if doubtful:
        text = f"Which column of {table.name} holds the weights of the edges?"
        raise Ambiguous(Question(text, "weight", answers))
    if likely and likely[0] not in lengths:
        text = f"Took the weights from {table.describe(likely[0])}."
        raw.notices.append(Question(text, "weight", answers))
    elif numeric and not likely:
        text = f"Took {table.describe(numeric[0])} for times, so the edges have no weights."
        raw.notices.append(Question(text, "weight", answers))
    return likely[0] if likely else None


def holds_numbers(table: Table, column: int) -> bool:
    """5%, 3 km and (0.5) count too, so that they are refused by their cell and not passed over."""
    if table.is_numeric(column):
        return bool(table.cells[column].type != pa.bool_())
    unit = r"^[$€£] ?[0-9]|^-?[0-9][0-9.,]* ?([-%$€£]|k?m|mi|min)$|^\([0-9]+[.][0-9]+\)$"
    return bool(matches(table.text(column)[:_SAMPLE], unit).mean() > 0.5)


def _may_measure(name: str) -> bool:
    """In "key presses" or "year count", the word for an id or a time only qualifies another."""
    *before, last = words(name) or [""]
    return bool(before) and "id" not in before and not (is_id(last) or is_time(last))


def _is_whole(table: Table, column: int) -> bool:
    return bool(matches(table.text(column)[:_SAMPLE], r"^(-?[0-9]+(\.0+)?)?$").all())


def _counts_rows(table: Table, column: int, at_least: int) -> bool:
    cells = table.text(column)[:_SAMPLE].to_pylist()
    counting = ([str(start + step) for step in range(len(cells))] for start in (0, 1))
    return len(cells) >= at_least and cells in counting


def _holds_ids(table: Table, column: int, ends: Collection[int]) -> bool:
    unnamed = table.header is not None and not table.header[column]
    if (unnamed and column == 0) or is_id(table.columns[column]):
        return _is_whole(table, column)  # unlike a "Jaccard index"
    return column < min(ends, default=0) and _counts_rows(table, column, 3)


def _holds_times(table: Table, column: int) -> bool:
    name, whole = table.columns[column], _is_whole(table, column)
    if is_distance(name) or not table.is_numeric(column):
        return False
    if is_time(name) and (whole or plain(name) != "time"):
        return True
    long = matches(table.text(column)[:1], "^[0-9]{4}|e").all()
    if not long or (not whole and table.header is not None and "time" not in plain(name)):
        return False
    values = table.numbers(column, allow_missing=True)
    return any(low <= values.min() <= values.max() <= high for low, high in _TIMES)
