"""The Filter tab."""

from typing import Any

from viz_gcnn.state.filter.comparisons import FilterState
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.filter.design import design_controls, laplacian_controls
from viz_gcnn.views.filter.experiments import ExperimentsPage
from viz_gcnn.views.filter.families import FamiliesPage
from viz_gcnn.views.filter.kernel import KernelPage
from viz_gcnn.views.filter.pins import PinsPage
from viz_gcnn.views.pages import paged

_PAGES: dict[str, Any] = {
    page.key: page for page in (KernelPage, FamiliesPage, PinsPage, ExperimentsPage)
}


class FilterView(View[FilterState]):
    """A Chebyshev filter on the graph: its kernel at the selected node, and its response."""

    saved_page = "filter.html"

    def build(self) -> Any:
        state = self.state
        shared = [widgets.select(state.param.mode, "Look at"), *design_controls(self, state)]
        return paged(self, state.param.mode, _PAGES, shared, laplacian_controls(state))
