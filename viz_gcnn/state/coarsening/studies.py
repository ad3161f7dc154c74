"""What the tab's other pages work out from the tree: pooling, quality and receptive fields."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd
import param

import gcnn_engine as ge
from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.coarsening import Tree
from gcnn_engine.coarsening.kron import Kron, kron_reduce
from gcnn_engine.coarsening.pooling import Pooled, Reduce, pool
from gcnn_engine.coarsening.quality import quality
from gcnn_engine.constructions.signals import SignalKind
from gcnn_engine.inspection.receptive import entry_depths, graph_layers
from gcnn_engine.nn.architecture import PAPER, LayerSpec, levels_needed
from viz_gcnn.state.coarsening.replay import ReplayState
from viz_gcnn.state.jobs import for_page
from viz_gcnn.state.workspace import Workspace

MODES = {
    "Matching, step by step": "matching",
    "Pooling a signal": "pooling",
    "Why the tree is fast": "order",
    "The fake-node leak": "leak",
    "Two methods side by side": "compare",
    "Receptive fields": "field",
}
KRON = "kron"
#: Above this many nodes the eigenvalues take long enough to be found only on request.
_QUICK_SPECTRUM = 100_000


@dataclass(frozen=True, eq=False)
class Side:
    """One of two reductions that are being compared."""

    method: str
    seed: int
    reduced: Tree | Kron
    xy: tuple[Floats, ...]
    quality: pd.DataFrame


@dataclass(frozen=True, eq=False)
class MethodComparison:
    sides: tuple[Side, Side]
    pooled: Pooled
    #: Whether the tables hold the eigenvalue errors yet.
    has_spectrum: bool = False


@dataclass(frozen=True, eq=False)
class Fields:
    """The receptive fields of one node's units. See `entry_depths`."""

    tree: Tree
    layers: tuple[LayerSpec, ...]
    K: int
    node: int
    depths: Ints


class CoarseningState(ReplayState):
    page_choice = "mode"
    mode = param.Selector[str](objects=MODES, doc="Which side of coarsening to look at.")
    reduce = param.Selector[Reduce](
        objects={"Max": "max", "Mean": "mean"},
        doc="A cluster takes the largest of its members' values, or their mean.",
    )
    window = param.Integer(2, bounds=(1, None), doc="Levels in a pooling window: 2 is P4.")
    bias = param.Number(0.1, doc="What is added to the response; a fake node gets it too.")
    gain = param.Selector[int](
        objects={"−x": -1, "+x": 1},
        doc="The filter's response to the signal x, before the bias and the ReLU.",
    )
    rival = param.Selector[str](objects=["variation"], doc="The method to compare with.")
    rival_seed = param.Integer(0, bounds=(0, None), doc="The seed of the method to compare with.")
    shown = param.Selector[str](
        objects={"What is lost": "error", "What is kept": "restored", "The coarse graph": "graph"},
        doc="The error after pooling and unpooling, the signal after both, or the pooled signal.",
    )
    span = param.Selector[int](
        objects={"64 slots": 64, "256 slots": 256, "Everything": 0},
        doc="How much of the tree's order to show, round the selected node.",
    )
    architecture = param.String(
        PAPER, doc="GC32 is a convolution, P4 a pool of 4 and FC512 a dense layer."
    )
    depth = param.Integer(3, bounds=(1, None), doc="The unit comes after this many layers.")

    pooled = param.ClassSelector(class_=Pooled, doc="The workspace's signal on every level.")
    comparison = param.ClassSelector(class_=MethodComparison, doc="The two side by side.")
    fields = param.ClassSelector(class_=Fields, doc="The receptive fields.")
    problem = param.String(doc="Why the page in sight has nothing to show.")

    def __init__(self, workspace: Workspace, **settings: Any) -> None:
        super().__init__(workspace, **settings)
        shared, own = workspace.param, self.param
        own.rival.objects = shared.method.names | {"Kron reduction": KRON}
        self._problems: dict[str, str] = {}
        self.follow(self._pool, own.hierarchy, own.mode, own.reduce, shared.signal)
        self.follow(self._follow_impulse, shared.node)
        self.follow(self._compare, own.pooled, own.mode, own.rival, own.rival_seed)
        self.follow(self._trace, own.hierarchy, own.mode, own.architecture, shared.K, shared.node)

    def is_current(self, result: Any) -> bool:
        """Whether ``result`` was made from the tree in sight."""
        if result is None or self.current is None:
            return False
        if isinstance(result, Fields):  # its tree may be deeper
            return result.tree.graphs[0] is self.workspace.graph
        return (result.pooled if isinstance(result, MethodComparison) else result).tree is self.tree

    @property
    def is_small(self) -> bool:
        """Whether the graph is so small that a comparison gets its eigenvalue errors unasked."""
        return bool(self.workspace.graph.n_nodes <= _QUICK_SPECTRUM)

    def find_eigenvalues(self) -> None:
        """Add the eigenvalue errors to the comparison."""
        if (before := self.comparison) is None or "comparison" in self._awaited:
            return
        signal, reduce = before.pooled.values[0], before.pooled.reduce

        def work() -> MethodComparison:
            left, right = (
                replace(side, quality=quality(side.reduced, signal, reduce))
                for side in before.sides
            )
            return MethodComparison((left, right), before.pooled, has_spectrum=True)

        # Under the comparison's key, so that a new one ends it. If it is cancelled, that one stays.
        done = partial(setattr, self, "comparison")
        self.workspace.jobs.run(f"{self.name} comparison", "Comparing eigenvalues", work, done)

    def _run(self, result: str, label: str, work: Callable[[], object]) -> None:
        def failed(problem: Exception) -> None:
            if isinstance(problem, ge.InputError):
                self._explain(result, for_page(problem.message))
            else:
                self.report(problem, f"{self.name} {result}", lambda: self.active)

        def done(value: object) -> None:
            setattr(self, result, value)
            if isinstance(value, MethodComparison) and self.is_small:
                self.find_eigenvalues()

        self._explain(result, "")
        self.compute(result, label, work, done, failed)

    def withdraw(self, result: str) -> None:
        super().withdraw(result)
        self._explain(result, "")

    def _explain(self, result: str, problem: str) -> None:
        self._problems[result] = problem
        self.problem = max(self._problems.values())

    def _pool(self) -> None:
        if (now := self.current) and self.mode not in ("matching", "field"):
            tree, signal, reduce = now.tree, self.workspace.signal_values(), self.reduce
            self._run("pooled", "Pooling", lambda: pool(tree, signal, reduce))
        else:
            self.withdraw("pooled")

    def _follow_impulse(self) -> None:
        if self.workspace.signal == SignalKind.IMPULSE:
            self._pool()

    def _compare(self) -> None:
        pooled, hierarchy, known = self.pooled, self.hierarchy, self.comparison
        if self.mode != "compare" or not (pooled and hierarchy and pooled.tree is hierarchy.tree):
            self.withdraw("comparison")
            return
        tree, xy, method, seed = hierarchy.tree, hierarchy.xy[0], self.rival, self.rival_seed
        graph, made_by = tree.graphs[0], (str(tree.method), tree.seed or 0)

        def rival() -> tuple[Tree | Kron, tuple[Floats, ...]]:
            for side in known.sides[1:] if known else ():
                made = side.reduced.graphs[0], side.reduced.levels, side.method, side.seed
                if made == (graph, tree.levels, method, seed):
                    return side.reduced, side.xy
            if method == KRON:
                kron = kron_reduce(graph, tree.levels, seed)
                return kron, tuple(xy[kept] for kept in kron.kept)
            other = ge.coarsen(graph, tree.levels, method, seed)
            return other, other.centres(xy)

        def side(name: str, seed: int, reduced: Tree | Kron, xy: tuple[Floats, ...]) -> Side:
            table = quality(reduced, pooled.values[0], pooled.reduce, eigenvalues=False)
            return Side(name, seed, reduced, xy, table)

        def work() -> MethodComparison:
            own = side(*made_by, tree, hierarchy.xy)
            return MethodComparison((own, side(method, seed, *rival())), pooled)

        self._run("comparison", "Comparing", work)

    def _trace(self) -> None:
        if self.current is None or self.mode != "field":
            self.withdraw("fields")
            return
        shown, architecture = self.current.tree, self.architecture
        method, seed = str(shown.method), shown.seed or 0
        K, node, visit = self.workspace.K, self.workspace.node, self.visit

        def work() -> Fields:
            layers, tree = tuple(graph_layers(architecture)), shown
            if not layers:
                raise ge.InputError(f"Give an architecture, such as {PAPER}.")
            needed = levels_needed(layers)
            if needed > tree.levels:  # the same seed gives the same first levels
                tree = ge.coarsen(tree.graphs[0], needed, method, seed, visit=visit)
            return Fields(tree, layers, K, node, entry_depths(tree, architecture, K, node))

        self._run("fields", "Tracing the receptive field", work)
