"""Tables with one row an edge: which columns are its ends, its weight and its direction."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.base.limits import check_size
from gcnn_engine.io.formats.vocabulary import WEIGHT, find, is_distance, plain
from gcnn_engine.io.names import number_ends
from gcnn_engine.io.options import Options
from gcnn_engine.io.questions import Question
from gcnn_engine.io.raw import RawGraph
from gcnn_engine.io.tables.table import Table

_KONECT = re.compile(r"%\s*(sym|asym|bip)\b")
_UNIX_TIMES = (5e8, 4e9)
_MAX_OFFERED = 4


def from_edge_table(table: Table, ends: tuple[int, int], options: Options) -> RawGraph:
    check_size(0, len(table) // 2)
    sources, targets, names = number_ends(table, *ends)
    raw = RawGraph(len(names), sources, targets, names=names, declares_nodes=False)
    add_weights(raw, table, options, ends)
    _apply_comments(raw, table.comments)
    if (column := find(table.columns, ("type", "direction", "edgetype"))) is not None:
        kinds = pc.utf8_lower(table.text(column))
        raw.make_undirected(np.asarray(pc.equal(kinds, "undirected")) | raw.undirected)
    raw.notices[:0] = table.notices
    if names.dtype.kind != "i" and (twins := names.str.lower().duplicated()).any():
        raw.notices.append(
            f"Kept apart {counted(int(twins.sum()), 'name')} that others equal but for letter "
            f"case, such as {names[twins][0]!r}."
        )
    return raw


def add_weights(
    raw: RawGraph,
    table: Table,
    options: Options,
    ends: Collection[int] = (),
    optional: bool = False,
) -> None:
    """Take the weights from the table's right column. With ``optional``, a missing weight is 1."""
    if options.weight is False:
        return
    others = [column for column in range(len(table.columns)) if column not in ends]
    if options.weight is not None:
        column: int | None = table.position(options.weight)
    else:
        column = _weight_column(raw, table, others, options)
    if column is None:
        return
    name = table.describe(column)
    if options.distances is None and is_distance(table.columns[column]):
        # A long road would otherwise count as a strong tie: the opposite of what was meant.
        text = (
            f"The name of {name} suggests distances, whereas a weight says how close two nodes "
            "are, so it is not used yet."
        )
        answers = {"Convert distances to similarities": True, "Use them as they are": False}
        raw.questions.append(Question(text, "distances", answers))
        return
    weights = table.numbers(column, allow_missing=True)
    if optional and not options.distances:
        weights = np.where(np.asarray(pc.equal(table.text(column), "")), 1.0, weights)
    raw.weights = weights
    if not optional:
        raw.locate = lambda edge: table.locate(column, edge)
    if options.weight is None and not plain(table.columns[column]).startswith("weight"):
        raw.notices.append(f"Took the weights from {name}.")


def _weight_column(raw: RawGraph, table: Table, others: list[int], options: Options) -> int | None:
    names = [table.columns[column] for column in others]
    numeric = [column for column in others if table.is_numeric(column)]
    lengths = [column for column in numeric if is_distance(table.columns[column])]
    if options.distances and lengths:
        return lengths[0]
    if (at := find(names, WEIGHT)) is not None:
        return others[at] if "weight" in plain(names[at]) or others[at] in numeric else None
    if lengths:
        return lengths[0]
    if table.header is None and numeric and numeric[0] == others[0]:
        first = table.numbers(numeric[0], allow_missing=True)[:100]
        if not ((first > _UNIX_TIMES[0]) & (first < _UNIX_TIMES[1])).all():
            return numeric[0]
    unnamed = [at for at in numeric if table.header is not None and not table.header[at]]
    offered = [at for at in numeric if at not in unnamed and plain(table.columns[at]) != "id"]
    if answers := {f"Weigh by {table.columns[at]}": table.columns[at] for at in offered}:
        text = "The edges are unweighted, as no column is named like a weight."
        raw.questions.append(Question(text, "weight", dict(list(answers.items())[:_MAX_OFFERED])))
    return None


def _apply_comments(raw: RawGraph, comments: list[str]) -> None:
    """Follow what the opening comments of a SNAP or KONECT file say about the graph."""
    if not comments:
        return
    raw.undirected = any(re.match(r"#\s*undirected", line.lower()) for line in comments)
    konect, names = _KONECT.match(comments[0]), raw.names
    if not konect or names is None:
        return
    raw.undirected = konect[1] != "asym"
    if konect[1] == "bip":
        # Each side numbers its nodes from 1, so the same number means two nodes.
        raw.sources, left = pd.factorize(raw.sources, sort=True)
        targets, right = pd.factorize(raw.targets, sort=True)
        raw.targets = targets + len(left)
        raw.names = ("left " + names[left].astype(str)).append("right " + names[right].astype(str))
        raw.n_nodes = len(raw.names)
        raw.notices.append('The graph is bipartite: its nodes are named "left 1", "right 1", …')
        return
    size = re.fullmatch(r"%\s*\d+\s+(\d+)\s+\d+", "".join(comments[1:2]))
    if size and names.dtype.kind == "i" and names.min() >= 1 and names.max() <= int(size[1]):
        raw.n_nodes = int(size[1])
        check_size(raw.n_nodes)
        ids = names.to_numpy() - 1
        raw.sources, raw.targets = ids[raw.sources], ids[raw.targets]
        raw.names = pd.RangeIndex(1, raw.n_nodes + 1)


def named_ends(table: Table, options: Options) -> tuple[int, int] | None:
    """The columns that the user named as source and target, if any."""
    if options.source is None and options.target is None:
        return None
    if options.source is None or options.target is None:
        raise InputError("Name both the source and the target column, or neither.")
    return table.position(options.source), table.position(options.target)
