"""The state of the Spectrum tab: the Fourier modes, and a signal in both domains."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import param

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError
from gcnn_engine.constructions import signals
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.laplacian import Laplacian
from gcnn_engine.spectra.analysis import Modes, energy_by_frequency, modes_of, roughness
from gcnn_engine.spectra.density import Distribution, spectrum
from viz_gcnn.state.filter.design import PRESETS, Design, DesignState
from viz_gcnn.state.jobs import for_page
from viz_gcnn.state.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Fourier:
    graph: Graph
    lap: Laplacian
    eigenvalues: Distribution
    #: The modes, or the reason why there are none.
    modes: Modes | str


@dataclass(frozen=True, eq=False)
class Signal:
    values: Floats
    energy: Distribution
    roughness: float


@dataclass(frozen=True, eq=False)
class Transform:
    graph: Graph
    design: Design
    eigenvalues: Distribution
    before: Signal
    after: Signal


class SpectrumState(DesignState):
    page = param.Selector[str](
        objects={"Fourier modes": "modes", "A signal": "signal"},
        doc="The graph's own waves, or a signal as a sum of them.",
    )
    preset = param.Selector[str](objects=PRESETS, default="low-pass")
    cut = param.Number(0.15)
    mode = param.Integer(3, bounds=(0, None), doc="The Fourier mode shown, counted from 0.")
    brush = param.Selector[float](
        objects={"Pan": 0.0, "Paint +1": 1.0, "Paint −1": -1.0},
        doc="What dragging on the left picture does.",
    )

    fourier = param.ClassSelector(class_=Fourier, doc="The eigenvalues and the modes.")
    transform = param.ClassSelector(class_=Transform, doc="The signal, before and after.")

    def __init__(self, workspace: Workspace, **settings: Any) -> None:
        super().__init__(workspace, **settings)
        shared, own = workspace.param, self.param
        own.watch(self._limit_mode, ["mode", "fourier"])
        self.follow(self._find_modes, shared.graph, own.laplacian, own.page)
        self.follow(self._transform, *self.design_inputs(), shared.signal, shared.node, own.page)

    @property
    def filters_measurements(self) -> bool:
        return self.page == "signal" and super().filters_measurements

    def paint(self, stroke: Floats) -> None:
        """Paint along these points of the drawing, starting from a blank signal."""
        workspace = self.workspace
        own = workspace.signal == signals.SignalKind.OWN
        values = workspace.signal_values() if own else np.zeros(workspace.graph.n_nodes)
        workspace.set_signal(signals.painted(values, workspace.xy, stroke, self.brush or 1.0))

    def wipe(self) -> None:
        self.workspace.set_signal(np.zeros(self.workspace.graph.n_nodes))

    def _find_modes(self) -> None:
        if self.page != "modes":
            return
        designer = self.designer()

        def work() -> Fourier:
            lap = designer().lap
            try:
                return Fourier(lap.graph, lap, spectrum(lap), modes_of(lap))
            except InputError as reason:
                return Fourier(lap.graph, lap, spectrum(lap), for_page(reason.message))

        self.compute("fourier", "Finding the Fourier modes", work)

    def _limit_mode(self, *_: object) -> None:
        """A mode past the last one that was found means that one."""
        found = self.fourier
        if found and self.is_current(found) and not isinstance(found.modes, str):
            self.mode = min(self.mode, len(found.modes.basis.values) - 1)

    def _transform(self) -> None:
        if self.page != "signal":
            return
        designer, x, last = self.designer(), self.workspace.signal_values(), self.transform

        def work() -> Transform:
            design = designer()
            lap = design.lap

            def studied(values: Floats) -> Signal:
                return Signal(values, energy_by_frequency(lap, values), roughness(lap, values))

            same = last and last.design.lap is lap and np.array_equal(last.before.values, x)
            before = last.before if last and same else studied(x)
            after = studied(design.filter.apply(lap, x))
            return Transform(lap.graph, design, spectrum(lap), before, after)

        self.compute("transform", "Transforming the signal", work)
