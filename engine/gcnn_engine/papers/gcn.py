"""The tables of the GCN paper."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import repeat
from typing import TYPE_CHECKING, Any

from gcnn_engine.io.datasets import DATA_SETS
from gcnn_engine.papers.citations import FOLDS, Citation
from gcnn_engine.papers.declarations import Claim, Entry, Experiment, ahead
from gcnn_engine.papers.improved import INTERPOLATED_CORA
from gcnn_engine.papers.jobs import Training
from gcnn_engine.training.protocols import GCN_PROTOCOL
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.tasks.task import Task

if TYPE_CHECKING:
    from gcnn_engine.training.loop import Trainer

_NETWORKS = ("citeseer", "cora", "pubmed")
_SEEDS = 10
_DEPTHS = range(1, 11)
# The paper's K is the degree, one less than the number of terms.
_CHEBYSHEV = {"family": "chebyshev", "lmax": "estimate"}
_RULES: dict[str, tuple[dict[str, Any], tuple[float, float, float]]] = {
    "Chebyshev, degree 3": (_CHEBYSHEV | {"K": 4}, (69.8, 79.5, 74.4)),
    "Chebyshev, degree 2": (_CHEBYSHEV | {"K": 3}, (69.6, 81.2, 73.8)),
    "First order": ({"family": "gcn-first-order"}, (68.3, 80.0, 77.5)),
    "Single parameter": ({"family": "gcn-single"}, (69.3, 79.2, 77.4)),
    "First-order term alone": ({"family": "gcn-neighbours"}, (68.7, 80.5, 77.8)),
    "Perceptron": ({"family": "perceptron"}, (46.5, 55.1, 71.4)),
}
_GCN, _RANDOM_SPLITS = (70.3, 81.5, 79.0), (67.9, 80.1, 78.9)
_NOTES = {
    ("citeseer", "GCN"): "Run with --seeds 100, as in the paper, after the first ten seeds gave "
    "71.08 and missed on the high side. Self-loops do not explain the excess: the same recipe in "
    "plain torch gives 70.9 over 30 seeds, with or without Citeseer's 124.",
    ("citeseer", "Perceptron"): "Two seeds end near 31, and the other eight between 54 and 57.",
}


@dataclass(frozen=True)
class Propagation(Training):
    """Kipf and Welling's network, with the settings' family as its propagation rule."""

    def trainer(self, task: Task, settings: Settings) -> "Trainer":
        from gcnn_engine.papers.node_models import propagation_trainer

        return propagation_trainer(task, settings)


def _table(name: str) -> Iterator[Entry]:
    column, problem = _NETWORKS.index(name), Citation(name)
    gcn, note = Propagation(problem, GCN_PROTOCOL), _NOTES.get((name, "GCN"), "")
    yield Entry("GCN", gcn, _GCN[column], 0.7, runs=_SEEDS, note=note)
    drawn = Propagation(Citation(name, "random"), GCN_PROTOCOL)
    yield Entry("Random splits", drawn, _RANDOM_SPLITS[column], runs=_SEEDS)
    for rule, (changes, figures) in _RULES.items():
        trial = Propagation(problem, replace(GCN_PROTOCOL, **changes))
        note = _NOTES.get((name, rule), "")
        yield Entry(rule, trial, figures[column], runs=_SEEDS, note=note)


def _deep(depth: int, residual: bool = False) -> str:
    return f"Depth {depth}, residual" if residual else f"Depth {depth}"


def _depth_curve() -> Iterator[Entry]:
    for residual in (False, True):
        for depth in _DEPTHS[2:] if residual else _DEPTHS:  # three layers have one in the middle
            middle = "[GC16]-" if residual else "GC16-"
            layers = f"D-GC16-{''.join(repeat(middle, depth - 2))}D" if depth > 1 else "D"
            settings = replace(GCN_PROTOCOL, architecture=layers, epochs=400, patience=0)
            trial = Propagation(Citation("cora", "folds"), settings)
            point = "residual" if residual else "plain", depth
            yield Entry(_deep(depth, residual), trial, runs=FOLDS, fixed=True, point=point)


def _shallow_is_best(means: Mapping[str, float]) -> tuple[bool, str]:
    best = max(_DEPTHS, key=lambda depth: means[_deep(depth)])
    return best in (2, 3), f"{best} layers"


def _experiment(name: str, minutes: float) -> Experiment:
    return Experiment(
        f"gcn-{name}",
        f"GCN and other propagation rules on {DATA_SETS[name].title}: accuracy in %",
        "Kipf and Welling (2017), Tables 2 and 3",
        minutes,
        tuple(_table(name)),
        "The Planetoid split, 16 hidden units and up to 200 epochs. The stopping rule is that of "
        "the authors' code (the validation loss exceeds its mean over the last 10 epochs), where "
        "the paper says 10 epochs without progress. The published figures average 100 runs, or 10 "
        "random splits. Self-loops in the files are dropped, whereas the authors keep them.",
    )


_CORA = _experiment("cora", 5)
CORA = replace(
    _CORA,
    entries=(
        *_CORA.entries,
        Entry(
            "Interpolated Chebyshev",
            INTERPOLATED_CORA,
            span=(83, math.inf),
            runs=_SEEDS,
            ours=True,
            note="ChebNetII (He, Wei and Wen, 2022): a perceptron of 64 units, then one filter of "
            "11 terms, with its authors' settings for Cora. The "
            "weights of lowest validation loss are tested.",
        ),
        *_depth_curve(),
    ),
    protocol=f"{_CORA.protocol} The depth rows are five-fold cross-validation on all the labels, "
    "for 400 epochs; the paper shows them only as a plot. One layer underfits (it gets 58% of its "
    "training nodes right), and its only weights bear the penalty.",
    axis="layers",
    claims=(
        Claim("Two or three layers do best", _shallow_is_best),
        ahead("Residual links help ten layers", _deep(10, True), _deep(10)),
    ),
)
CITESEER, PUBMED = _experiment("citeseer", 2), _experiment("pubmed", 6)
