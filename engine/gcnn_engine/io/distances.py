"""Distances in the place of weights: how to tell, and how they become similarities."""

import numpy as np
import pandas as pd

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import Remedy
from gcnn_engine.graphs.neighbours.knn import gaussian_weights, mean_width
from gcnn_engine.io.questions import Question

#: The share of all pairs that a matrix must give a value to count as full.
_FULL = 0.7
_SAMPLE = 48


def ask_about_distances(evidence: str) -> Question:
    text = f"{evidence} A weight says how close two nodes are. Are these distances?"
    answers = {"Convert distances to similarities": True, "Use them as they are": False}
    return Question(text, "distances", answers, Remedy("Ignore them", "weight", False))


def signs_of_distances(n: int, sources: Ints, targets: Ints, values: Floats) -> str | None:
    """What suggests that these values of the edges among ``n`` nodes are distances, if anything."""
    own = values[sources == targets]
    if own.any():
        return None
    if len(own) > 1 and 2 * np.count_nonzero(values) > len(values) - len(own):
        return "Each node is at 0 from itself."
    if n < 4 or 2 * len(values) < _FULL * n * (n - 1):
        return None
    place = np.full(n, -1)
    place[:: n // _SAMPLE + 1] = np.arange(size := len(place[:: n // _SAMPLE + 1]))
    kept = (place[sources] >= 0) & (place[targets] >= 0)
    matrix = _symmetric(size, place[sources[kept]], place[targets[kept]], values[kept])
    given = matrix[np.isfinite(matrix) & (matrix != 0)]
    if not _is_full(matrix) or not len(given) or not 0 < given.min() < given.max():
        return None
    # Rounding and one-way roads break a few triangles. Large values are seldom similarities.
    detours = matrix[:, :, None] + matrix[None, :, :]
    broken = np.isfinite(matrix[:, None, :]) & (matrix[:, None, :] > 1.02 * detours)
    if broken.sum() > (0.08 if given.max() > 10 else 0.005) * size * (size - 1) * (size - 2):
        return None
    return "The matrix is full, has a zero diagonal and obeys the triangle inequality."


def coincident_pairs(n: int, sources: Ints, targets: Ints, lengths: Floats) -> tuple[Ints, Ints]:
    """The pairs whose 0 in a matrix of distances means one place, rather than no edge.

    The matrix must be full, and the two nodes about equally far from the others.
    """
    if 2 * len(lengths) < _FULL * n * (n - 1):
        return sources[:0], targets[:0]
    matrix = _symmetric(n, sources, targets, lengths)
    ones, others = np.nonzero((matrix == 0) & ~np.eye(n, dtype=bool) & _is_full(matrix))
    rows = np.where(np.isfinite(matrix), matrix, 0)[:: n // _SAMPLE + 1]
    close = sum(np.abs(row[ones] - row[others]) for row in rows) <= 0.2 * rows.sum() / n
    return ones[close], others[close]


def similarities(n: int, sources: Ints, targets: Ints, lengths: Floats) -> tuple[Floats, float]:
    """exp(−d²/σ²) for each length d, and σ: their mean. A length stated twice counts once.

    A bad length stays as it is, to be refused or dropped like any bad weight.
    """
    good = np.flatnonzero(np.isfinite(lengths) & (lengths >= 0))
    good = good[np.argsort(lengths[good], kind="stable")]
    here, there = sources[good].astype(np.int64), targets[good].astype(np.int64)
    pairs = np.minimum(here, there) * n + np.maximum(here, there)
    stated = pd.DataFrame({"pair": pairs, "length": lengths[good]})[here != there]
    sigma = mean_width(stated.drop_duplicates()["length"].to_numpy())
    weights = lengths.copy()
    # Weights add up for each ordered pair, so all but its shortest length get none.
    repeated = pd.Index(here * n + there).duplicated()
    weights[good] = np.where(repeated, 0, gaussian_weights(lengths[good], sigma))
    return weights, sigma


def _symmetric(n: int, sources: Ints, targets: Ints, values: Floats) -> Floats:
    matrix = np.zeros((n, n))
    matrix[sources, targets] = values
    return np.asarray(np.maximum(matrix, matrix.T))


def _is_full(matrix: Floats) -> bool:
    return bool(np.count_nonzero(matrix) >= _FULL * len(matrix) * (len(matrix) - 1))
