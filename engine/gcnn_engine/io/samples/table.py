"""Samples from a table: which columns are nodes, the target, the split, or none of those."""

from collections.abc import Collection
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from gcnn_engine.base.errors import InputError, Remedy
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io.files import File
from gcnn_engine.io.formats.vocabulary import find, find_ends, plain
from gcnn_engine.io.names import find_loosely
from gcnn_engine.io.questions import Ambiguous, Question
from gcnn_engine.io.samples import roles
from gcnn_engine.io.samples.frames import Samples, node_columns
from gcnn_engine.io.samples.given import given_splits
from gcnn_engine.io.samples.ids import has_id_name, is_id, is_numeric, is_sorted
from gcnn_engine.io.samples.layout import transposed, unpacked
from gcnn_engine.io.samples.matching import (
    MANY_GRAPHS,
    find_nodes,
    named_like,
    only_count,
    with_readings,
)
from gcnn_engine.io.samples.subjects import has_subject_name
from gcnn_engine.io.samples.times import as_dates, has_time_name
from gcnn_engine.io.tables.numbers import matches
from gcnn_engine.io.tables.read import read_table
from gcnn_engine.io.tables.table import Table

TARGETS = ("target", "targets", "label", "labels", "class", "outcome", "y")
GRAPH_IDS = ("graph", "graphid", "graphindex", "graphindicator", "batch", "ptr", "sampleid")
_MOST_ANSWERS = 8


def samples_table(
    file: File, graph: Graph | None, targets: list[str], header: bool | None = None, **form: Any
) -> Table:
    """Nodes are often numbered, and only the task can tell such a header from a row of data."""
    table = read_table(file, header=header, **form)
    if header is None and (table.header is None or table.header_doubt):
        top = table.header or [table.text(at)[0].as_py() for at in range(len(table.columns))]
        named = find(top, [*map(plain, targets), *TARGETS[:-1]]) is not None
        if named or (graph is not None and _are_nodes(graph, top, doubted=bool(table.header))):
            return table if table.header else read_table(file, header=True, **form)
        if table.header_doubt:
            raise Ambiguous(table.header_doubt)
    return table


def _are_nodes(graph: Graph, top: list[str], doubted: bool) -> bool:
    """Whether a row names every node or, if it already looks like a header, mostly nodes."""
    count = int((find_nodes(named_like(graph, top)[0] if doubted else graph, top) >= 0).sum())
    return count == graph.n_nodes or (doubted and 2 * count > len(top))


def upright(table: Table, graph: Graph | None, targets: list[str], transpose: bool | None) -> Table:
    """The table with a row for each sample and a number in each cell. If ``transpose`` is None,
    it is turned round when its first column names the graph's nodes or a target."""
    if transpose is None and not table.is_numeric(0) and len(table.columns) > 2:
        firsts, heads = table.text(0).to_pylist(), table.columns
        wanted = [*map(plain, targets)] or TARGETS[:-1]
        if len(set(firsts)) == len(firsts):
            transpose = find(heads, wanted) is None and find(firsts, wanted) is not None
            if graph is not None and (find_nodes(graph, heads) < 0).all():
                found = int((find_nodes(graph, firsts) >= 0).sum())
                transpose = transpose or 2 * found > min(graph.n_nodes, len(firsts))
                if transpose and len(heads) <= 10:
                    raise InputError(
                        f"The rows of {table.name} are nodes, and it has too few columns to be "
                        "samples. To predict for the nodes, give it as the graph's node table.",
                        Remedy("do that", "task", "nodes"),
                    )
    return transposed(table) if transpose else unpacked(table)


def from_table(
    table: Table,
    graph: Graph | None,
    targets: list[str],
    chosen: roles.Choices,
    numeric: bool | None,
    about: Collection[str] = (),
) -> Samples:
    """The columns named in ``about`` are known to be no nodes. See `read_samples`."""
    if find_ends(table.columns) and len(table.columns) < 8:
        if find(table.columns, GRAPH_IDS) is not None:
            raise InputError(f"{table.name} lists the edges of many graphs. {MANY_GRAPHS}")
        if graph is None and len(table.columns) < 4:
            raise InputError(f"{table.name} is a list of edges. Samples need a row each.")
    frame = _frame(table)
    answers = [table.position(name) for name in targets] or [
        _target_of(table, frame, graph, chosen)
    ]
    rest = [at for at in range(len(table.columns)) if at not in answers]
    y = pd.DataFrame(
        {table.columns[at]: _target_values(table, at, numeric, chosen.legacy) for at in answers}
    )
    # pandas and R save their index as a first column with no name.
    index = [0] if table.header and not table.header[0] and 0 in rest else []
    index += [place for place, at in enumerate(rest) if table.columns[at] in about]
    may_be_nodes = all(is_numeric(y[name]) and plain(name) not in TARGETS for name in y)
    places = [int(np.searchsorted(rest, at)) for at in answers] if may_be_nodes else []
    inputs, numbering = frame.iloc[:, rest], pd.Index(table.rows, name="row")
    columns, graph, found = node_columns(
        inputs, y, graph, chosen, numbering, index, places, headed=table.header is not None
    )
    if not columns:
        raise InputError(f"{table.name} has no columns of numbers besides the target.")
    read = inputs.iloc[:, columns]
    if not all(kind.kind in "biuf" for kind in read.dtypes) or not np.isfinite(read).all(axis=None):
        read = table.matrix(rest[at] for at in columns)  # names a cell that is no number
    if found.ids.name in table.columns:
        found.ids = _as_typed(table, table.columns.index(str(found.ids.name)), found.ids)
    said = f"The target is {', '.join(map(table.describe, answers))}."
    names = None if graph else inputs.columns[columns].tolist()
    notices = [*table.notices, said, *found.notices]
    return Samples(table.name, np.asarray(read, np.float64), y, graph, names, found, notices)


def row_ids(table: Table, taken: list[int]) -> pd.Index:
    """The rows' ids, from a column whose position is not ``taken``, or else their numbers."""
    spare = [at for at in range(len(table.columns)) if at not in taken]
    columns = [_column(table, at) for at in spare]
    frame = pd.DataFrame({each.name: each for each in columns if as_dates(each) is None})
    numbering = pd.Index(table.rows, name="row")
    if (ids := roles.row_ids(frame, numbering)) is numbering:
        return ids
    return _as_typed(table, table.columns.index(str(ids.name)), ids)


def _as_typed(table: Table, column: int, ids: pd.Index) -> pd.Index:
    """Ids keep their leading zeros, and all their digits."""
    cells = table.text(column)
    if matches(cells, "^0[0-9]+$|^[0-9]{16,}$").any():
        return pd.Index(cells.to_pandas(), name=ids.name)
    return ids


def _frame(table: Table) -> pd.DataFrame:
    return pd.DataFrame({name: _column(table, at) for at, name in enumerate(table.columns)})


def _column(table: Table, at: int) -> pd.Series:
    """Numbers or text. A bad cell is a gap for now, since its column may not be needed."""
    name = table.columns[at]
    if not table.is_numeric(at):
        return table.text(at).to_pandas().rename(name).replace("", None)
    with suppress(InputError):
        return pd.Series(table.numbers(at, allow_missing=True), name=name)
    texts = table.text(at).to_pandas().rename(name)
    if has_id_name(name) or has_subject_name(name):  # such as 17a among 16 and 18
        return texts
    return pd.to_numeric(texts.str.replace(",", "."), errors="coerce").astype(np.float64)


def _target_values(table: Table, column: int, numeric: bool | None, legacy: bool) -> Any:
    """With a gap where a row has no target."""
    if numeric is False or not (numeric or table.is_numeric(column)):
        return table.values(column)
    values = table.numbers(column, allow_missing=True)
    if numeric or legacy:
        return values
    typed = table.values(column).mask(np.isnan(values))
    return typed if typed.nunique() > pd.Series(values).nunique() else values  # 1.1 and 1.10


def _describes_rows(table: Table, column: pd.Series) -> bool:
    """Whether a column holds ids or times, which nobody predicts."""
    if as_dates(column) is not None or (table.header and column.name == "column 1"):
        return True
    if not is_numeric(column):
        return has_id_name(column.name)
    return is_id(column) or (has_time_name(column.name) and is_sorted(column.to_numpy()))


def _target_of(
    table: Table, frame: pd.DataFrame, graph: Graph | None, chosen: roles.Choices
) -> int:
    told = [*chosen.ignore, *chosen.include, *(chosen.features or ()), chosen.group]
    taken = set(find_loosely(pd.Index([*dict.fromkeys(told)], object), table.columns))
    taken |= set(given_splits(frame, set(range(frame.shape[1])) - taken)[1])
    spare = columns = [at for at in range(len(table.columns)) if at not in taken]
    heads, by_name = [table.columns[at] for at in columns], False
    if graph is not None and table.header:
        graph = named_like(graph, heads)[0]
        nodes = find_nodes(graph, heads)
        spare = np.delete(columns, nodes[nodes >= 0]).tolist()
        by_name = bool((nodes >= 0).any()) or not only_count(list(graph.names))
    named = [at for at in spare if plain(table.columns[at]) in TARGETS]
    if find(table.columns, ["x"]) is not None:  # then y is a coordinate
        named = [at for at in named if plain(table.columns[at]) != "y"]
    if len(named) == 1:
        return named[0]
    spare = [at for at in spare if not _describes_rows(table, frame.iloc[:, at])]
    text = [at for at in spare if not table.is_numeric(at)]
    groups = [at for at in text if 1 < frame.iloc[:, at].nunique() <= len(table) / 2]
    spare = [at for at in spare if at in groups or at not in text]
    spare = [at for at in spare if not has_subject_name(table.columns[at])] or spare
    groups = [at for at in groups if at in spare]
    # A lone column of text is the class. A lone spare column of any kind is the target.
    for candidates in (spare, [] if by_name else groups):
        if len(candidates) == 1 and not named:
            return candidates[0]
    if graph is not None and by_name and not named and sum(map(table.is_numeric, spare)) > 2:
        with_readings(graph, heads)  # refuses misspelt nodes
    if not spare:
        lack = f"{table.name} has no column left to predict. Add one named target"
        readings = (at for at in columns if table.is_numeric(at))
        some = (
            table.columns[at] for at in readings if not _describes_rows(table, frame.iloc[:, at])
        )
        if offered := {name: name for name in islice(some, 3)}:
            lack += ", or name any node as the target, to predict it from the others."
            raise Ambiguous(Question(lack, "target", offered))
        raise InputError(f"{lack}.")
    likely = named or list(dict.fromkeys([*groups, spare[-1], spare[0], *spare[-3:-1]]))
    answers = {table.columns[at]: table.columns[at] for at in likely[:_MOST_ANSWERS]}
    question, others = f"Which column of {table.name} is to be predicted?", []
    if (
        not table.is_numeric(0)
        and frame.iloc[:, 0].is_unique
        and as_dates(frame.iloc[:, 0]) is None
    ):
        question += " If its rows are the nodes, the table is the other way round."
        others.append(Remedy("Its rows are the nodes", "transpose", True))
    raise Ambiguous(Question(question, "target", answers, *others))
