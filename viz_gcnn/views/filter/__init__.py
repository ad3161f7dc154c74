"""The Filter tab."""

from typing import Any

import panel as pn

from viz_gcnn.state.filter.kernel import FilterState
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.filter.design import design_controls, laplacian_controls
from viz_gcnn.views.filter.kernel import KernelPage

_PAGES: dict[str, Any] = {"kernel": KernelPage}


class FilterView(View):
    """A Chebyshev filter on the graph: its kernel at the selected node, and its response."""

    state_type = FilterState

    def build(self) -> Any:
        state, pages = self.state, {}
        own, advanced = (pn.Column(sizing_mode="stretch_width") for _ in range(2))
        controls = widgets.controls(
            widgets.select(state.param.mode, "Look at"),
            *design_controls(self, state),
            own,
            widgets.folded("More settings", *laplacian_controls(state), advanced),
        )
        layout = widgets.dashboard()

        def turn() -> None:
            if state.mode not in pages:
                pages[state.mode] = _PAGES[state.mode](self, state)
            page = pages[state.mode]
            own.objects, advanced.objects = page.controls, page.advanced
            layout.objects = [controls, *page.columns]

        self.draw(turn, state.param.mode)
        return layout
