"""A graph on the columns of a table, learned from how they vary together."""

from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError, check_choice, counted
from gcnn_engine.base.limits import check_size
from gcnn_engine.constructions.similarity import most_similar, strips
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.neighbours.knn import check_positive, usable_k
from gcnn_engine.graphs.neighbours.points import number_table

Measure = Literal["correlation", "covariance"]


def feature_graph(
    samples: ArrayLike,
    k: int = 8,
    *,
    measure: Measure = "correlation",
    threshold: float | None = None,
    absolute: bool = False,
    **fields: Any,
) -> Graph:
    """A node for each column of (samples, nodes), joined to the ``k`` that vary most with it.

    Given a ``threshold``, every pair that reaches it is joined instead. The weight is the
    ``measure`` itself, so columns that move in opposite ways are not joined unless
    ``absolute`` is set. A DataFrame's columns give the names. ``fields`` are those of `Graph`.

    >>> table = pd.DataFrame({"a": [1, 2, 3], "b": [2, 4, 7], "c": [3, 2, 1]})
    >>> feature_graph(table, k=1).weights.toarray().round(2)
    array([[0.  , 0.99, 0.  ],
           [0.99, 0.  , 0.  ],
           [0.  , 0.  , 0.  ]])
    """
    check_choice("measure", measure, get_args(Measure))
    if isinstance(samples, pd.DataFrame):
        if text := samples.select_dtypes(exclude=["number", "bool"]).columns.tolist():
            raise InputError(f"The column {text[0]!r} is not numeric. Leave out such columns.")
        fields = {"names": samples.columns} | fields
    vectors = number_table(samples, "sample").T
    n, n_samples = vectors.shape
    if n_samples < 3:
        raise InputError(f"A {measure} needs at least 3 samples (rows), not {n_samples}.")
    check_size(n)
    constant = np.ptp(vectors, axis=1) == 0
    attributes = {"mean": vectors.mean(axis=1), "standard deviation": vectors.std(axis=1, ddof=1)}
    vectors -= attributes["mean"][:, None]
    vectors[constant] = 0  # rounding leaves a trace, which a correlation would magnify
    vectors /= np.sqrt(n_samples - 1)
    if measure == "correlation":
        vectors /= np.where(constant, 1, attributes["standard deviation"])[:, None]

    if threshold is None:
        columns, values = most_similar(vectors, usable_k(k, n), absolute)
        starts = np.arange(n + 1, dtype=np.int32) * columns.shape[1]
        chosen = sparse.csr_array((values.ravel().clip(0), columns.ravel(), starts), shape=(n, n))
    else:
        chosen = _at_least(vectors, check_positive("The threshold", threshold), absolute)
    chosen.sort_indices()
    if not np.isfinite(chosen.data).all():
        raise InputError("The values are too large to multiply. Divide them by a constant.")
    notices = tuple(fields.pop("notices", ()))
    if constant.any():
        notices += (f"Left {counted(int(constant.sum()), 'constant feature')} without edges.",)
    defaults: dict[str, Any] = {"title": f"{measure.capitalize()} graph", "attributes": attributes}
    return Graph(chosen.maximum(chosen.T.tocsr()), notices=notices, **defaults | fields)


def _at_least(vectors: Floats, threshold: float, absolute: bool) -> sparse.csr_array:
    parts, total = [], 0
    for _, strip in strips(vectors, absolute):
        parts.append(sparse.csr_array(np.where(strip >= threshold * (1 - 1e-12), strip, 0)))
        total += parts[-1].nnz
        check_size(len(vectors), total // 2)
    return sparse.vstack(parts, format="csr")
