"""One filter at one node: its kernel, the recurrence term by term, and a filtered signal."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import param

from gcnn_engine.base.arrays import Floats
from gcnn_engine.filters.locality import Kernel, kernel_at
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.hops import Ball, ball
from gcnn_engine.graphs.laplacian import Laplacian
from gcnn_engine.io.write import node_csv
from gcnn_engine.spectra.density import Distribution, spectrum
from viz_gcnn.state.filter.design import Design, DesignState
from viz_gcnn.state.workspace import Workspace

MODES = {
    "One filter": "kernel",
    "The families side by side": "families",
    "One filter at several nodes": "pins",
    "Two ways to break a filter": "experiments",
}


@dataclass(frozen=True, eq=False)
class KernelPicture:
    """All that the tab shows of one filter, computed together so that the parts agree."""

    graph: Graph
    design: Design
    node: int
    #: How many steps of the recurrence the kernel stands for.
    term: int
    #: Whether it is that term by itself, without its coefficient.
    alone: bool
    kernel: Kernel
    #: The nodes that all K terms reach.
    reach: Ball
    #: The chosen signal's name, and its values before and after filtering if it is being shown.
    signal: str
    before: Floats | None
    after: Floats | None

    @property
    def part(self) -> str:
        """Which of the filter's terms this shows; empty if all."""
        if self.alone:
            return f"term {self.term} alone"
        return "" if self.term == self.design.filter.K - 1 else f"terms 0 to {self.term}"


class KernelState(DesignState):
    page_choice = "mode"
    mode = param.Selector[str](
        objects=MODES, doc="One filter up close, or one of three comparisons."
    )
    show = param.Selector[str](
        objects={"Kernel": "kernel", "Signal": "signal", "Filtered": "filtered"},
        doc="The answer to an impulse, or a whole signal before or after filtering.",
    )
    term = param.Integer(
        None,
        bounds=(0, None),
        label="The recurrence, term by term",
        doc="Stop after this term; None is the whole sum.",
    )
    alone = param.Boolean(
        False, label="This term alone", doc="Show Tₖ by itself, in place of the sum up to it."
    )
    on_rings = param.Boolean(
        False,
        label="Arrange nodes by hops",
        doc="Arrange the nodes by their hops from the selected one.",
    )

    picture = param.ClassSelector(class_=KernelPicture, doc="The result.")
    eigenvalues = param.ClassSelector(class_=Distribution, doc="Once they are known.")

    def __init__(self, workspace: Workspace, **settings: Any) -> None:
        super().__init__(workspace, **settings)
        self._sought: Laplacian | None = None
        shared, own = workspace.param, self.param
        inputs = [shared.node, shared.signal, own.mode, own.show, own.term, own.alone]
        self.follow(self._compute, *self.design_inputs(), *inputs)

    @property
    def shows_signal(self) -> bool:
        """Whether the workspace's signal is on screen. The other pages ignore `show`."""
        return bool(self.mode == "kernel" and self.show != "kernel")

    @property
    def filters_measurements(self) -> bool:
        return self.shows_signal and super().filters_measurements

    def table(self) -> bytes:
        """What is shown, as CSV under the user's names."""
        picture: KernelPicture = self.ready("picture")
        lap, K = picture.design.lap, f"K={picture.design.filter.K}"
        terms = f"{picture.part} of {K}" if picture.part else K
        how = f"{terms}, {lap.label}, lmax={lap.lmax:.6g}"
        if picture.before is not None and picture.after is not None:
            columns = {picture.signal: picture.before, f"filtered ({how})": picture.after}
            return node_csv(lap.graph, columns)
        hops = pd.array(picture.kernel.hops(), dtype="Int64")
        title = f"kernel at {lap.graph.names[picture.node]} ({how})"
        return node_csv(lap.graph, {"hops": hops, title: picture.kernel.values})

    def _compute(self) -> None:
        if self.mode != "kernel":
            return
        designer, node, alone = self.designer(), self.workspace.node, self.alone
        last = self.workspace.K - 1
        term = last if self.term is None else min(self.term, last)
        signal = self.workspace.signal
        before = self.workspace.signal_values() if self.shows_signal else None

        def work() -> KernelPicture:
            design = designer()
            part = design.filter.basis_term(term) if alone else design.filter.partial_sum(term)
            after = None if before is None else part.apply(design.lap, before)
            kernel = kernel_at(part, design.lap, node)
            reach = kernel.support if term == last else ball(design.lap.graph, node, last)
            graph = design.lap.graph
            return KernelPicture(
                graph, design, node, term, alone, kernel, reach, signal, before, after
            )

        self.compute("picture", "Filtering", work)

    def eigenvalues_of(self, lap: Laplacian) -> Distribution | None:
        """The eigenvalues if they are known. If not they are sought, and `eigenvalues` changes."""
        if lap is not self._sought:
            self._sought = lap
            with param.parameterized.discard_events(self):
                self.eigenvalues = None
            self.compute("eigenvalues", "Finding the eigenvalues", lambda: spectrum(lap))
        return self.eigenvalues
