"""Tables with one row an edge: which columns are its ends, its weight and its direction."""

import re
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.base.limits import check_size
from gcnn_engine.io.formats.vocabulary import WEIGHT, find, find_ends, is_distance
from gcnn_engine.io.formats.weights import add_weights
from gcnn_engine.io.names import number_ends, whole_numbers
from gcnn_engine.io.options import Options
from gcnn_engine.io.questions import Ambiguous, Question
from gcnn_engine.io.raw import RawGraph
from gcnn_engine.io.tables.table import Table

KONECT = re.compile(r"%\s*(sym|asym|bip)\b\s*(\w*)")
#: The rows by which a column is judged.
SAMPLE = 5000


def from_edge_table(table: Table, ends: tuple[int, int], options: Options) -> RawGraph:
    check_size(0, len(table) // 2)
    sources, targets, names = number_ends(table, *ends)
    raw = RawGraph(len(names), sources, targets, names=names, declares_nodes=False)
    konect = KONECT.match("".join(table.comments[:1]))
    if konect and options.weight is None and len(table.columns) > 2:
        options = replace(options, weight=table.columns[2])  # the fourth is a time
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


def _apply_comments(raw: RawGraph, comments: list[str]) -> None:
    """Follow what the opening comments of a SNAP or KONECT file say about the graph."""
    if not comments:
        return
    raw.undirected = any(re.match(r"#\s*undirected", line.lower()) for line in comments)
    konect, names = KONECT.match(comments[0]), raw.names
    if not konect or names is None:
        return
    raw.undirected = konect[1] != "asym"
    if raw.weights is None and konect[2].startswith(("positive", "multi")):
        raw.weights = np.ones(len(raw.sources))  # the repeats of a multigraph are its weights
    if konect[1] == "sym":
        raw.sort_ends()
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


def choose_ends(table: Table, options: Options) -> tuple[int, int]:
    """The source and target columns: as the user or the header names them, else by content."""
    source, target = (name and table.position(name) for name in (options.source, options.target))
    if isinstance(source, int) and isinstance(target, int):
        return source, target
    if source is target is None and (named := find_ends(table.columns)):
        return named
    pairs = likely_ends(table, source, target)
    if len(pairs) > 1:
        end = int(pairs[0][0] == pairs[1][0])
        option, names = ("source", "target")[end], [table.columns[pair[end]] for pair in pairs]
        text = f"Which column of {table.name} holds the {option} of each edge?"
        raise Ambiguous(Question(text, option, {name: name for name in names}))
    return pairs[0]


def likely_ends(table: Table, source: Any = None, target: Any = None) -> list[tuple[int, int]]:
    """The first two columns that could be ends, and two others if those share far more names."""
    columns = [
        at
        for at, name in enumerate(table.columns[:8])
        if find([name], WEIGHT) is None and not (is_distance(name) and table.is_numeric(at))
    ]
    columns = columns[1:] if blank_corner(table) and len(columns) > 2 else columns
    pairs = list(combinations(columns[:6], 2))
    if source is not None or target is not None:
        others = [at for at in columns if at not in (source, target)]
        others.sort(key=lambda at: source is not None and at < source)
        pairs = [(source, at) if target is None else (at, target) for at in others]
    if not pairs:
        raise InputError(f"{table.name} needs a source and a target column: {table.listing()}.")

    def shared(pair: tuple[int, int]) -> float:
        if not all(holds_ids(table, at) for at in pair):
            return 0
        ones, others = samples(table, pair)
        # Where no names are shared, a column of few words holds relations rather than nodes.
        variety = 0 if any(map(table.is_numeric, pair)) else min(len(ones), len(others))
        return len(ones & others) + variety / (2 * SAMPLE)

    scores = {pair: shared(pair) for pair in pairs} if pairs[1:] else {pairs[0]: 0}
    first, best = pairs[0], max(scores, key=scores.__getitem__)
    if scores[best] <= 2 * scores[first]:
        return [first]
    numbered = table.header is None and all(map(table.is_numeric, first))
    if scores[first] < 1 <= scores[best] and not numbered and not any(map(table.is_numeric, best)):
        return [best]
    return [first, best]


def blank_corner(table: Table) -> bool:
    return table.header is not None and not table.header[0]


def samples(table: Table, columns: tuple[int, int]) -> list[set[str]]:
    return [set(pc.unique(table.text(at)[:SAMPLE]).to_pylist()) for at in columns]


def holds_ids(table: Table, column: int) -> bool:
    cells = table.text(column)[:SAMPLE]
    if not table.is_numeric(column) or whole_numbers(cells) is not None:
        return True
    return not pc.any(pc.match_substring_regex(cells, r"[0-9][.,][0-9]|^-[0-9]")).as_py()
