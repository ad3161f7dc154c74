"""All the dashboards as tabs of one page, sharing one graph and one selected node."""

from typing import Any

import panel as pn
import panel_material_ui as pmui
import param
from panel_material_ui.template.base import Page

import viz_gcnn
from viz_gcnn.state.base import TabState
from viz_gcnn.views import chrome
from viz_gcnn.views.base import View

#: Each tab's view, by its public name. A view is imported and built when its tab is first opened.
TABS = {
    "Filter": "FilterView",
    "Coarsening": "CoarseningView",
    "Training": "TrainingView",
    "Graph": "GraphView",
    "Spectrum": "SpectrumView",
    "Motifs": "MotifView",
}
_THEME = {
    "light": {"palette": {"primary": {"main": "#1b5e94"}}, "typography": {"fontSize": 13}},
    "dark": {"palette": {"primary": {"main": "#6db5e8"}}, "typography": {"fontSize": 13}},
}
_ON_HEADER = """
.MuiFormLabel-root, .MuiSvgIcon-root { color: #ffffffcc !important }
.MuiOutlinedInput-notchedOutline { border-color: #ffffff77 !important }
"""


class ExplorerState(TabState):
    tab: param.Selector[Any] = param.Selector(objects=list(TABS), doc="The tab in sight.")


class Explorer(View):
    """Every dashboard. ``explorer["Filter"]`` is that tab's view; ``explorer.tab`` is in sight."""

    state_type = ExplorerState

    def __init__(self, graph: Any = None, **settings: Any) -> None:
        super().__init__(graph, **settings)
        self._views: dict[str, View] = {}

    def __getitem__(self, tab: str) -> View:
        if tab not in self._views:
            self._views[tab] = getattr(viz_gcnn, TABS[tab])(self.workspace)
        return self._views[tab]

    def build(self) -> Any:
        return pn.Column(pn.Row(*self._pickers()), self._tabs(), sizing_mode="stretch_width")

    def page(self) -> Any:
        """The explorer as a whole page, for serving."""
        notices = chrome.notices(self.workspace.jobs)
        pickers = self._pickers()
        for picker in pickers:
            picker.stylesheets = [_ON_HEADER]
        return Page(
            title="viz-gcnn",
            header=[pn.HSpacer(), *pickers],
            main=[pn.Column(self._tabs(), notices, sizing_mode="stretch_width", margin=(0, 8))],
            theme_config=_THEME,
            sx={
                ".header": {
                    "backgroundColor": "#17466e",
                    "backgroundImage": "none",
                    "color": "#fff",
                },
                ".title": {"fontSize": "1.5rem"},
            },
        )

    def _pickers(self) -> list[Any]:
        return [chrome.graph_picker(self.workspace), chrome.node_finder(self.workspace)]

    def _tabs(self) -> Any:
        holders = {tab: pn.Column(sizing_mode="stretch_width", margin=(6, 0, 0, 0)) for tab in TABS}
        look = {".MuiTab-root": {"textTransform": "none", "fontSize": "0.95rem"}}
        tabs = pmui.Tabs(*holders.items(), sizing_mode="stretch_width", margin=0, sx=look)

        def show() -> None:
            for tab, view in self._views.items():
                view.state.active = tab == self.state.tab
            if not holders[self.state.tab].objects:
                holders[self.state.tab].objects = [self[self.state.tab].body]
            tabs.active = list(TABS).index(self.state.tab)

        self.draw(show, self.state.param.tab)
        tabs.param.watch(lambda event: setattr(self, "tab", list(TABS)[event.new]), "active")
        return tabs
