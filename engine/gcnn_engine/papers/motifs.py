"""Benson, Gleich and Leskovec's two small networks."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io.convert import as_graph
from gcnn_engine.io.datasets.fetch import fetch
from gcnn_engine.io.files import File
from gcnn_engine.io.read import read_graph
from gcnn_engine.motifs.sweep import sweep_cut
from gcnn_engine.motifs.weights import motif_graph
from gcnn_engine.papers.declarations import Entry, Experiment
from gcnn_engine.papers.jobs import Trial
from gcnn_engine.training.comparisons.runner import Outcome

Network = Literal["neuronal", "foodweb"]
Quantity = Literal["components", "second component", "matrix entries", "cluster", "conductance"]

_TITLES = {"neuronal": "C. elegans", "foodweb": "Florida Bay"}


@dataclass(frozen=True)
class MotifFigure(Trial):
    network: Network
    motif: str
    quantity: Quantity
    short: bool = False

    def __call__(self) -> Outcome:
        weighted = motif_graph(self._graph(), self.motif)
        sizes, sweep = sorted([0, *np.bincount(weighted.components)]), sweep_cut(weighted)
        figures = {
            "components": weighted.n_components,
            "second component": sizes[-2],
            "matrix entries": weighted.weights.nnz,
            "cluster": len(sweep.nodes),
            "conductance": sweep.conductance,
        }
        return Outcome(float(figures[self.quantity]))

    def _graph(self) -> Graph:
        if self.short:
            return as_graph(np.random.default_rng(0).random((30, 30)) < 0.2)
        name = f"{self.network}.mat"
        return read_graph(File(name, fetch("motifs")[name]))

    def shortened(self) -> Self:
        return replace(self, short=True)


def _entry(network: Network, motif: str, quantity: Quantity, answer: float, theirs: bool) -> Entry:
    """``theirs``: the answer is in the authors' stored output, and not only recomputed."""
    return Entry(
        f"{_TITLES[network]}, {motif}: {quantity}",
        MotifFigure(network, motif, quantity),
        published=answer if theirs else None,
        span=(answer - 5e-5, answer + 5e-5),
        unit="conductance" if quantity == "conductance" else "count",
        fixed=True,
    )


MOTIFS = Experiment(
    "motifs",
    "Motif clusters in C. elegans and Florida Bay",
    "Benson, Gleich and Leskovec (2016)",
    0.1,
    (
        _entry("neuronal", "bi-fan", "components", 20, True),
        _entry("neuronal", "bi-fan", "cluster", 20, False),
        _entry("neuronal", "bi-fan", "conductance", 0.2637, False),
        _entry("neuronal", "M8", "conductance", 0.2627, False),
        _entry("neuronal", "edge", "conductance", 0.1737, False),
        _entry("foodweb", "M6", "components", 68, True),
        _entry("foodweb", "M6", "second component", 12, True),
        _entry("foodweb", "M6", "cluster", 9, True),
        _entry("foodweb", "M6", "conductance", 0.12, False),
        _entry("foodweb", "M5", "components", 2, True),
        _entry("foodweb", "M5", "conductance", 0.4414, False),
        _entry("foodweb", "M8", "conductance", 0.4145, False),
        _entry("foodweb", "M9", "matrix entries", 9598, True),
        _entry("foodweb", "edge", "conductance", 0.4083, False),
    ),
    "The published figures are those stored in the authors' two repositories. The other targets "
    "were recomputed from the definitions by separate code, on the authors' data. Components "
    "include single nodes. The cluster is the smaller side of the sweep cut of the largest one.",
)
