"""Tables of points: checking them, and turning every metric into the Euclidean one."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError, check_choice, counted
from gcnn_engine.base.foreign import detached
from gcnn_engine.base.limits import check_size

Metric = Literal["euclidean", "cosine", "great-circle"]

EARTH_RADIUS_KM = 6371.0088


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points whose ``metric`` grows with the straight line (chord) between their ``vectors``.

    So one Euclidean search serves all three metrics.
    """

    given: Floats
    vectors: Floats
    metric: Metric
    #: What the given coordinates were divided by, so that their squares stay in range.
    scale: float = 1.0

    def __len__(self) -> int:
        return len(self.vectors)

    def distances(self, chords: Floats) -> Floats:
        """Chords as distances: the points' own unit, 1 − cos, or kilometres."""
        if self.metric == "cosine":
            return chords**2 / 2
        if self.metric == "great-circle":
            return 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(chords / 2, 1))
        return chords * self.scale

    def chord(self, distance: float) -> float:
        """The inverse of `distances`."""
        if self.metric == "cosine":
            return float(np.sqrt(2 * distance))
        if self.metric == "great-circle":
            return float(2 * np.sin(min(distance / EARTH_RADIUS_KM, np.pi) / 2))
        return distance / self.scale

    def graph_fields(self) -> dict[str, Any]:
        """The positions that a graph on these points has, if they can be drawn."""
        if self.given.shape[1] not in (2, 3):
            return {}
        return {"positions": self.given, "geographic": self.metric == "great-circle"}


def as_cloud(points: ArrayLike, metric: Metric = "euclidean") -> Cloud:
    """Check one row a point. For ``"great-circle"`` a row is (longitude, latitude) in degrees."""
    check_choice("metric", metric, get_args(Metric))
    given = number_table(points, "point")
    check_size(len(given))
    if metric == "great-circle":
        return Cloud(given, _on_globe(given), metric)
    if metric == "cosine":
        return Cloud(given, _directions(given), metric)
    # A power of two divides exactly, so ties between distances stay ties.
    scale = float(np.ldexp(0.5, np.frexp(np.abs(given).max())[1]))
    return Cloud(given, given / scale, metric, scale)


def number_table(rows: ArrayLike, noun: str) -> Floats:
    """A fresh float64 table of finite numbers, one row a ``noun``. A vector is one column."""
    rows = detached(rows)
    try:
        if np.iscomplexobj(rows):
            raise TypeError
        table = np.array(rows, dtype=np.float64, order="C")
    except (TypeError, ValueError):
        raise InputError(f"Expected a table of real numbers, with one row a {noun}.") from None
    table = table[:, None] if table.ndim == 1 else table
    if table.ndim != 2 or not table.size:
        raise InputError(f"Expected a table with one row a {noun}, not the shape {table.shape}.")
    if not np.isfinite(table).all():
        bad = np.argwhere(~np.isfinite(table))
        raise InputError(
            f"Found {counted(len(bad), 'missing or infinite value')}, the first in row "
            f"{bad[0, 0] + 1}, column {bad[0, 1] + 1}. Fill in or remove those {noun}s."
        )
    return table


def _directions(points: Floats) -> Floats:
    largest = np.abs(points).max(axis=1, keepdims=True)
    if zero := np.flatnonzero(largest == 0).tolist():
        raise InputError(
            f"The cosine distance needs a direction, which a row of zeros lacks. Found "
            f"{counted(len(zero), 'such row')}, the first being row {zero[0] + 1}. "
            "Remove them, or use the Euclidean distance."
        )
    scaled = points / largest
    return np.asarray(scaled / np.linalg.norm(scaled, axis=1, keepdims=True))


def _on_globe(degrees: Floats) -> Floats:
    if degrees.shape[1] != 2 or (np.abs(degrees) > (360, 90)).any():
        raise InputError(
            "Great-circle distances need two columns in degrees: longitude (−180 to 360), "
            "then latitude (−90 to 90)."
        )
    longitude, latitude = np.radians(degrees).T
    ring = np.cos(latitude)
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])
