"""A dashboard with several pages, which share the top of its control column."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

import panel as pn
import param

from gcnn_engine.graphs.graph import Graph
from viz_gcnn.state.base import TabState
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View


class Page(Protocol):
    #: What goes under the shared controls, what fills the rest, and what is folded away.
    controls: list[Any]
    columns: list[Any]
    advanced: list[Any]


def paged[State: TabState](
    view: View[State],
    choice: param.Parameter[Any],
    pages: Mapping[str, Callable[[View[State], State], Page]],
    shared: list[Any],
    advanced: list[Any],
) -> Any:
    """Show the page that the state's parameter ``choice`` names. Each is built on first use."""
    built: dict[str, Page] = {}
    own, folded = (pn.Column(sizing_mode="stretch_width") for _ in range(2))
    controls = widgets.controls(*shared, own, widgets.folded("More settings", *advanced, folded))
    layout = widgets.dashboard()

    def turn() -> None:
        name = getattr(view.state, str(choice.name))
        if name not in built:
            built[name] = pages[name](view, view.state)
        own.objects, folded.objects = built[name].controls, built[name].advanced
        layout.objects = [controls, *built[name].columns]

    view.draw(turn, choice)
    return layout


def clear_when_stale(
    view: View,
    choice: param.Parameter[Any],
    page: str,
    result_graph: Callable[[], Graph | None],
    blank: Callable[[], None],
) -> None:
    """Call ``blank`` when the page is in sight and its result is missing or of another graph.

    Otherwise slow, failed or cancelled work would leave the last graph's picture under a new name.
    """
    state, workspace = view.state, view.workspace

    def update() -> None:
        in_sight = state.active and getattr(state, str(choice.name)) == page
        if in_sight and result_graph() is not workspace.graph:
            blank()

    view.draw(update, workspace.param.graph, state.param.active, choice)
