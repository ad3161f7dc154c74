"""What every dashboard has in common."""

import threading
from collections.abc import Callable, Hashable
from difflib import get_close_matches
from functools import cached_property
from inspect import cleandoc
from types import get_original_bases
from typing import TYPE_CHECKING, Any, ClassVar, get_args

import panel as pn
import param

from viz_gcnn.plots.canvas import GraphCanvas
from viz_gcnn.state.base import TabState, watch_all
from viz_gcnn.state.snippet import python_for
from viz_gcnn.state.workspace import Workspace
from viz_gcnn.views import chrome, components, session, share

_SIDE_CHART_DELAY = 0.05


class View[State: TabState = TabState](pn.viewable.Viewer):
    """A dashboard: `state` holds its settings and results, `workspace` what it shares with others.

    The parameters of both can be given to the constructor, and read and set on the view itself:
    ``view.K = 5``, ``view.node_name = "Ada"``, ``view.graph = other``. Other names are refused.
    A subclass names its state in its base: ``class FilterView(View[FilterState])``. Its docstring
    then lists the parameters.
    """

    #: The example shown when no graph is given.
    default_example: ClassVar[str] = "minnesota"
    #: The name of the file that "Save page" gives, if this view can be saved.
    saved_page: ClassVar[str] = ""
    _state_type: ClassVar[Any] = TabState
    # For type checkers, which cannot follow the forwarding below.
    graph: Any
    node: int
    node_name: Hashable
    K: int
    active: bool

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for base in get_original_bases(cls):
            [cls._state_type] = get_args(base) or [cls._state_type]
        known = Workspace.param.objects() | cls._state_type.param.objects()
        listed = (f"    {name}: {each.doc}" for name, each in known.items() if name != "name")
        cls.__doc__ = "\n".join([cleandoc(cls.__doc__ or ""), "", "Attributes:", *listed])

    def __init__(self, graph: Any = None, **settings: Any) -> None:
        """``graph`` is whatever `as_graph` takes, a path, an example's name or a `Workspace`.

        ``settings`` are first values for the attributes that the class lists.
        """
        super().__init__()  # type: ignore[no-untyped-call]
        session.prepare_page()
        if not isinstance(graph, Workspace):
            graph = Workspace(self.default_example if graph is None else graph)
        graph.jobs.current_page = session.current_page
        session.on_close(graph.jobs.close)
        self._panes: list[Any] = []
        self._state: State = self._state_type(graph, active=False)
        for name, value in settings.items():
            if self._owner(name) is None:
                raise TypeError(self._unknown(name))
            setattr(self, name, value)
        self.state.active = settings.get("active", True)

    @property
    def state(self) -> State:
        """The settings and results of this view."""
        return self._state

    @property
    def workspace(self) -> Workspace:
        """The graph, the selected node and whatever else this view may share with others."""
        return self._state.workspace

    def build(self) -> Any:
        """Make the layout and tie it to the state. Called once, when the view is first shown."""
        raise NotImplementedError

    @cached_property
    def body(self) -> Any:
        """The dashboard without notices, to be mounted inside another view."""
        return self.build()

    def python(self) -> str:
        """A few lines that remake this view, as it is now, in a notebook."""
        return python_for(type(self).__name__, self.state)

    def tools(self) -> list[Any]:
        """The buttons that take this view away."""
        return [share.figures(), share.save_page(self), share.copy_as_python(self.python)]

    def draw(self, update: Callable[[], None], *parameters: param.Parameter[Any]) -> None:
        """Call ``update`` now and when one of ``parameters`` changes, and send what it drew."""
        watch_all(lambda *_: self.pushing(update)(), *parameters)
        update()

    def draw_later(self, update: Callable[[], None], *parameters: param.Parameter[Any]) -> None:
        """Like `draw`, for side charts: they wait a moment, so that the main picture goes first."""
        waiting = False

        def send() -> None:
            nonlocal waiting
            waiting = False
            self.pushing(update)()

        def changed(*_: object) -> None:
            nonlocal waiting
            post = session.current_page()
            if post is None:
                send()
            elif not waiting:
                waiting = True
                session.when_loaded(threading.Timer(_SIDE_CHART_DELAY, post, [send]).start)

        watch_all(changed, *parameters)
        session.when_loaded(update)

    def canvas(
        self, name: str, on_tap: Callable[[int], None] | None = None, **options: Any
    ) -> GraphCanvas:
        """A graph canvas, on which a click selects a node unless ``on_tap`` is given."""
        tapped = session.handler(on_tap or self._select, lambda: canvas.figure)
        canvas: GraphCanvas = GraphCanvas(name, tapped, **options)

        def reveal() -> None:
            if canvas.graph is self.workspace.graph:
                canvas.reveal(self.workspace.node)

        self.draw(reveal, self.workspace.param.sought)
        return canvas

    def fade(self, *parts: Any, result: str | None = None) -> None:
        """Dim ``parts`` while the state is `stale`, and hide them while this ``result`` is None."""
        state = self.state

        def update() -> None:
            absent = result and getattr(state, result) is None
            look = {"opacity": "0.3" if state.stale else "1"}
            look |= {"visibility": "hidden" if absent else "visible"} if result else {}
            for part in parts:
                part.styles = part.styles | look

        self.draw(update, state.param.stale, *([state.param[result]] if result else []))

    def when_ready(self, widget: Any, result: str) -> Any:
        """``widget``, disabled while the state is `stale` or this ``result`` is None."""
        state = self.state

        def update() -> None:
            widget.disabled = state.stale or getattr(state, result) is None

        self.draw(update, state.param.stale, state.param[result])
        return widget

    def pane(self, model: Any) -> Any:
        """A canvas or any Bokeh model, ready for a layout."""
        figure = model.figure if isinstance(model, GraphCanvas) else model
        self._panes.append(pn.pane.Bokeh(figure, margin=0))
        return self._panes[-1]

    def pushing[**P](self, action: Callable[P, None]) -> Callable[P, None]:
        """``action``, followed by sending the changed Bokeh models, which a notebook needs."""

        def act(*arguments: P.args, **options: P.kwargs) -> None:
            with pn.io.hold():
                action(*arguments, **options)
            pn.io.push_notebook(*self._panes)

        return act

    def _select(self, node: int) -> None:
        self.workspace.node = node

    def _owner(self, name: str) -> param.Parameterized | None:
        if "_state" not in vars(self) or name.startswith("_") or name == "name":
            return None
        return self.workspace if name == "node_name" else self.state.owner(name)

    def _unknown(self, name: str) -> str:
        names = {key.casefold(): key for owner in self.state.owners() for key in owner.param}
        near = get_close_matches(name.casefold(), names.keys() - {"name"} | {"node_name"}, 1)
        hint = f" Did you mean {names.get(near[0], near[0])!r}?" if near else ""
        return f"{type(self).__name__} has no setting named {name!r}.{hint}"

    if not TYPE_CHECKING:  # which would otherwise let any name pass

        def __getattr__(self, name):
            owner = self._owner(name)
            return object.__getattribute__(self, name) if owner is None else getattr(owner, name)

        def __setattr__(self, name, value):
            owner = self._owner(name)
            if owner is None:
                if not name.startswith("_") and not hasattr(type(self), name):
                    raise AttributeError(self._unknown(name))
                super().__setattr__(name, value)
            elif owner is self.workspace and name == "graph":
                owner.open(value)
            else:
                setattr(owner, name, value)

    @cached_property
    def _alone(self) -> Any:
        notices = chrome.notices(self.workspace.jobs)
        tools, redraw = pn.Row(*self.tools(), align="end"), components.RedrawOnResize()
        return pn.Column(self.body, tools, notices, redraw, sizing_mode="stretch_width")

    def __panel__(self) -> Any:
        return self._alone
