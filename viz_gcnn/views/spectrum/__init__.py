"""The Spectrum tab: the graph's Fourier modes, and a signal in both domains."""

from typing import Any

from viz_gcnn.state.spectrum import SpectrumState
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.pages import paged
from viz_gcnn.views.spectrum.modes import ModesPage
from viz_gcnn.views.spectrum.signal import SignalPage


class SpectrumView(View[SpectrumState]):
    """The graph Fourier transform: ``view.mode = 5`` shows a mode, ``view.page`` turns the page."""

    def build(self) -> Any:
        state = self.state
        return paged(
            self,
            state.param.page,
            {"modes": ModesPage, "signal": SignalPage},
            shared=[widgets.toggle(state.param.page)],
            advanced=[widgets.select(state.param.laplacian, "Laplacian")],
        )
