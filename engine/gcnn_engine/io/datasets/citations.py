"""Cora, Citeseer and Pubmed, in the Planetoid split."""

import io
import pickle
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from gcnn_engine.base.arrays import Ints
from gcnn_engine.base.errors import check_choice
from gcnn_engine.graphs.edges import from_edges
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io.datasets.catalogue import DATA_SETS
from gcnn_engine.io.datasets.fetch import fetch

CITATIONS = ("cora", "citeseer", "pubmed")
_VALIDATION_NODES = 500
#: All that the files refer to, under the names that Python 2 gave them.
_ALLOWED = {
    ("__builtin__", "list"): list,
    ("collections", "defaultdict"): defaultdict,
    ("numpy", "dtype"): np.dtype,
    ("numpy", "ndarray"): np.ndarray,
    ("numpy.core.multiarray", "_reconstruct"): np.empty(0).__reduce__()[0],
    ("scipy.sparse.csr", "csr_matrix"): sparse.csr_matrix,
}


@dataclass(frozen=True, eq=False)
class Citations:
    """Papers joined by their citations, each with its words and its subject."""

    graph: Graph
    #: (nodes, words) float32. Each row sums to 1, as GCN's authors have it, unless it is empty.
    features: sparse.csr_array
    #: Each node's class, or −1 if it has none.
    labels: Ints
    #: The nodes of each split.
    train: Ints
    validation: Ints
    test: Ints


class _Restricted(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _ALLOWED:
            raise pickle.UnpicklingError(f"A data file may not refer to {module}.{name}.")
        return _ALLOWED[module, name]


def unpickle(data: bytes) -> Any:
    """Arrays, sparse matrices, lists and dicts from a pickle. Anything else in it is refused."""
    return _Restricted(io.BytesIO(data), encoding="latin1").load()


def planetoid(name: str) -> Citations:
    """The network ``name`` in `CITATIONS`, split into 20 nodes a class, then 500 and 1,000."""
    check_choice("The citation network", name, CITATIONS)
    files = {file.split(".", 2)[2]: data for file, data in fetch(name).items()}
    test = np.array(files.pop("test.index").split(), dtype=np.int64)
    part = {key: unpickle(data) for key, data in files.items()}

    # Test rows come shuffled. Citeseer's skip 15 nodes, which stay without words or label.
    n, places = len(part["graph"]), np.concatenate([np.arange(len(part["ally"])), test])
    words = sparse.vstack([part["allx"], part["tx"]]).tocoo()
    shares = words.data / np.bincount(words.row, words.data)[words.row]
    entries = shares.astype(np.float32), (places[words.row], words.col)
    labels = np.full(n, -1)
    labels[places] = np.vstack([part["ally"], part["ty"]]).argmax(axis=1)

    pairs = np.array([(node, other) for node, cited in part["graph"].items() for other in cited])
    graph = from_edges(pairs[:, 0], pairs[:, 1], n_nodes=n, undirected=True)
    return Citations(
        replace(graph, title=DATA_SETS[name].title),
        sparse.csr_array(entries, shape=(n, words.shape[1])),
        labels,
        train=np.arange(len(part["y"])),
        validation=len(part["y"]) + np.arange(_VALIDATION_NODES),
        test=np.sort(test),
    )
