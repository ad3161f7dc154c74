"""All the dashboards as tabs of one page, sharing one graph and one selected node."""

from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, urlencode

import panel as pn
import panel_material_ui as pmui
from panel_material_ui.template.base import Page

import viz_gcnn
from viz_gcnn.state.explorer import TABS, ExplorerState, Tab
from viz_gcnn.state.link import BUILD, Links
from viz_gcnn.state.reload import KeptGraphs
from viz_gcnn.state.settings import in_words
from viz_gcnn.state.workspace import OPENING
from viz_gcnn.views import chrome, session, share, tour, widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.components import ConnectionNotice, RedrawOnResize, StoredToken

_THEME = {
    "light": {"palette": {"primary": {"main": "#1b5e94"}}, "typography": {"fontSize": 13}},
    "dark": {"palette": {"primary": {"main": "#6db5e8"}}, "typography": {"fontSize": 13}},
}
_CAVEAT = {"font-size": "12px", "line-height": "1.25", "text-align": "right", "color": "#ffffffdd"}
_ON_HEADER = """
.MuiFormLabel-root, .MuiSvgIcon-root { color: #ffffffcc !important }
.MuiInputBase-root { color: #fff !important }
.MuiOutlinedInput-notchedOutline { border-color: #ffffff77 !important }
"""


class Explorer(View[ExplorerState]):
    """Every dashboard. ``explorer["Filter"]`` is that tab's view; ``explorer.tab`` is in sight."""

    tab: str

    def __init__(self, graph: Any = None, **settings: Any) -> None:
        step = settings.pop("tour", 0)
        super().__init__(graph, **settings)
        self._views: dict[str, View] = {}
        self._links = Links(self.state, self._open_section)
        self.state.tour = step

    def __getitem__(self, tab: str) -> View:
        view: View = self._view(tab, active=True)
        return view

    @property
    def query(self) -> str:
        """What is on screen, as the query of a URL. Set it to go there."""
        return urlencode(self._links.describe(), safe=",:")

    @query.setter
    def query(self, text: str) -> None:
        query = dict(parse_qsl(text.removeprefix("?"), keep_blank_values=True))
        self.pushing(self._links.follow)(query)

    @property
    def omitted(self) -> str:
        """What is on screen that `query` cannot hold, in words; empty if it holds everything."""
        omitted = self._links.omitted()
        return in_words(omitted) if omitted else ""

    def python(self) -> str:
        return self[self.state.tab].python()

    def build(self) -> Any:
        pickers = pn.Row(
            *self._pickers(), pn.HSpacer(), self._actions(), sizing_mode="stretch_width"
        )
        return pn.Column(pickers, tour.tour_strip(self), self._tabs(), sizing_mode="stretch_width")

    def page(self) -> Any:
        """The explorer as a whole page, for serving. It starts from the visitor's URL."""
        given = pn.state.session_args or {}
        query = {key: values[-1].decode(errors="replace") for key, values in given.items()}
        self._links.served = self.workspace.graph
        address = share.Address(width=0, height=0, margin=0)  # type: ignore[no-untyped-call]
        connection = ConnectionNotice(width=0, height=0, margin=0)  # type: ignore[no-untyped-call]
        caveat = widgets.Text(align="center", styles=_CAVEAT, css_classes=["omitted"])
        pickers, actions = self._pickers(), self._actions()
        for picker in pickers:
            picker.stylesheets = [*picker.stylesheets, _ON_HEADER]
        actions.styles = {"position": "absolute", "top": "4px", "right": "0", "z-index": "2"}
        waiting = widgets.Text("Looking for your graph…", margin=16)
        tabs = pn.Column(waiting, actions, sizing_mode="stretch_width")

        def write_address() -> None:
            address.query = self.query + ("&theme=dark" if page.dark_theme else "")
            omitted = self.omitted
            caveat.say("This page's link leaves out {}." if omitted else "", omitted)

        def begin() -> None:
            self._links.follow(query | {"tab": Tab.TRAINING} if "run" in query else query)
            self.draw_later(write_address, self.state.param.changed, page.param.dark_theme)
            tabs[0] = self._tabs()

        notices = chrome.notices(self.workspace.jobs)
        notices.styles = notices.styles | {"position": "fixed"}  # the page may outgrow the window
        contents = [tour.tour_strip(self), tabs, notices, address, connection, RedrawOnResize()]
        main = pn.Column(*contents, sizing_mode="stretch_width", margin=(0, 8))
        page = Page(
            title="viz-gcnn",
            header=[caveat, *pickers],
            main=[main],
            theme_config=_THEME,
            sx={
                ".header": {
                    "backgroundColor": "#17466e",
                    "backgroundImage": "none",
                    "color": "#fff",
                },
                ".title": {"fontSize": "1.5rem"},
                ".main-scroll": {"marginBottom": "22px"},  # for the line of help
            },
        )
        main.append(self._kept_graphs(begin, reopen="graph" in query))
        return page

    def tools(self) -> list[Any]:
        return []  # they sit beside the tabs

    def _kept_graphs(self, begin: Callable[[], None], reopen: bool) -> Any:
        """The token by which the page finds its graphs after a reload.

        Only the browser has it. So if the address speaks of a graph of the user's own, to
        ``reopen``, the page does not ``begin`` on another one before the browser has answered.
        """
        kept = KeptGraphs(self.workspace)
        stored = StoredToken(slot="graphs", width=0, height=0, margin=0)  # type: ignore[no-untyped-call]

        def found(token: str) -> None:
            lost = bool(token) and not kept.restore(token, reopen)
            if reopen:
                begin()
            if lost:
                kept.report_loss()
                stored.spent = True

        # Changes made while the page is still loading would not reach it.
        stored.param.watch(lambda event: session.when_loaded(partial(found, event.new)), "found")
        self.draw(lambda: setattr(stored, "token", kept.register()), self.workspace.param.graphs)
        session.on_close(kept.close)
        if not reopen:
            begin()
        return stored

    def _view(self, tab: str, active: bool) -> Any:
        if tab not in self._views:
            self._views[tab] = view = getattr(viz_gcnn, TABS[tab])(self.workspace, active=active)
            self._links.add(tab, view.state)
            if tab == Tab.GRAPH:
                view.state.param.watch(lambda _: self._open_section(BUILD), "section")
        return self._views[tab]

    def _open_section(self, section: str) -> None:
        view = self._view(Tab.GRAPH if section == BUILD else section, active=False)
        if section == BUILD:
            self._links.add(BUILD, view.construct.state)

    def _pickers(self) -> list[Any]:
        return [chrome.graph_picker(self.workspace), chrome.node_finder(self.workspace)]

    def _actions(self) -> Any:
        start = widgets.button(
            "Take the tour",
            self.pushing(lambda: setattr(self, "tour", 1)),
            "Eight short steps, from convolution to training.",
            variant="text",
        )
        return pn.Row(start, *super().tools(), align="center")

    def _tabs(self) -> Any:
        holders = {tab: pn.Column(sizing_mode="stretch_width", margin=(6, 0, 0, 0)) for tab in TABS}
        narrow = {"@media (max-width: 1000px)": {"minWidth": 0, "px": 1.25}}
        look = {".MuiTab-root": {"textTransform": "none", "fontSize": "0.95rem", **narrow}}
        tabs = pmui.Tabs(*holders.items(), sizing_mode="stretch_width", margin=0, sx=look)

        def show() -> None:
            self._links.activate(self.state.tab)
            if not holders[self.state.tab].objects:
                holders[self.state.tab].objects = [self[self.state.tab].body]
            tabs.active = list(TABS).index(self.state.tab)

        def turned(event: Any) -> None:
            self.workspace.jobs.dismiss(None, OPENING, "page")  # they spoke of what was in sight
            self.tab = list(TABS)[event.new]

        def make_room() -> None:
            tabs.styles = {"--taken": f"{tour.HEIGHT if self.state.tour else 0}px"}

        self.draw(show, self.state.param.tab)
        self.draw(make_room, self.state.param.tour)
        tabs.param.watch(turned, "active")
        return tabs
