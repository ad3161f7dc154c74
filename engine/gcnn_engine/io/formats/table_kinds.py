"""Whether a table is an edge list, an adjacency matrix or points, and the graph of each."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError, Remedy, counted
from gcnn_engine.base.progress import report
from gcnn_engine.io.formats.edge_table import from_edge_table, named_ends
from gcnn_engine.io.formats.node_table import coordinates, describe_nodes, own_name_column
from gcnn_engine.io.formats.vocabulary import (
    TOTALS,
    WEIGHT,
    find,
    find_coordinates,
    find_ends,
    is_distance,
    plain,
)
from gcnn_engine.io.names import as_names, column_names, is_typed_text, whole_numbers
from gcnn_engine.io.options import Options, TableKind
from gcnn_engine.io.questions import Ambiguous, Question
from gcnn_engine.io.raw import RawGraph
from gcnn_engine.io.tables.table import Table

LABELS: dict[TableKind, str] = {
    "edges": "an edge list",
    "matrix": "an adjacency matrix",
    "points": "a table of points",
}
# Source, target, weight and time.
_MAX_EDGE_COLUMNS = 4
_SAMPLE = 5000


def from_table(table: Table, options: Options, has_node_table: bool = False) -> RawGraph:
    """The graph in a table. Where its content allows two readings, the user is asked."""
    ends = named_ends(table, options)
    _refuse_split_names(table)
    if table.header_doubt and not ends:
        raise Ambiguous(table.header_doubt)
    kind, likely = options.kind, False
    if kind is None:
        kind = "edges" if ends else _declared_kind(table)
    if kind is None:
        kinds = _possible_kinds(table, has_node_table)
        if len(kinds) > 1:
            raise Ambiguous(ask_kind(f"{table.name} could be", kinds))
        kind, likely = kinds[0], True
    if kind == "edges":
        ends = ends or find_ends(table.columns) or _likely_ends(table)
        raw = from_edge_table(table, ends, options)
    else:
        raw = _from_matrix(table) if kind == "matrix" else _from_points(table)
    if likely and not table.comments:
        how = f"Read {table.name} as {LABELS[kind]}"
        if kind == "edges" and ends:
            how += f", from {table.describe(ends[0])} to {table.describe(ends[1])}"
        raw.notices.insert(0, how + ".")
    return raw


def ask_kind(opening: str, kinds: list[TableKind]) -> Question:
    text = f"{opening} {' or '.join(LABELS[kind] for kind in kinds)}. Which is it?"
    return Question(text, "kind", {LABELS[kind].capitalize(): kind for kind in kinds})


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
                "than others. If names hold spaces, separate the columns with commas or tabs."
            )


def _declared_kind(table: Table) -> TableKind | None:
    """The kind that the header, or a format's comments, leave in no doubt."""
    if table.header is None:
        remarks = " ".join(table.comments).lower()
        graph_words = ("edge", "graph", "sym ", "bip ", "network")
        return "edges" if any(word in remarks for word in graph_words) else None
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
    square = all(numeric[1:]) and width - (not numeric[0] or _blank_corner(table)) == len(table)
    narrow = width <= _MAX_EDGE_COLUMNS
    headed = {plain(name) for name in table.columns}
    if len(lone := headed & {"source", "target"}) == 1 and "weight" in headed and narrow:
        lacking = ({"source", "target"} - lone).pop()
        raise InputError(f"{table.name} has no {lacking} column: {table.listing()}.")
    ends = _likely_ends(table)
    ids = all(_holds_ids(table, column) for column in ends)
    kinds: list[TableKind] = []
    if ids and (narrow or not square):
        both_text = not any(numeric[column] for column in ends)
        if not square and (has_node_table or _ids_recur(table, ends, narrow, both_text)):
            return ["edges"]
        if narrow or both_text:
            kinds.append("edges")
    if square:
        if not kinds and numeric[0] and not _blank_corner(table):
            values = [table.numbers(column, allow_missing=True) for column in range(width)]
            if looks_like_adjacency(np.column_stack(values)):
                return ["matrix"]
        kinds.append("matrix")
    if sum(numeric) > 1 or (any(numeric) and not kinds):
        kinds.append("points")
    return kinds or ["edges"]


def _blank_corner(table: Table) -> bool:
    return table.header is not None and not table.header[0]


def _likely_ends(table: Table) -> tuple[int, int]:
    """The first two columns that are neither row numbers nor named like a weight."""
    columns = [
        column
        for column, name in enumerate(table.columns)
        if find([name], WEIGHT) is None and not is_distance(name)
    ]
    columns = columns[1:] if _blank_corner(table) and len(columns) > 2 else columns
    if len(columns) < 2:
        raise InputError(f"{table.name} needs a source and a target column: {table.listing()}.")
    first = columns[:6]
    pairs = [(one, other) for one in first for other in first if one < other]
    if table.header is not None:
        # The two ends draw on the same names, whatever other columns stand between them.
        named = [pair for pair in pairs if not any(map(table.is_numeric, pair))]
        pairs = [pair for pair in named if set.intersection(*_samples(table, pair))] or pairs
    return pairs[0]


def _samples(table: Table, ends: tuple[int, int]) -> list[set[str]]:
    return [set(table.text(column)[:_SAMPLE].to_pylist()) for column in ends]


def _holds_ids(table: Table, column: int) -> bool:
    cells = table.text(column)[:_SAMPLE]
    if not table.is_numeric(column) or whole_numbers(cells) is not None:
        return True
    return not pc.any(pc.match_substring_regex(cells, r"[0-9][.,][0-9]|^-[0-9]")).as_py()


def _ids_recur(table: Table, ends: tuple[int, int], narrow: bool, both_text: bool) -> bool:
    """Whether names come up again and again, as nodes do and measurements do not."""
    if both_text:
        return narrow or bool(set.intersection(*_samples(table, ends)))
    measured = all(map(table.is_numeric, ends)) and find(table.columns, ["weight"]) is None
    if not narrow or (table.header is not None and measured):
        return False
    if len(table) > _SAMPLE and table.header is None:
        return True
    sources, targets = _samples(table, ends)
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
    return list(range(n)), table.header and as_names(pa.chunked_array([table.columns]))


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
    raw = RawGraph(n, origins, places, np.concatenate(weights), names=names)
    raw.locate = lambda edge: table.locate(columns[places[edge]], int(origins[edge]))
    raw.notices += table.notices
    return raw


def _from_points(table: Table) -> RawGraph:
    raw = RawGraph(len(table))
    axes, geographic = find_coordinates(table.columns)
    named = own_name_column(table)
    if named is None and (0 not in axes if axes else len(table.columns) > _MAX_EDGE_COLUMNS):
        ids = whole_numbers(table.text(0))
        named = 0 if ids is not None and len(np.unique(ids)) == len(ids) else None
    if named is not None:
        raw.names = column_names(table, named)
    if axes:
        raw.points, raw.geographic_points = coordinates(table, axes, geographic), geographic
    else:
        # "label" and "id" hold numbers too, but those say nothing of where a point lies.
        aside = ("id", "label", "class", "target", "index")
        axes = [
            column
            for column, name in enumerate(table.columns)
            if column != named and plain(name) not in aside and table.is_numeric(column)
        ]
        if not axes:
            raise InputError(f"{table.name} has no column of numbers: {table.listing()}.")
        raw.points = table.matrix(axes)
        raw.notices.append(
            f"Measured distances on {counted(len(axes), 'column')} of numbers"
            + ("." if named is None else f", and named the nodes by {table.describe(named)}.")
        )
    describe_nodes(raw, table, () if named is None else [named])
    return raw
