"""A dashboard with several pages, which share the top of its control column."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Protocol

import panel as pn
import param

from viz_gcnn.state.base import TabState, watch_all
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View


class Page(Protocol):
    #: What goes under the shared controls, what fills the rest, and what is folded away.
    controls: list[Any]
    columns: list[Any]
    advanced: list[Any]


class ResultPage[State: TabState]:
    """A page that shows results of its state, and only while they are current.

    Otherwise slow, failed or cancelled work would leave the last graph's picture under a new name.
    """

    #: The value of the state's `page_choice` that shows this page.
    key: ClassVar[str]

    def __init__(self, view: View, state: State) -> None:
        self.view, self.state, self.workspace = view, state, state.workspace
        self.controls: list[Any] = []
        self.columns: list[Any] = []
        self.advanced: list[Any] = []

    def clear(self) -> None:
        """Show that there is no current result."""
        raise NotImplementedError

    def follow(
        self, draw: Callable[[Any], None], *parameters: param.Parameter[Any], later: bool = False
    ) -> None:
        """Pass the first of ``parameters``, a result, to ``draw`` whenever one of them changes.

        Nothing is drawn out of sight. With ``later`` it is a side chart, as in `View.draw_later`.
        """
        state, stale = self.state, True

        def changed(*_: object) -> None:
            nonlocal stale
            stale = True

        def update() -> None:
            nonlocal stale
            if not state.active or getattr(state, state.page_choice) != self.key:
                return
            result = getattr(state, str(parameters[0].name))
            if not state.is_current(result):
                stale = True
                if not later:
                    self.clear()
            elif stale:
                stale = False
                draw(result)

        watch_all(changed, *parameters)
        context = state.param.active, state.param[state.page_choice], self.workspace.param.graph
        (self.view.draw_later if later else self.view.draw)(update, *parameters, *context)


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
            view.fade(*built[name].columns)
        own.objects, folded.objects = built[name].controls, built[name].advanced
        layout.objects = [controls, *built[name].columns]

    view.draw(turn, choice)
    return layout
