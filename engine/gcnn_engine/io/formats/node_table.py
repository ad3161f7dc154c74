"""The nodes' coordinates and attributes, and the node table that brings them."""

from collections.abc import Collection
from contextlib import suppress

import numpy as np
import pandas as pd

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.io.formats.edge_table import blank_corner
from gcnn_engine.io.formats.vocabulary import NAME, find_coordinates, is_id, plain
from gcnn_engine.io.names import as_names, column_names, find_loosely
from gcnn_engine.io.questions import Assumption
from gcnn_engine.io.raw import RawGraph
from gcnn_engine.io.tables.table import Table

_MAX_CANDIDATES = 20


def coordinates(table: Table, gaps: bool = False) -> tuple[list[int], Floats, bool]:
    """The coordinate columns, a row of their values a node, and whether those are degrees.

    With ``gaps``, a missing or impossible value is NaN. A third axis that never varies is left out.
    """
    columns, geographic = find_coordinates(table.columns)
    axes = [table.numbers(column, allow_missing=gaps, angles=geographic) for column in columns]
    if geographic and (np.abs(axes) > 360).any(axis=0).mean() > 0.5:
        geographic = False
        headings = " and ".join(repr(table.columns[column]) for column in columns)
        table.notices.append(Assumption(f"Took {headings} as x and y: they are not degrees."))
    for at, limit in enumerate((360, 90) if geographic else ()):
        if (beyond := np.abs(axes[at]) > limit).any() and not gaps:
            table.refuse(columns[at], beyond, f"an angle from −{limit} to {limit} degrees")
        axes[at] = np.where(beyond, np.nan, axes[at])
    flat = len(axes) == 3 and (axes[2] == axes[2][0]).all()
    return columns, np.transpose(axes[:2] if flat else axes).copy(), geographic


def describe_nodes(
    raw: RawGraph, table: Table, skip: Collection[int] = (), rows: Ints | None = None
) -> None:
    """Give the raw graph the table's coordinates and, as attributes, its other columns.

    ``rows`` holds each node's row in the table, or −1; by default the two are in the same order.
    """
    columns, places, geographic = coordinates(table, gaps=True)
    if columns:
        if rows is not None:
            places = np.where(rows[:, None] < 0, np.nan, places[rows])
        if len(lacking := np.flatnonzero(~np.isfinite(places).all(axis=1))):
            first = (lacking if raw.names is None else raw.names[lacking])[:1].tolist()[0]
            raw.notices.append(
                "Kept the coordinates as attributes only: they are missing or impossible for "
                f"{counted(len(lacking), 'node')}, such as {first!r}."
            )
            columns = []
        else:
            raw.positions, raw.geographic = places, geographic
    added = table.frame(at for at in range(len(table.columns)) if at not in (*skip, *columns))
    if rows is not None:
        added = added.reindex(rows).reset_index(drop=True)
    kept = raw.attributes.drop(columns=added.columns, errors="ignore")
    raw.attributes = pd.concat([kept, added], axis=1) if len(kept.columns) else added
    raw.notices += dict.fromkeys(table.notices)
    table.notices = []


def join_node_table(raw: RawGraph, table: Table) -> None:
    """Match the table's rows to the nodes. An edge list takes the table's node order."""
    own = pd.RangeIndex(raw.n_nodes) if raw.names is None else raw.names
    column, places = _id_column(table, own)
    numbered = raw.declares_nodes and isinstance(own, pd.RangeIndex)
    unmatched = (places < 0).all()
    # An edge list's numbers can stand for rows, unless the table numbers its nodes otherwise.
    indexed = (
        unmatched and _is_range(own) and not any(map(table.is_numeric, name_columns(table)[:1]))
    )
    if len(table) == len(own) and ((places < 0).any() if numbered else indexed):
        _join_in_order(raw, table)
        return
    if unmatched:
        raise InputError(
            f"No column of {table.name} holds the graph's node names, such as "
            f"{own[:1].tolist()[0]!r}: {table.listing()}."
        )
    ids = _match_spellings(raw, table.name, column_names(table, column), own, places)
    if len(absent := own[places < 0]):
        raw.notices.append(
            f"{table.name} has no row for {counted(len(absent), 'node')}, "
            f"such as {absent[:1].tolist()[0]!r}."
        )
    rows: Ints | None = places
    if not raw.declares_nodes:
        if ids.dtype != own.dtype and len(absent):
            ids, absent = ids.astype(str), absent.astype(str)
        rows = np.concatenate([np.arange(len(ids)), places[places < 0]]) if len(absent) else None
        places[places < 0] = len(ids) + np.arange(len(absent))
        places = places.astype(np.int32)
        raw.sources, raw.targets = places[raw.sources], places[raw.targets]
        raw.names = ids.append(absent) if len(absent) else ids
        raw.n_nodes = len(raw.names)
    elif extra := len(table) - int((places >= 0).sum()):
        raw.notices.append(f"Skipped {counted(extra, 'row')} of {table.name}: no such node.")
    describe_nodes(raw, table, [column], rows)


def _match_spellings(
    raw: RawGraph, source: str, ids: pd.Index, own: pd.Index, places: Ints
) -> pd.Index:
    """Give nodes without a row the spare rows that spell their names otherwise, in ``places``.

    Returns the table's ``ids`` in the graph's spelling.
    """
    lacking = np.flatnonzero(places < 0)
    if not len(lacking) or "i" in (ids.dtype.kind, own.dtype.kind):
        return ids
    spare = np.setdiff1d(np.arange(len(ids)), places)
    found = find_loosely(own[lacking], ids[spare])
    nodes, rows = lacking[found >= 0], spare[found[found >= 0]]
    if not len(nodes):
        return ids
    notice = (
        f"Matched {counted(len(nodes), 'node')} to rows of {source} whose names differ in letter "
        f"case, hyphens or spaces, such as {own[nodes[0]]!r} to {ids[rows[0]]!r}."
    )
    raw.notices.append(Assumption(notice))
    places[nodes], spelt = rows, ids.to_numpy(object, copy=True)
    spelt[rows] = own[nodes]
    return pd.Index(spelt, dtype=ids.dtype)


def name_columns(table: Table) -> list[int]:
    """The columns that are headed like node names, likeliest first."""
    names = [plain(name) for name in table.columns]
    return [names.index(word) for word in NAME if word in names]


def _is_range(names: pd.Index) -> bool:
    """Whether the names are 0, 1, 2, … or 1, 2, 3, … in some order."""
    if names.dtype.kind != "i" or not names.is_unique:
        return False
    return bool(names.min() in (0, 1) and names.max() - names.min() == len(names) - 1)


def _id_column(table: Table, own: pd.Index) -> tuple[int, Ints]:
    """The column that names the most nodes, and for each node its row there, or −1."""
    best, most = (0, np.full(len(own), -1)), 0
    axes, likely = find_coordinates(table.columns)[0], name_columns(table)
    others = [at for at in range(min(len(table.columns), _MAX_CANDIDATES)) if at not in axes]
    if any(map(table.is_numeric, likely[:1])):
        others = [at for at in others if at == 0 or not table.is_numeric(at)]
    for column in dict.fromkeys([*likely, *others]):
        ids, wanted = as_names(table.text(column)), own
        if ids.dtype != own.dtype:
            ids, wanted = pd.Index(table.text(column).to_pandas()), own.astype(str)
        first = np.flatnonzero(~ids.duplicated())
        found = ids[first].get_indexer(wanted)
        count = int((found >= 0).sum())
        # A measurement can equal a few ids by chance.
        plausible = column in likely[:1] or 2 * count > min(len(own), len(table))
        if count > most and plausible:
            best, most = (column, np.where(found < 0, -1, first[found])), count
        if most >= 0.9 * len(own) and (most == len(own) or column in likely):
            break
    return best


def _join_in_order(raw: RawGraph, table: Table) -> None:
    """Match by position, for a graph whose nodes have no names that the table knows."""
    for column in [*name_columns(table), 0]:
        ids = as_names(table.text(column))
        if _is_range(ids) and (column in name_columns(table) or ids.is_monotonic_increasing):
            notice = f"Took {table.describe(column)} of {table.name} to number the nodes in order"
            raw.notices.append(Assumption(f"{notice}, from {ids.min()}."))
            describe_nodes(raw, table, [column], np.argsort(ids.to_numpy()))
            return
    raw.notices.append(Assumption(f"Matched the rows of {table.name} to the nodes by their order."))
    column_of_names = own_name_column(table)
    if column_of_names is not None:
        raw.names = column_names(table, column_of_names)
    describe_nodes(raw, table, () if column_of_names is None else [column_of_names])


def own_name_column(table: Table) -> int | None:
    """The column that gives each row a name of its own, if there is one."""
    first = [0] if blank_corner(table) or not table.is_numeric(0) else []
    for column in name_columns(table) + first + number_columns(table):
        names = pd.Index(table.text(column).to_pandas())
        if names.is_unique and "" not in names:
            return column
    return None


def number_columns(table: Table) -> list[int]:
    """The columns of distinct whole numbers that name the rows, and measure nothing.

    They are headed like ids or, without a header, stand beside decimals or come first.
    """
    numeric = [at for at in range(min(len(table.columns), 5)) if table.is_numeric(at)]
    whole = {}
    for at in numeric:
        with suppress(InputError):
            if not ((ids := table.numbers(at)) % 1).any():
                whole[at] = ids

    def names_rows(column: int, ids: Floats) -> bool:
        if table.header is not None:
            return is_id(table.columns[column])
        if column and len(table.columns) > 5:
            return False
        return len(numeric) - len(whole) > 1 or (not column and len(numeric) > 2 and len(ids) > 4)

    return [at for at, ids in whole.items() if pd.Index(ids).is_unique and names_rows(at, ids)]
