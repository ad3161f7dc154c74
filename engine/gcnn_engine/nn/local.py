"""Bruna's spatial construction: locally connected layers, pooled over clusters of neighbours."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gcnn_engine.backends.tensors import Constant
from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import InputError, check_integer
from gcnn_engine.base.jit import kernel
from gcnn_engine.graphs.coerce import ensure_graph
from gcnn_engine.graphs.edges import from_edges
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.nn.base import GraphConv


class LocallyConnected(GraphConv):
    """y_i = Σ_j x_j·F_ij + b, over i itself and its neighbours j with W_ij > ``threshold``.

    Nothing is shared between places: ``weight[e]``, drawn by ``generator``, is the
    (``in_channels``, ``out_channels``) matrix F_ij of the pair ``(i, j) = pairs[:, e]`` of
    ``graph``. ``bias`` says whether there is a b.
    """

    hops = 1

    def __init__(
        self,
        graph: Graph,
        in_channels: int,
        out_channels: int,
        bias: bool = True,
        *,
        threshold: float = 0.0,
        generator: torch.Generator | None = None,
    ) -> None:
        graph = ensure_graph(graph)
        n = graph.n_nodes
        if not threshold >= 0:
            raise InputError(f"threshold must be zero or more, not {threshold}.")
        fields = sparse.csr_array((graph.weights > threshold) + sparse.eye_array(n))
        shape, taps = (n, in_channels, out_channels), fields.nnz
        super().__init__(*shape, taps=taps, reach=taps / n, bias=bias, generator=generator)
        # Nodes with equally many neighbours make one batched product, with no padding around hubs.
        sizes = np.diff(fields.indptr)
        order = np.argsort(sizes, kind="stable")
        self.pairs = np.stack([np.repeat(order, sizes[order]), fields[order].indices])
        self._groups = np.column_stack(np.unique(sizes, return_counts=True)).tolist()
        self._sources, self._places = Constant(self.pairs[1]), Constant(np.argsort(order))

    def convolve(self, x: Tensor) -> Tensor:
        lengths = [size * count for size, count in self._groups]
        gathered = x.index_select(0, self._sources.like(x)).split(lengths)
        parts = [
            torch.einsum("nsbi,nsio->nbo", *(part.unflatten(0, (count, size)) for part in pair))
            for (size, count), *pair in zip(
                self._groups, gathered, self.weight.split(lengths), strict=True
            )
        ]
        y = torch.cat(parts).index_select(0, self._places.like(x))
        return y if self.bias is None else y + self.bias

    def structure(self) -> dict[str, Tensor]:
        return {"pairs": torch.tensor(self.pairs, dtype=torch.int64)}

    def load_structure(self, saved: dict[str, Tensor]) -> None:
        raise InputError("These weights belong to the edges of another graph.")


def agglomerate(graph: Graph, size: int) -> tuple[Ints, Graph]:
    """Cover ``graph`` with clusters of up to ``size`` nodes: each node's cluster, and their graph.

    In order of degree, a free node becomes a centre and takes its most strongly tied free
    neighbours. The weight between two clusters is the sum over their members, so clusters are
    neighbours at the next scale if any of their members are.

    >>> from gcnn_engine import path_graph
    >>> clusters, coarse = agglomerate(path_graph(7), 3)
    >>> clusters.tolist(), coarse.n_edges
    ([0, 0, 2, 2, 3, 1, 1], 3)
    """
    weights, order = graph.weights, np.argsort(graph.degrees, kind="stable")
    size = min(check_integer("size", size, 1), graph.n_nodes)
    clusters = _cover(weights.indptr, weights.indices, weights.data, order, size)
    entries = weights.tocoo()
    ends = (clusters[entries.row], clusters[entries.col])
    return clusters, from_edges(*ends, entries.data, n_nodes=clusters.max() + 1, undirected=True)


@kernel
def _cover(indptr: Ints, indices: Ints, data: Floats, order: Ints, size: int) -> Ints:
    clusters = np.full(len(order), -1, dtype=np.int32)
    count = 0
    for centre in order:
        if clusters[centre] >= 0:
            continue
        clusters[centre] = count
        for _ in range(size - 1):
            best = -1
            for entry in range(indptr[centre], indptr[centre + 1]):
                if clusters[indices[entry]] < 0 and (best < 0 or data[entry] > data[best]):
                    best = entry
            if best < 0:
                break
            clusters[indices[best]] = count
        count += 1
    return clusters
