"""The Filter tab's comparisons: between families, between nodes, and with two broken filters."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import param

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError, check_choice
from gcnn_engine.filters import experiments
from gcnn_engine.filters.experiments import FAMILIES, Conditioning, FamilyResult, try_family
from gcnn_engine.filters.locality import Kernel, kernel_at
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.hops import ball
from viz_gcnn.state.filter.kernel import KernelState
from viz_gcnn.state.workspace import Workspace

MAX_PINS = 3


@dataclass(frozen=True, eq=False)
class FamilyTrials:
    graph: Graph
    node: int
    families: list[str]
    #: For each family, its trial or the reason why it declined.
    trials: list[FamilyResult | str]


@dataclass(frozen=True, eq=False)
class Pinned:
    graph: Graph
    kernels: list[Kernel]


@dataclass(frozen=True, eq=False)
class Instability:
    graph: Graph
    true_lmax: float
    used_lmax: float
    #: The size of each term with the true lmax, and with the one used.
    safe: Floats
    growth: Floats
    conditioning: Conditioning


class FilterState(KernelState):
    families = param.List(
        ["random", "spline", "chebyshev"],
        item_type=str,
        bounds=(3, 3),
        doc="The families side by side: keys of `FAMILIES`.",
    )
    pins = param.List(
        [], item_type=int, bounds=(0, MAX_PINS), doc="The nodes at which to compare one filter."
    )
    angle = param.Integer(0, bounds=(0, 180), step=15, doc="The direction of the 5×5 kernel.")
    lmax_share = param.Number(
        0.9,
        bounds=(0.5, 1.2),
        step=0.01,
        doc="Below 1, part of the spectrum falls outside the safe range.",
    )

    comparison = param.ClassSelector(class_=FamilyTrials, doc="The families' kernels.")
    pinned = param.ClassSelector(class_=Pinned, doc="The kernels at the pins.")
    instability = param.ClassSelector(class_=Instability, doc="The two experiments.")

    def __init__(self, workspace: Workspace, **settings: Any) -> None:
        super().__init__(workspace, **settings)
        common = [*self.design_inputs(), self.param.mode]
        workspace.param.watch(lambda _: setattr(self, "pins", []), "graph")
        self.follow(self._compare, *common, self.param.families, workspace.param.node)
        self.follow(self._pin, *common, self.param.pins, workspace.param.node)
        self.follow(self._experiment, *common, self.param.lmax_share)

    def accepts(self, name: str, value: Any) -> bool:
        allowed = {"families": FAMILIES, "pins": range(self.workspace.graph.n_nodes)}.get(name)
        return all(each in allowed for each in value) if allowed else super().accepts(name, value)

    def pin(self, node: int) -> None:
        """Pin a node in place of the one that has been pinned longest."""
        self.pins = [*(other for other in self._pins() if other != node), node][-MAX_PINS:]
        self.workspace.node = node

    def oriented(self) -> tuple[Floats, Floats, float]:
        """An ordinary 5×5 kernel, the nearest graph filter, and how much of it that captures."""
        target = experiments.oriented_kernel(self.angle)
        return target, *experiments.nearest_graph_kernel(target, self.workspace.K)

    def _pins(self) -> list[int]:
        """The user's pins; else nodes that differ in degree, or on a grid only in place."""
        graph, node = self.workspace.graph, self.workspace.node
        if self.pins:
            return [pin for pin in self.pins if pin < graph.n_nodes]
        near = ball(graph, node, 3 if graph.grid_shape else 15).nodes
        if graph.grid_shape:
            others = near[[-1, -len(near) // 3]]
        else:
            others = near[np.argsort(graph.degrees[near], kind="stable")[[-1, 0]]]
        return list(dict.fromkeys([node, *others.tolist()]))

    def _compare(self) -> None:
        if self.mode != "families":
            return
        designer, node, families = self.designer(), self.workspace.node, list(self.families)
        K = self.workspace.K

        def work() -> FamilyTrials:
            design = designer()
            trials: list[FamilyResult | str] = []
            for family in families:
                check_choice("A family", family, FAMILIES)
                try:
                    trials.append(try_family(family, design.target, design.lap, K, node))
                except InputError as reason:
                    trials.append(str(reason))
            return FamilyTrials(design.lap.graph, node, families, trials)

        self.compute("comparison", "Comparing the families", work)

    def _pin(self) -> None:
        if self.mode != "pins":
            return
        designer, pins = self.designer(), self._pins()

        def work() -> Pinned:
            design = designer()
            return Pinned(design.lap.graph, [kernel_at(design.filter, design.lap, n) for n in pins])

        self.compute("pinned", "Filtering", work)

    def _experiment(self) -> None:
        if self.mode != "experiments":
            return
        designer, share = self.designer(), self.lmax_share

        def work() -> Instability:
            design = designer()
            lap, K = design.lap, max(design.filter.K, 40)
            true, growth = experiments.growth_with_low_lmax(lap, share, K)
            conditioning = experiments.conditioning(design.target, lap, K)
            safe = experiments.growth(lap, true, K)
            return Instability(lap.graph, true, share * true, safe, growth, conditioning)

        self.compute("instability", "Running the experiments", work)
