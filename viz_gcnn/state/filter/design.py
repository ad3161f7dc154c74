"""The choice of a filter: a preset, a drawn response, or coefficients typed one by one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
import param

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError
from gcnn_engine.filters import responses
from gcnn_engine.filters.base import Response, coefficients, gains_of
from gcnn_engine.filters.chebyshev import Chebyshev
from gcnn_engine.graphs.laplacian import Kind, Laplacian
from viz_gcnn.state.base import TabState
from viz_gcnn.state.workspace import MAX_K

PRESETS = {
    "Heat": "heat",
    "Low-pass": "low-pass",
    "Band-pass": "band-pass",
    "High-pass": "high-pass",
    "A single Tₖ": "single",
    "Drawn by you": "drawn",
    "Your coefficients": "custom",
}
LAPLACIANS = {"Automatic": "auto", "Normalised": "normalized", "Combinatorial": "combinatorial"}
#: The parameters that choose a filter, besides the graph and K.
DESIGN = ("preset", "cut", "gains", "theta", "laplacian", "tight")
_CUTS = {"heat": 0.06, "low-pass": 0.2, "band-pass": 0.3, "high-pass": 0.4}
_HANDLES = 11


@dataclass(frozen=True, eq=False)
class Design:
    """A filter, with the Laplacian that it was made for and the response that it aims at."""

    lap: Laplacian
    filter: Chebyshev
    target: Response

    def curves(self) -> tuple[Floats, Floats, Floats]:
        """Frequencies from 0 to lmax, with the gain wanted and the gain achieved at each."""
        grid = np.linspace(0, self.lap.lmax, 301)
        return grid, gains_of(self.target, grid), self.filter.response(self.lap, grid)

    @property
    def error(self) -> float:
        """The largest gap between the two."""
        _, wanted, achieved = self.curves()
        return float(np.abs(wanted - achieved).max())

    def handles(self) -> tuple[Floats, Floats]:
        """Points on the target by which it can be redrawn."""
        places = np.linspace(0, self.lap.lmax, _HANDLES)
        return places, gains_of(self.target, places)


class DesignState(TabState):
    preset = param.Selector[str](objects=PRESETS, default="band-pass", doc="The response to fit.")
    cut = param.Number(
        0.3,
        bounds=(0.01, 1),
        step=0.01,
        doc="Where the response falls, rises or peaks, as a share of λmax.",
    )
    gains = param.List([1.0, 0.0], doc="The drawn response: evenly spaced gains from 0 to lmax.")
    theta = param.List([1.0], doc="The coefficients of the preset 'custom'; zeros fill up to K.")
    laplacian = param.Selector[Kind | Literal["auto"]](
        objects=LAPLACIANS,
        doc="Automatic is normalised, but combinatorial for your measurements, to keep constants.",
    )
    tight = param.Boolean(
        False, doc="Fit over the normalised Laplacian's real spectrum, not all of 0 to 2."
    )

    @property
    def filters_measurements(self) -> bool:
        return self.workspace.signal_is_measured

    def accepts(self, name: str, value: Any) -> bool:
        fewest = {"gains": 2, "theta": 1}.get(name)
        return fewest is None or fewest <= len(value) <= MAX_K

    def design_inputs(self) -> list[param.Parameter[Any]]:
        """The parameters that a design depends on."""
        own = (self.param[name] for name in DESIGN)
        return [*own, self.workspace.param.graph, self.workspace.param.K]

    def designer(self) -> Callable[[], Design]:
        """A function for a job to call, which makes the filter as it is set now."""
        kind = self.laplacian
        if kind == "auto":
            # A normalised low-pass distorts even a constant, which measurements cannot afford.
            kind = "combinatorial" if self.filters_measurements else "normalized"
        make_lap, K = self.workspace.laplacian(kind, self.tight), self.workspace.K
        preset, cut, gains, theta = self.preset, self.cut, self.gains, self.theta

        def design() -> Design:
            lap = make_lap()
            if preset in ("single", "custom"):
                given = [0] * (K - 1) + [1] if preset == "single" else (theta + [0] * K)[:K]
                chosen = Chebyshev(given, lap.lmax)
                return Design(lap, chosen, partial(chosen.response, lap))
            if preset == "drawn":
                target = responses.interpolated(gains, lap.lmax)
            else:
                target = responses.preset(preset, cut, lap.lmax)
            return Design(lap, Chebyshev.fit(target, lap, K, exact_at_zero=True), target)

        return design

    def choose(self, preset: str) -> None:
        """Take a preset at a cut-off that suits it. The editable ones start from what is shown."""
        if preset == "drawn":
            self.param.update(preset=preset, gains=self.designer()().handles()[1].tolist())
        elif preset == "custom":
            self.param.update(preset=preset, theta=self.designer()().filter.theta.tolist())
        else:
            self.param.update(preset=preset, cut=_CUTS.get(preset, self.cut))

    def move_gain(self, index: int, gain: float) -> None:
        gains = self.designer()().handles()[1].tolist()
        gains[index] = gain
        self.param.update(preset="drawn", gains=gains)

    def move_coefficient(self, k: int, value: float) -> None:
        theta = self.designer()().filter.theta.tolist()
        theta[k] = value
        self.param.update(preset="custom", theta=theta)

    def type_coefficients(self, text: str) -> None:
        """Take numbers separated by commas or spaces. K becomes their count."""
        theta = coefficients("The coefficients", text.replace("−", "-").replace(",", " ").split())
        if len(theta) > MAX_K or np.abs(theta).max() > 1e30:
            raise InputError(f"Give at most {MAX_K} coefficients, none larger than 1e30.")
        self.param.update(preset="custom", theta=theta.tolist())
        self.workspace.K = len(theta)
