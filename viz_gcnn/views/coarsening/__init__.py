"""The Coarsening tab."""

from typing import Any

import panel_material_ui as pmui

from gcnn_engine.coarsening import MAX_LEVELS, METHODS
from viz_gcnn.state.coarsening.studies import CoarseningState
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.coarsening.compare import MethodsPage
from viz_gcnn.views.coarsening.field import FieldPage
from viz_gcnn.views.coarsening.leak import LeakPage
from viz_gcnn.views.coarsening.matching import MatchingPage
from viz_gcnn.views.coarsening.pooling import OrderPage, PoolingPage
from viz_gcnn.views.pages import paged

_PAGES: dict[str, Any] = {
    page.key: page
    for page in (MatchingPage, PoolingPage, OrderPage, LeakPage, MethodsPage, FieldPage)
}


class CoarseningView(View[CoarseningState]):
    """How a graph is matched into a binary tree, and what pooling along it keeps and loses.

    ``view.level`` and ``view.decision`` say what is in sight, and ``view.tree`` is the result.
    """

    default_example = "grid"
    saved_page = "coarsening.html"

    def build(self) -> Any:
        state, shared = self.state, self.workspace.param
        summary = widgets.Text(muted=True)

        def describe() -> None:
            summary.say("{}", METHODS[self.workspace.method].summary)

        self.draw(describe, shared.method)
        depth = widgets.number(shared.levels, "Levels", end=MAX_LEVELS, width=84, sizing_mode=None)
        top = [
            widgets.select(state.param.mode, "Look at"),
            pmui.Row(widgets.select(shared.method, "Method"), depth, sizing_mode="stretch_width"),
            summary,
        ]
        clusters = widgets.download(
            "Cluster assignment (CSV)",
            "clusters.csv",
            state.assignment,
            "Each node's slot and its cluster on every level.",
        )
        seed = widgets.number(state.param.seed, "Seed")
        advanced = [seed, self.when_ready(clusters, "hierarchy")]
        return paged(self, state.param.mode, _PAGES, top, advanced)
