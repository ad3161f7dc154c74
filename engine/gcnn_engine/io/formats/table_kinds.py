"""Whether a table is an edge list, an adjacency matrix or points, and the graph of each."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError, Remedy, counted
from gcnn_engine.base.progress import report
from gcnn_engine.base.settings import declared
from gcnn_engine.io.formats.edge_table import (
    KONECT,
    SAMPLE,
    blank_corner,
    choose_ends,
    from_edge_table,
    holds_ids,
    likely_ends,
    samples,
)
from gcnn_engine.io.formats.node_table import name_columns
from gcnn_engine.io.formats.points import from_points
from gcnn_engine.io.formats.unread import LOCS
from gcnn_engine.io.formats.vocabulary import (
    TOTALS,
    find,
    find_coordinates,
    find_ends,
    is_time,
    plain,
)
from gcnn_engine.io.names import as_names, column_names, is_typed_text
from gcnn_engine.io.options import Options, TableKind
from gcnn_engine.io.questions import Ambiguous, Assumption, Question
from gcnn_engine.io.raw import RawGraph
from gcnn_engine.io.tables.numbers import matches
from gcnn_engine.io.tables.table import Table

_KINDS = declared(Options)["kind"].options()
# Source, target, weight and time.
_MAX_EDGE_COLUMNS = 4


def from_table(table: Table, options: Options, has_node_table: bool = False) -> RawGraph:
    """The graph in a table. Where its content allows two readings, the user is asked."""
    named = options.source is not None or options.target is not None
    _refuse_split_names(table)
    if table.header_doubt and not named:
        raise Ambiguous(table.header_doubt)
    kind = options.kind or ("edges" if named else _declared_kind(table))
    if assumed := kind is None:
        _refuse_locs(table)
        kind, *others = kinds = _possible_kinds(table, has_node_table)
        if others:
            raise Ambiguous(ask_kind(f"{table.name} could be", kinds))
        if misfit := _misfit(table, kind):
            text = f"{misfit} Is it {_label(kind)} all the same?"
            raise Ambiguous(Question(text, "kind", {_KINDS[kind]: kind}))
    how = f"Read {table.name} as {_label(kind or '')}"
    if kind == "edges":
        ends = choose_ends(table, options)
        how += f", from {table.describe(ends[0])} to {table.describe(ends[1])}"
        raw = from_edge_table(table, ends, options)
    elif kind in ("matrix", "points"):
        raw = _from_matrix(table) if kind == "matrix" else from_points(table, options)
    else:
        raise InputError(f"Only a text file can be read as {_label(kind or '')}.")
    if assumed:
        raw.notices.insert(0, Assumption(how + "."))
    return raw


def ask_kind(opening: str, kinds: list[TableKind]) -> Question:
    text = f"{opening} {' or '.join(map(_label, kinds))}. Which is it?"
    return Question(text, "kind", {_KINDS[kind]: kind for kind in kinds})


def _label(kind: str) -> str:
    return _KINDS[kind].replace("A", "a", 1)


def looks_like_adjacency(matrix: Floats) -> bool:
    """Whether a square array has a pattern that measurements would not have by chance."""
    return not matrix.diagonal().any() or np.allclose(matrix, matrix.T, equal_nan=True)


def _refuse_split_names(table: Table) -> None:
    """Where spaces separate the cells, extra words in some rows mean prose, or names cut in two."""
    last = len(table.columns) - 1
    if table.separator == " " and last > 1 and not table.is_numeric(last):
        longer = np.asarray(pc.not_equal(table.text(last), ""))
        if not longer.all() and not find_ends(table.columns):
            raise InputError(
                f"{table.name} is not a table: row {table.rows[longer.argmax()]} has more words "
                "than others. If names hold spaces, separate the columns with commas or tabs.",
                Remedy("read each row as a node and its neighbours", "kind", "adjlist"),
            )


def _refuse_locs(table: Table) -> None:
    """EEGLAB's electrodes under another suffix: number, angle, radius and label."""
    polar = {"theta", "radius"} <= set(map(plain, table.columns))
    if len(table.columns) == 4 and [*map(table.is_numeric, range(4))] == [True, True, True, False]:
        numbers, angles, radii = (table.numbers(at, allow_missing=True) for at in range(3))
        fit = 90 < np.ptp(angles) <= 360 and 0 <= radii.min() <= radii.max() <= 1
        polar |= bool(table.header is None and fit and (np.diff(numbers) == 1).all())
    if polar:
        raise InputError(f"{table.name} is {LOCS}.")


def _misfit(table: Table, kind: TableKind) -> str | None:
    """What speaks against the one ``kind`` that the table could be, if anything."""
    if kind == "points":
        dates = matches(table.text(0), r"^[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{2}").all()
        stations = table.header and all(map(str.isdigit, table.header))
        series = dates or stations or (table.header and is_time(table.header[0]))
        return f"{table.name} seems to hold readings over time, not a graph." if series else None
    if kind != "edges":
        return None
    ends = likely_ends(table)[0]
    names, others = samples(table, ends)
    keyed = ends[0] in name_columns(table) and len(names) == min(len(table), SAMPLE)
    if keyed and (ends[1] in name_columns(table) or not names & others):
        return f"{table.name} has one row for each name, like a table of nodes."
    if not names & others and (lacking := _lacking_end(table)):
        return lacking
    for column in filter(table.is_numeric, ends):
        if (odd := ~np.asarray(pc.ascii_is_decimal(table.text(column)))).any() and odd.mean() < 0.5:
            row = int(odd.argmax())
            cell = table.text(column)[row].as_py()[:60]
            return f"In {table.locate(column, row)} holds {cell!r} among node numbers."
    return None


def _lacking_end(table: Table) -> str | None:
    """What to say if the header has a source but no target, or the reverse."""
    lone = {"source", "target"} - set(map(plain, table.columns))
    return f"{table.name} has no {min(lone)} column: {table.listing()}." if len(lone) == 1 else None


def _declared_kind(table: Table) -> TableKind | None:
    """The kind that the header, or a format's comments, leave in no doubt."""
    if table.header is None:
        if KONECT.match("".join(table.comments[:1])):
            return "edges"
        # A matrix may be saved under such a comment too.
        said = re.search("edge|graph|network", " ".join(table.comments).lower())
        width = len(table.columns)
        fits = 1 < width <= _MAX_EDGE_COLUMNS and (width == 2 or width != len(table))
        return "edges" if said and fits and holds_ids(table, 0) and holds_ids(table, 1) else None
    # The nodes of a matrix may be called u and v, and those of an edge list source and target.
    ends = find_ends(table.columns)
    if _label_column(table) is not None and (not ends or all(map(table.is_numeric, ends))):
        return "matrix"
    if ends:
        return "edges"
    return "points" if find_coordinates(table.columns)[0] else None


def _label_column(table: Table) -> int | None:
    """The column, first or last, in which most cells also head a column: a matrix's row names."""
    if table.header is None or len(table.columns) <= len(table) / 2:
        return None
    for column in (0, len(table.columns) - 1):
        heads = {name.casefold() for at, name in enumerate(table.header) if at != column}
        labels = {label.casefold() for label in table.text(column).to_pylist()}
        if 2 * len(heads & labels) > len(table):
            return column
    return None


def _possible_kinds(table: Table, has_node_table: bool) -> list[TableKind]:
    width = len(table.columns)
    if width < 2:
        cause = f"{table.name} has one column, but an edge list, a matrix or points need more."
        raise InputError(cause, Remedy("split it at another character", "separator", ":"))
    numeric = [table.is_numeric(column) for column in range(width)]
    square = all(numeric[1:]) and width - (not numeric[0] or blank_corner(table)) == len(table)
    narrow = width <= _MAX_EDGE_COLUMNS
    if narrow and "weight" in map(plain, table.columns) and (lacking := _lacking_end(table)):
        raise InputError(lacking)
    ends, *others = likely_ends(table)
    ids = all(holds_ids(table, column) for column in ends)
    kinds: list[TableKind] = []
    if ids and (narrow or not square):
        both_text = not any(numeric[column] for column in ends)
        if not square and (has_node_table or _ids_recur(table, ends, narrow, both_text)):
            return ["edges"]
        if narrow or both_text or others or _ids_recur(table, ends, True, both_text):
            kinds.append("edges")
    elif narrow and not square and _ids_recur(table, ends, narrow, False):
        kinds.append("edges")  # ids such as 5,001 look like decimals
    if square:
        if not kinds and numeric[0] and not blank_corner(table):
            values = [table.numbers(column, allow_missing=True) for column in range(width)]
            if looks_like_adjacency(np.column_stack(values)):
                return ["matrix"]
        kinds.append("matrix")
    elif not narrow and len(table) <= width + 1 and _has_diagonal(table):
        kinds.append("matrix")  # with numbers for its rows, or cut short
    if sum(numeric) > 1 or (any(numeric) and not kinds):
        kinds.append("points")
    return kinds or ["edges"]


def _has_diagonal(table: Table) -> bool:
    """Whether the first rows have one value all along a diagonal, as an adjacency matrix has."""
    rows = range(min(len(table), len(table.columns) - 1, 20))
    diagonals = ({table.cells[row + shift][row].as_py() for row in rows} for shift in (0, 1))
    return len(rows) > 3 and any(len(values) == 1 for values in diagonals)


def _ids_recur(table: Table, ends: tuple[int, int], narrow: bool, both_text: bool) -> bool:
    """Whether names come up again and again, as nodes do and measurements do not."""
    if both_text:
        return narrow or bool(set.intersection(*samples(table, ends)))
    measured = all(map(table.is_numeric, ends)) and find(table.columns, ["weight"]) is None
    if not narrow or (table.header is not None and measured):
        return False
    if len(table) > SAMPLE and table.header is None and holds_ids(table, ends[0]):
        return True
    sources, targets = samples(table, ends)
    return bool(sources & targets) and len(sources | targets) <= 1.5 * len(table)


def _matrix_columns(table: Table) -> tuple[list[int], pd.Index | None]:
    """For each row of a matrix, the column of the same node; and the nodes' names."""
    n, width = len(table), len(table.columns)
    labels = _label_column(table)
    if labels is not None and table.header is not None:
        heads = [(name, at) for at, name in enumerate(table.header) if at != labels]
        place = {name.casefold(): at for name, at in heads} | dict(heads)
        rows = table.text(labels).to_pylist()
        columns = pd.Index([place.get(row, place.get(row.casefold(), -1)) for row in rows])
        if (stray := (columns < 0) | columns.duplicated()).any():
            table.refuse(labels, stray, "the name of a column, not yet used,")
        spare = sorted({at for _, at in heads} - set(columns))
        for column in spare:
            if table.is_numeric(column) and plain(table.columns[column]) not in TOTALS:
                raise InputError(
                    f"The matrix in {table.name} has no row for {table.describe(column)}."
                )
        if spare:
            table.notices.append(f"Skipped {counted(len(spare), 'column')} beside the matrix.")
        return columns.tolist(), as_names(table.text(labels), is_typed_text(table, labels))
    if width == n + 1:
        return list(range(1, width)), column_names(table, 0)
    if width != n:
        raise InputError(
            f"An adjacency matrix must be square, but {table.name} has {counted(n, 'row')} "
            f"and {counted(width, 'column')}."
        )
    if table.header is None and _lacks_diagonal(table):
        raise InputError(
            f"{table.name} holds half a matrix, which seems to lack its diagonal. Write 0 there."
        )
    return list(range(n)), table.header and as_names(pa.chunked_array([table.columns]))


def _lacks_diagonal(table: Table) -> bool:
    """Half a matrix with a blank diagonal loses a blank row and column, and is square again."""
    corner = np.array([table.text(at)[:20].to_pylist() for at in range(min(len(table), 20))])
    half = not all(side(corner != "", k).any() for side, k in ((np.triu, 1), (np.tril, -1)))
    return half and len(set(corner.diagonal())) > 1


def _from_matrix(table: Table) -> RawGraph:
    n = len(table)
    columns, names = _matrix_columns(table)
    sources, weights = [], []
    for node, column in enumerate(columns):
        report("Reading the matrix", node / n)
        values = table.numbers(column, allow_missing=True)
        if (gaps := np.isnan(values)).any():
            # People leave a cell blank for no edge, and strike out the diagonal.
            blank = np.asarray(pc.equal(table.text(column), "")) | (np.arange(n) == node)
            values = np.where(gaps & blank, 0, values)
        sources.append(np.flatnonzero(values))
        weights.append(values[sources[-1]])
    origins = np.concatenate(sources)
    places = np.repeat(np.arange(n), [len(part) for part in sources])
    raw = RawGraph(n, origins, places, np.concatenate(weights), names=names, dense=True)
    raw.locate = lambda edge: table.locate(columns[places[edge]], int(origins[edge]))
    raw.notices += table.notices
    return raw
