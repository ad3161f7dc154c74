"""Raw edges become a clean `Graph`, with a notice for each change."""

from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from gcnn_engine.base.arrays import Floats, Ints, read_only
from gcnn_engine.base.errors import InputError, Remedy, check_choice, counted
from gcnn_engine.base.foreign import detached
from gcnn_engine.base.limits import check_size
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.weights import trusted

Symmetrize = Literal["max", "mean", "sum"]
BadWeights = Literal["refuse", "abs", "drop"]

_FORMULAS = {"max": "max(W, Wᵀ)", "mean": "(W + Wᵀ)/2", "sum": "W + Wᵀ"}


def from_edges(
    sources: ArrayLike,
    targets: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    n_nodes: int,
    undirected: bool = False,
    symmetrize: Symmetrize = "max",
    bad_weights: BadWeights = "refuse",
    notices: tuple[str, ...] = (),
    **fields: Any,
) -> Graph:
    """A graph of ``n_nodes`` from (edges,) node positions ``sources`` and ``targets``.

    ``weights`` add up for each ordered pair, and then W is made symmetric (``symmetrize``), so a
    list saved both ways is not doubled. Without weights a repeated edge counts once. Self-loops
    and edges of weight zero are dropped; ``bad_weights`` says what becomes of negative or
    non-finite ones. Unless the source is ``undirected``, one-way edges are kept as arcs too.
    ``notices`` and ``fields`` are those of `Graph`.

    >>> graph = from_edges([0, 0, 1, 2], [1, 1, 2, 2], [1.0, 2.0, 5.0, 9.0], n_nodes=3)
    >>> graph.weights.toarray()
    array([[0., 3., 0.],
           [3., 0., 5.],
           [0., 5., 0.]])
    >>> graph.notices[0]
    'Dropped 1 self-loop.'
    """
    check_choice("symmetrize", symmetrize, get_args(Symmetrize))
    check_choice("bad_weights", bad_weights, get_args(BadWeights))
    if n_nodes < 1:
        raise InputError("The graph has no nodes.")
    sources, targets = detached(sources), detached(targets)
    check_size(n_nodes, np.size(sources) // 2)  # an edge may be listed both ways
    rows, columns = _positions(sources, n_nodes), _positions(targets, n_nodes)
    values = np.ones(len(rows)) if weights is None else _real(weights)
    if not rows.shape == columns.shape == values.shape:
        raise InputError("Sources, targets and weights must have the same length.")

    said = list(notices)
    values = _repair(values, rows, columns, fields.get("names"), bad_weights, said)
    loops = (rows == columns) & (values != 0)
    self_loops = len(np.unique(rows[loops]))
    if self_loops:
        said.append(f"Dropped {counted(self_loops, 'self-loop')}.")
    keep = (values != 0) & ~loops
    arcs = sparse.csr_array((values[keep], (rows[keep], columns[keep])), shape=(n_nodes, n_nodes))
    if repeats := int(keep.sum()) - arcs.nnz:
        how = "each counts once" if weights is None else "their weights were added up"
        said.append(f"Merged {counted(repeats, 'repeated edge')}: {how}.")
        if weights is None:
            arcs.data[:] = 1

    back = arcs.T.tocsr()
    matrix = arcs.maximum(back)
    one_way = 0 if undirected else matrix.nnz - arcs.nnz
    uneven = (arcs != back).nnz // 2 - (matrix.nnz - arcs.nnz)
    if not undirected and (one_way or uneven) and symmetrize != "max":
        matrix = (arcs + back) * (0.5 if symmetrize == "mean" else 1.0)
    if one_way or uneven:
        formula = _FORMULAS["max" if undirected else symmetrize]
        parts = [f"{counted(one_way, 'edge')} listed one way only"] if one_way else []
        parts += [f"{counted(uneven, 'edge')} with another weight each way"] if uneven else []
        said.append(f"Made symmetric with {formula}: {' and '.join(parts)}.")
    if matrix.nnz and not np.isfinite(matrix.sum() * 4):
        raise InputError("The weights are too large to add up. Divide them by a constant.")
    check_size(n_nodes, matrix.nnz // 2)
    directed = not undirected and bool(one_way or uneven)
    return Graph(
        trusted(matrix),
        notices=tuple(said),
        arcs=read_only(arcs) if directed else None,
        self_loops=self_loops,
        **fields,
    )


def _positions(given: ArrayLike, n_nodes: int) -> Ints:
    nodes = np.asarray(given)
    if nodes.size and (nodes.dtype.kind not in "iu" or nodes.min() < 0 or nodes.max() >= n_nodes):
        raise InputError(f"Edges must join node positions, whole numbers from 0 to {n_nodes - 1}.")
    return nodes.astype(np.int32, copy=False)


def _real(weights: ArrayLike) -> Floats:
    try:
        return np.asarray(detached(weights)).astype(np.float64, casting="same_kind")
    except TypeError:
        raise InputError("Edge weights must be real numbers.") from None


def _repair(
    values: Floats, rows: Ints, columns: Ints, names: Any, remedy: BadWeights, said: list[str]
) -> Floats:
    """Repair negative and non-finite weights, or refuse them. Dropped ones become 0."""
    finite = np.isfinite(values)
    negative = finite & (values < 0)
    if remedy == "abs" and negative.any():
        count = counted(int(negative.sum()), "negative weight")
        said.append(f"Took the absolute value of {count}.")
        values, negative = np.abs(values), np.zeros_like(negative)
    bad = negative | ~finite
    if not bad.any():
        return values
    count = counted(int(bad.sum()), "edge")
    if remedy == "drop":
        said.append(f"Dropped {count} with a negative, missing or infinite weight.")
        return np.where(bad, 0.0, values)
    first = int(bad.argmax())
    ends = [int(end[first]) for end in (rows, columns)]
    source, target = ends if names is None else (list(names)[end] for end in ends)
    absolute = [Remedy("take absolute values", "bad_weights", "abs")] if finite.all() else []
    raise InputError(
        f"Found {count} with a negative, NaN or infinite weight, such as {values[first]:g} from "
        f"{source} to {target}.",
        *absolute,
        Remedy("drop those edges", "bad_weights", "drop"),
    )
