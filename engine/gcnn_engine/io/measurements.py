"""A table of measurements, whose rows can be joined as points or whose columns as features."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gcnn_engine.base.errors import InputError
from gcnn_engine.io.files import Source
from gcnn_engine.io.formats.node_table import coordinates, name_columns, own_name_column
from gcnn_engine.io.names import column_names
from gcnn_engine.io.tables.read import read_table


@dataclass(frozen=True, eq=False)
class Measurements:
    #: The coordinates, if the rows have any; else all numeric columns but names and labels.
    values: pd.DataFrame
    #: Whether they are longitude and latitude.
    geographic: bool
    #: For a graph on the rows: their names, and the other columns as attributes.
    fields: dict[str, Any]


def read_measurements(source: Source, *, rows: bool = True, **options: Any) -> Measurements:
    """The table in a file, for a graph on its ``rows`` or else on its columns.

    ``options`` are those of `read_table`.
    """
    table = read_table(source, **options)
    own, everything = own_name_column(table), range(len(table.columns))
    axes, places, geographic = coordinates(table) if rows else ([], np.empty(0), False)
    labels = {own, *name_columns(table)}
    used = axes or [at for at in everything if at not in labels and table.is_numeric(at)]
    if not used:
        raise InputError(f"{table.name} has no column of numbers: {table.listing()}.")
    numbers = places if axes else table.matrix(used)
    values = pd.DataFrame(numbers, columns=[table.columns[at] for at in used][: numbers.shape[1]])
    fields = {
        "names": None if own is None else column_names(table, own),
        "attributes": table.frame(at for at in everything if at not in (own, *used)),
    }
    return Measurements(values, geographic, fields | {"notices": tuple(table.notices)})
