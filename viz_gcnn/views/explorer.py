"""All the dashboards as tabs of one page, sharing one graph and one selected node."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, urlencode

import panel as pn
import panel_material_ui as pmui
import param
from panel_material_ui.template.base import Page

import viz_gcnn
from gcnn_engine.base.errors import InputError
from viz_gcnn.state import link
from viz_gcnn.state.explorer import TABS, ExplorerState, Tab
from viz_gcnn.state.reload import KeptGraphs
from viz_gcnn.state.tour import STEPS
from viz_gcnn.state.workspace import OPENING
from viz_gcnn.views import chrome, session, share, tour, widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.components import RedrawOnResize, StoredToken

_THEME = {
    "light": {"palette": {"primary": {"main": "#1b5e94"}}, "typography": {"fontSize": 13}},
    "dark": {"palette": {"primary": {"main": "#6db5e8"}}, "typography": {"fontSize": 13}},
}
_ON_HEADER = """
.MuiFormLabel-root, .MuiSvgIcon-root { color: #ffffffcc !important }
.MuiInputBase-root { color: #fff !important }
.MuiOutlinedInput-notchedOutline { border-color: #ffffff77 !important }
"""


class Explorer(View[ExplorerState]):
    """Every dashboard. ``explorer["Filter"]`` is that tab's view; ``explorer.tab`` is in sight."""

    tab: str

    def __init__(self, graph: Any = None, **settings: Any) -> None:
        super().__init__(graph, **settings)
        self._views: dict[str, View] = {}
        self._watch_for_link(self.workspace, None)
        self._watch_for_link(self.state, "")
        self.workspace.param.watch(self._link_changed, ["graph", "node"])
        self.state.follow(self._take_step, self.state.param.tour)

    def __getitem__(self, tab: str) -> View:
        return self._view(tab, active=True)

    @property
    def query(self) -> str:
        """What is on screen, as the query of a URL. Set it to go there."""
        states = {"": self.state} | {tab: view.state for tab, view in self._views.items()}
        number = self.state.tour  # 0 when the tour is not on
        start = STEPS[number - 1].query if number else {}
        step = {"tour": number} if number else {}
        return urlencode(step | link.describe(self.workspace, states, start), safe=",")

    @query.setter
    def query(self, text: str) -> None:
        self._follow(dict(parse_qsl(text.removeprefix("?"))))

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
        address = share.Address(width=0, height=0, margin=0)  # type: ignore[no-untyped-call]
        pickers, actions = self._pickers(), self._actions()
        for picker in pickers:
            picker.stylesheets = [*picker.stylesheets, _ON_HEADER]
        actions.styles = {"position": "absolute", "top": "4px", "right": "0", "z-index": "2"}
        waiting = widgets.Text("Looking for your graph…", margin=16)
        tabs = pn.Column(waiting, actions, sizing_mode="stretch_width")

        def begin() -> None:
            self._follow(query | {"tab": Tab.TRAINING} if "run" in query else query)
            self.draw_later(lambda: setattr(address, "query", self.query), self.state.param.changed)
            tabs[0] = self._tabs()

        stored = self._kept_graphs(begin, reopen="node" in query and "example" not in query)
        notices = chrome.notices(self.workspace.jobs)
        contents = [tour.tour_strip(self), tabs, notices, address, stored]
        return Page(
            title="viz-gcnn",
            header=[pn.HSpacer(), *pickers],
            main=[
                pn.Column(*contents, RedrawOnResize(), sizing_mode="stretch_width", margin=(0, 8))
            ],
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

    def _view(self, tab: str, active: bool) -> View:
        if tab not in self._views:
            self._views[tab] = view = getattr(viz_gcnn, TABS[tab])(self.workspace, active=active)
            self._watch_for_link(view.state, tab)
        return self._views[tab]

    def _watch_for_link(self, owner: param.Parameterized, tab: str | None) -> None:
        if names := [name for where, name in link.FIELDS.values() if where == tab]:
            owner.param.watch(self._link_changed, names)

    def _link_changed(self, *_: object) -> None:
        self.state.param.trigger("changed")

    def _follow(self, query: Mapping[str, str]) -> None:
        """Go where a link leads. The tabs are paused, so that none draws a half-way state."""
        step, bad = query.get("tour", "0"), []
        if step not in map(str, range(len(STEPS) + 1)):
            bad.append(f"tour={step[:40]}")
        elif "tour" in query:
            self.state.tour = int(step)
        for view in self._views.values():
            view.state.active = False
        rest = {key: value for key, value in query.items() if key != "tab"}
        for part in (rest, {"tab": query["tab"]} if "tab" in query else {}):
            bad += link.follow(
                part,
                self.workspace,
                lambda tab: self._view(tab, False).state if tab else self.state,
            )
        self._activate()
        if bad:
            self.workspace.jobs.fail(
                InputError(f"Ignored this part of the link: {', '.join(bad)}.")
            )

    def _activate(self) -> None:
        for tab, view in self._views.items():
            view.state.active = tab == self.state.tab

    def _take_step(self) -> None:
        if self.state.tour:
            with pn.io.hold():  # so that the controls get their final values only
                self._follow(STEPS[self.state.tour - 1].query)
        self._link_changed()

    def _pickers(self) -> list[Any]:
        return [chrome.graph_picker(self.workspace), chrome.node_finder(self.workspace)]

    def _actions(self) -> Any:
        start = widgets.button(
            "Take the tour",
            lambda: setattr(self, "tour", 1),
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
            self._activate()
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
