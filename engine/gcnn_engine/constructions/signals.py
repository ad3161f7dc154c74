"""Signals to try a filter or a pooling on, for any graph."""

from enum import StrEnum

import numpy as np
from scipy.spatial import KDTree

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import check_choice
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io.examples import digits


class SignalKind(StrEnum):
    """The signals that are no node attribute. Links hold these values, so they must stay."""

    DIGIT = "A digit"
    WAVE = "A noisy wave"
    NOISE = "White noise"
    IMPULSE = "An impulse"
    #: Values that the user gave, which `make_signal` does not know.
    OWN = "Your own"


def measurements(graph: Graph) -> dict[str, Floats]:
    """The node attributes that are numbers, by name. Missing values are NaN."""
    numeric = graph.attributes.select_dtypes("number", exclude=["complex", "timedelta"])
    return {str(name): numeric[name].to_numpy(np.float64, na_value=np.nan) for name in numeric}


def signal_names(graph: Graph) -> list[str]:
    """What `make_signal` can give on this graph, the most telling first."""
    digit = [SignalKind.DIGIT] if graph.grid_shape == (28, 28) else []
    anywhere = SignalKind.WAVE, SignalKind.NOISE, SignalKind.IMPULSE
    return list(dict.fromkeys(map(str, [*digit, *measurements(graph), *anywhere])))


def make_signal(graph: Graph, name: str, xy: Floats, node: int = 0, seed: int = 0) -> Floats:
    """The named signal. The wave runs across the drawing ``xy``; the impulse sits on ``node``."""
    check_choice("The signal", name, signal_names(graph))
    if name in (measured := measurements(graph)):
        return measured[name]
    if name == SignalKind.DIGIT:
        images = digits().test_images[digits().test_labels == (3 + seed) % 10]
        return np.asarray(images[seed // 10 % len(images)], dtype=np.float64)
    if name == SignalKind.IMPULSE:
        return np.asarray(np.arange(graph.n_nodes) == node, dtype=np.float64)
    noise = np.random.default_rng(seed).standard_normal(graph.n_nodes)
    if name == SignalKind.NOISE:
        return noise
    across = (xy - xy.min(axis=0)) @ [1, 0.5] / (np.ptp(xy, axis=0).max() or 1)
    return np.asarray(np.sin(3 * np.pi * across) + 0.4 * noise)


def painted(values: Floats, xy: Floats, stroke: Floats, amount: float) -> Floats:
    """``values``, set to ``amount`` on the nodes near a ``stroke`` drawn over ``xy``."""
    brush = 0.03 * np.ptp(xy, axis=0).max()
    places = np.arange(len(stroke))
    between = np.linspace(0, places[-1], 8 * len(stroke))
    path = np.column_stack([np.interp(between, places, axis) for axis in stroke.T])
    gaps = KDTree(path).query(xy, distance_upper_bound=4 * brush)[0]
    # The nearest node is always hit, so that a click on a sparse drawing does something.
    return np.where(np.isfinite(gaps) & (gaps <= max(brush, gaps.min())), amount, values)
