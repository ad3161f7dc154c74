"""Tables with one row a point: which columns say where it lies."""

import numpy as np

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.base.settings import declared
from gcnn_engine.io.formats.node_table import (
    coordinates,
    describe_nodes,
    number_columns,
    own_name_column,
)
from gcnn_engine.io.formats.vocabulary import plain
from gcnn_engine.io.formats.weights import holds_numbers
from gcnn_engine.io.names import column_names, whole_numbers
from gcnn_engine.io.options import Options
from gcnn_engine.io.questions import Ambiguous, Assumption, Question
from gcnn_engine.io.raw import RawGraph
from gcnn_engine.io.tables.table import Table

#: These hold numbers too, but say nothing of where a point lies.
_LABELS = ("id", "label", "class", "target", "index")


def from_points(table: Table, options: Options) -> RawGraph:
    raw = RawGraph(len(table))
    axes, raw.points, raw.geographic_points = coordinates(table)
    named = own_name_column(table)
    ids = whole_numbers(table.text(0))
    if named is None and ids is not None and len(np.unique(ids)) == len(ids):
        if table.header is None and len(table.columns) == 2:
            named = 0 if _starts_with_names(table, ids, options) else None
        elif 0 not in axes if axes else len(table.columns) > 4:
            named = 0
    if named is not None:
        raw.names = column_names(table, named)
    if not axes:
        aside = {named, *number_columns(table)}
        others = [at for at, name in enumerate(table.columns) if plain(name) not in _LABELS]
        axes = [at for at in others if at not in aside and holds_numbers(table, at)]
        if not axes:
            raise InputError(f"{table.name} has no column of numbers: {table.listing()}.")
        raw.points = table.matrix(axes)
        notice = f"Measured distances on {counted(len(axes), 'column')} of numbers"
        order: str | None = options.coordinates if len(axes) == 2 else "plane"
        if order is None and named is not None and table.header is None and not options.metric:
            order = _order_of_degrees(table.name, raw.points)
        if order in ("latlon", "lonlat"):
            step = -1 if order == "latlon" else 1
            raw.points, raw.geographic_points = raw.points[:, ::step], True
            notice = "Took {} as longitude and {} as latitude".format(
                *map(table.describe, axes[::step])
            )
        notice += "." if named is None else f", and named the nodes by {table.describe(named)}."
        raw.notices.append(notice if options.coordinates else Assumption(notice))
    describe_nodes(raw, table, () if named is None else [named])
    return raw


def _starts_with_names(table: Table, ids: Ints, options: Options) -> bool:
    """Whether the distinct whole ``ids`` in the first of two unnamed columns are no coordinate."""
    counting = len(ids) > 4 and (np.diff(ids) == 1).all()
    if options.coordinates is None and (counting or whole_numbers(table.text(1)) is None):
        raise _ask(f"What do the two columns of {table.name} hold?", ["line", "plane"])
    return options.coordinates == "line"


def _ask(text: str, readings: list[str]) -> Ambiguous:
    labels = declared(Options)["coordinates"].options()
    return Ambiguous(Question(text, "coordinates", {labels[each]: each for each in readings}))


def _order_of_degrees(name: str, points: Floats) -> str:
    """What two unnamed columns beside names hold. Degrees and other units give other graphs."""
    sizes = np.abs(points)
    fits = {"latlon": (sizes <= (90, 180)).all(), "lonlat": (sizes <= (180, 90)).all()}
    orders = [order for order, fit in fits.items() if fit]
    # Within 10° of the equator, degrees are as good as a plane.
    if not orders or sizes.max() < 10 or not (points % 1).any():
        return "plane"
    if sizes.min(axis=0).max() > 90:
        return orders[0]
    raise _ask(f"What are the two coordinates in {name}?", [*orders, "plane"])
