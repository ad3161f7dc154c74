"""PyTorch Geometric's ``ChebConv`` and ``GCNConv``, recognised by name so that PyG is not needed.

These layers are handed their edges, and normalise them, at each call. So the operator is taken from
the arguments of the layer's own ``propagate``, and then checked against the layer's output.
"""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import Module

from gcnn_engine.backends.cpu_step import CpuStep
from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError
from gcnn_engine.filters.recurrence import clenshaw
from gcnn_engine.filters.series import Series, curve_points
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.krylov import lanczos
from gcnn_engine.inspection.banks import SeriesBank
from gcnn_engine.inspection.levels import graph_of, same_edges
from gcnn_engine.inspection.replica import as_array
from gcnn_engine.inspection.samples import ONE_GRAPH

_LAPLACIANS = {"sym": "normalised", "rw": "random-walk", None: "combinatorial"}
_LANCZOS_STEPS = 60


def is_pyg(module: Module, *names: str) -> bool:
    """Whether ``module`` is one of these PyG classes, or derives from one."""
    kinds = type(module).__mro__
    return any(k.__name__ in names and k.__module__.startswith("torch_geometric.") for k in kinds)


def has_filters(module: Module) -> bool:
    return is_pyg(module, "ChebConv", "GCNConv")


@dataclass(eq=False)
class Capture:
    """One call of a layer: its arguments, what it gave to ``propagate``, and its result."""

    layer: Any
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    propagated: tuple[Any, Any, dict[str, Any]] | None
    output: Tensor

    @property
    def given(self) -> dict[str, Any]:
        call = inspect.signature(self.layer.forward).bind(*self.arguments, **self.keywords)
        return dict(call.arguments)

    @property
    def weights(self) -> Tensor | None:
        named = self.propagated[2] if self.propagated else {}
        weights: Tensor | None = named.get("norm", named.get("edge_weight"))
        return weights

    @property
    def is_learnt(self) -> bool:
        """Whether the operator depends on the model's weights."""
        edges = self.propagated[0] if self.propagated else None
        return any(getattr(part, "requires_grad", False) for part in (edges, self.weights))


def probe(layer: Any, graph: Graph, like: Tensor) -> None:
    """Call ``layer`` on the graph's own edges, with all else left to its defaults."""
    entries = graph.weights.tocoo()
    edges = torch.tensor(np.stack([entries.row, entries.col]), dtype=torch.int64)
    weights = like.new_tensor(entries.data) if graph.weighted else None
    width = _matrices(layer)[-1].shape[1]
    x = np.random.default_rng(0).random((graph.n_nodes, width), dtype=np.float32)
    layer(torch.from_numpy(x).to(like), edges.to(like.device), weights)


def bank_of(call: Capture, copies: int) -> tuple[SeriesBank | None, str]:
    """The layer's filters, and a warning about them, if any. ``copies`` graphs lie side by side."""
    layer, whole = call.layer, _matrix(call)
    if not _explains(call, whole):
        return None, "does not compute what its class defines, so its filters are not shown"
    n = whole.shape[0] // copies if whole.shape[0] % copies == 0 else whole.shape[0]
    matrix = sparse.csr_array(whole[:n, :n])
    if n < whole.shape[0]:
        repeated = sparse.block_diag([matrix] * copies, format="csr")
        if not same_edges(graph_of(whole), graph_of(repeated)):
            raise InputError(f"The samples of this batch have different edges. {ONE_GRAPH}")

    # Scaling the rows of a symmetric matrix keeps its eigenvalues real, and those of this one.
    alike = sparse.csr_array(abs(matrix.multiply(matrix.T)).sqrt().multiply(matrix.sign()))
    by_rows = layer.aggr == "mean" or getattr(layer, "normalization", "") == "rw"
    uneven = abs(abs(matrix.sign()) - abs(matrix.T.sign())) if by_rows else abs(matrix - matrix.T)
    start = np.random.default_rng(0).standard_normal(n)
    spectrum = lanczos(alike, start, min(n, _LANCZOS_STEPS), stage="Finding frequencies").values
    low, high, warning = float(spectrum[0]), float(spectrum[-1]), ""
    if uneven.max() > 1e-5 * abs(matrix).max():
        low, high = min(low, -1), max(high, 1)
        warning = "runs on directed edges, whose frequencies may be complex: its curves show only "
        warning += "real ones, though its kernels are exact"

    if is_pyg(layer, "ChebConv"):
        lmax = _lambda_max(call)
        domain = 0.0, lmax
        axis = curve_points(0, (max(high, -0.99) + 1) * lmax / 2, len(layer.lins))
        operator = f"the {_LAPLACIANS[layer.normalization]} Laplacian, with lambda_max = {lmax:.4g}"
        if high > 1.001:
            warning = f"has lambda_max = {lmax:.4g}, below its largest eigenvalue, "
            warning += f"{axis[-1]:.4g}, so its recurrence blows up the highest frequencies"
    else:
        domain, axis = (2, 0), 1.0 - np.array([max(high, 1), min(low, -1)])
        operator = "I − Â" if layer.normalize else "I − A"

    def coefficients(source: int) -> Floats:
        return np.stack([as_array(each[:, source]) for each in _matrices(layer)]).astype(float)

    series = Series(matrix, graph_of(matrix), len(_matrices(layer)), domain, lambda: axis, operator)
    return SeriesBank(series, coefficients, _matrices(layer)[-1].shape[1]), warning


def _matrices(layer: Any) -> list[Tensor]:
    """The (out, in) matrix of each term. GCN's ÂxW is the series 0·T₀ + W·T₁ in Â."""
    if is_pyg(layer, "ChebConv"):
        return [lin.weight for lin in layer.lins]
    return [layer.lin.weight.new_zeros(()).expand_as(layer.lin.weight), layer.lin.weight]


def _matrix(call: Capture) -> sparse.csr_array:
    """M, such that one round of messages turns x into M·x."""
    n = call.output.shape[-2]
    if call.propagated is None:  # K = 1 sends no messages
        return sparse.eye_array(n, format="csr")
    edges, values = call.propagated[0], call.weights
    if not isinstance(edges, Tensor):  # torch_sparse's, with a row for each target
        targets, sources, values = edges.coo()
    elif edges.layout != torch.strided:
        entries = edges.to_sparse_coo().coalesce()
        (targets, sources), values = entries.indices(), entries.values()
    else:
        sources, targets = edges[0], edges[1]
        if call.layer.flow != "source_to_target":
            sources, targets = targets, sources
    rows, columns = as_array(targets), as_array(sources)
    data = np.ones(len(rows)) if values is None else as_array(values).astype(float).ravel()
    if call.layer.aggr == "mean":
        data = data / np.bincount(rows)[rows]
    return sparse.csr_array((data, (rows, columns)), shape=(n, n))


def _lambda_max(call: Capture) -> float:
    """As it was given, or else PyG's default: twice the Laplacian's largest entry."""
    given = call.given
    if given.get("lambda_max") is not None:
        return float(torch.as_tensor(given["lambda_max"]).detach().ravel()[0])
    if call.layer.normalization is not None or "edge_index" not in given:
        return 2.0
    (rows, columns), weights = as_array(given["edge_index"]), given.get("edge_weight")
    links = (rows != columns) * (1.0 if weights is None else as_array(weights))
    return 2 * float(np.bincount(rows, links).max(initial=0)) or 2.0


def _explains(call: Capture, matrix: sparse.csr_array) -> bool:
    """Whether the series in ``matrix`` gives the layer's output, for one mix of its channels."""
    ends = next(iter(call.given.values())), call.output
    x, y = (as_array(end.to_dense().reshape(-1, *end.shape[-2:])[0]) for end in ends)
    matrices, bias = _matrices(call.layer), call.layer.bias
    if (y.shape[1], x.shape[1]) != matrices[-1].shape:
        return False
    coarse = call.output.dtype not in (torch.float32, torch.float64)
    mix = np.random.default_rng(0).standard_normal(y.shape[1])
    columns = np.stack([mix @ as_array(each) for each in matrices]).astype(x.dtype) @ x.T
    blocks = np.ascontiguousarray(columns, dtype=float)[..., None]
    expected = clenshaw(CpuStep(matrix, np.float64), lambda k: (1.0, blocks[k]), len(blocks))[:, 0]
    error = expected + (0 if bias is None else as_array(bias) @ mix) - y @ mix
    return not np.abs(error).max() > (0.1 if coarse else 2e-3) * (np.abs(y) @ np.abs(mix)).max()
