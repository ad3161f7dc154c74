"""What all the tabs of one page share: a graph, a selected node, a signal and a few settings."""

import inspect
import os
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
import param

import gcnn_engine as ge
from gcnn_engine.base.arrays import Floats
from gcnn_engine.coarsening import DEFAULT_METHOD, MAX_LEVELS, METHODS
from gcnn_engine.constructions import signals
from gcnn_engine.constructions.signals import SignalKind
from gcnn_engine.graphs.graph import Graph, per_graph
from gcnn_engine.graphs.laplacian import Kind, Laplacian
from gcnn_engine.graphs.signals import as_signal
from gcnn_engine.io.examples import EXAMPLES
from viz_gcnn.state.jobs import Jobs
from viz_gcnn.state.opened import Derived, Files, Opened, labelled, listed, surplus
from viz_gcnn.state.settings import Local, Settable

MAX_K = 100
#: The key of the job that opens a graph, and of its error.
OPENING = "graph"

#: One copy of each example for all pages, so that they share its spectrum too.
_examples: dict[str, Opened] = {}


class Workspace(Settable):
    """Pass one workspace to several views, and they follow each other.

    ``source`` is the first graph, as for `open`, and ``settings`` are values for the parameters.
    """

    graph: param.Parameter[Graph] = param.Parameter(
        constant=True, doc="Change it by `open`, or on a view."
    )
    opened: param.Parameter[Opened] = param.Parameter(
        constant=True, doc="The graph with its label, and what it was made from."
    )
    graphs: param.Parameter[tuple[Opened, ...]] = param.Parameter(
        (), constant=True, doc="The user's own graphs on this page, the last opened last."
    )
    sought = param.Event(doc="The selected node was asked for by name, and should be in sight.")
    node = param.Integer(0, bounds=(0, None), doc="The position of the selected node.")
    signal = param.Selector[str](
        objects=[], doc="The values on the nodes to filter, pool and transform."
    )
    K = param.Integer(
        12, bounds=(1, MAX_K), doc="More terms follow the response more closely, and reach further."
    )
    levels = param.Integer(
        4, bounds=(1, MAX_LEVELS), doc="How often to coarsen; each level nearly halves the graph."
    )
    method = param.Selector[str](
        objects=[DEFAULT_METHOD], doc="How a node chooses its partner. Training pools by it too."
    )
    tree = param.Parameter(None, doc="A hierarchy whose visit order a teacher chose, if any.")

    def __init__(self, source: Any = None, **settings: Any) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.param.method.objects = {method.label: key for key, method in METHODS.items()}
        self.jobs = Jobs()
        #: Where each node is drawn.
        self.xy: Floats = np.empty((0, 2))
        #: The K that was taken from the present graph's check-up, if one was.
        self.advised_K: int | None = None
        self._own_signal: Floats = np.empty(0)
        self._laplacians = lru_cache(4)(ge.laplacian)
        self.show(_drawn("minnesota" if source is None else source))
        self.param.update(**settings)

    def open(
        self, source: Any, origin: Files | Derived | None = None, replaces: Opened | None = None
    ) -> None:
        """Make ``source`` the graph of every tab. If that fails, the present graph stays.

        Args:
            source: Whatever `as_graph` takes, a path, the name of an example, one of `graphs`, or
                a function that returns one of these. Never pass text that came from a browser.
            origin: What the page made it from. It takes the place of one with the same origin.
            replaces: Another of `graphs` that it takes the place of.
        """
        show = partial(self.show, origin=origin, replaces=replaces)
        self.jobs.run(OPENING, "Opening the graph", lambda: _drawn(source), show)

    def show(
        self,
        found: Graph | Opened,
        origin: Files | Derived | None = None,
        replaces: Opened | None = None,
    ) -> None:
        """`open`, with its ``origin`` and ``replaces``, at once: ``found`` has its `drawing`."""
        if isinstance(found, Graph):
            known = *self.graphs, *_examples.copy().values()
            same = next((each for each in known if each.graph is found), None)
            found = same or labelled(found, drawing(found), origin)
        if found.example:
            self._enter(found, tuple(each for each in self.graphs if each is not replaces))
        else:
            graphs = listed(self.graphs, found, replaces)
            self._enter(graphs[-1], graphs)
        self._make_room()

    def close(self) -> None:
        """Take the open graph off `graphs`, and go to the one before it, or else an example."""
        rest = [each for each in self.graphs if each is not self.opened]
        self.open(rest[-1] if rest else "minnesota", replaces=self.opened)

    def take_over(self, graphs: tuple[Opened, ...]) -> None:
        """Add the ``graphs`` of the page that this one was reloaded from to its own."""
        merged = graphs
        for own in self.graphs:
            if own.origin or all(each.graph is not own.graph for each in graphs):
                merged = listed(merged, own)
        opened = next((each for each in merged if each.graph is self.graph), self.opened)
        with param.edit_constant(self):
            self.param.update(graphs=merged, opened=opened)

    @property
    def example(self) -> str | None:
        """The name of the example that is open, if one is."""
        return self.opened.example

    def laplacian(self, kind: Kind, tight: bool = False) -> Callable[[], Laplacian]:
        """A function for a job to call, which gives the present graph's Laplacian, made once.

        It is of this ``kind``. With ``tight``, its lmax is the estimate.
        """
        graph = self.graph
        return lambda: self._laplacians(graph, kind, "estimate" if tight else None)

    @property
    def node_name(self) -> Hashable:
        name: Hashable = self.graph.names[self.node : self.node + 1].tolist()[0]
        return name

    @node_name.setter
    def node_name(self, name: Hashable) -> None:
        self.node = self.graph.index(name)

    @property
    def signal_is_measured(self) -> bool:
        """Whether the signal is one of the user's node attributes."""
        return self.signal in signals.measurements(self.graph)

    def signal_values(self) -> Floats:
        """The chosen signal. An attribute with gaps holds NaN; the impulse follows `node`."""
        if self.signal == SignalKind.OWN:
            return self._own_signal
        return signals.make_signal(self.graph, self.signal, self.xy, self.node)

    def set_signal(self, values: Any) -> None:
        """Use these values, one a node, as the signal."""
        values = as_signal(self.graph, values)
        if values.ndim != 1:
            raise ge.InputError("The signal must have one value a node.")
        self._own_signal = values
        if self.signal == SignalKind.OWN:
            self.param.trigger("signal")
        else:
            self.param.signal.objects = [*signals.signal_names(self.graph), SignalKind.OWN.value]
            self.signal = SignalKind.OWN.value

    def settings(self) -> dict[str, Any]:
        """On the paper's figure `levels` is always given, as the Coarsening tab would lower it."""
        return super().settings() | ({"levels": self.levels} if self.example == "paper" else {})

    def omitted(self) -> dict[str, Local]:
        """A signal of the user's own, which its name alone would not bring back."""
        return {"signal": Local.SIGNAL} if self.signal == SignalKind.OWN else {}

    def _enter(self, opened: Opened, graphs: tuple[Opened, ...]) -> None:
        graph, self.xy = opened.graph, opened.xy
        self.jobs.dismiss(None, OPENING)
        self._laplacians.cache_clear()
        self.advised_K = None
        same_nodes = self.graph is not None and self.graph.names.equals(graph.names)
        choices = signals.signal_names(graph)
        node = self.node if same_nodes else central_node(graph)
        signal = self.signal if same_nodes and self.signal in choices else choices[0]
        with param.parameterized.batch_call_watchers(self):
            with param.edit_constant(self):
                self.param.update(graph=graph, opened=opened, graphs=graphs)
            self.param.node.bounds = (0, graph.n_nodes - 1)
            self.param.signal.objects = choices
            self.param.update(node=node, signal=signal)

    def _make_room(self) -> None:
        if closed := surplus(self.graphs, (each.graph for each in _examples.copy().values())):
            with param.edit_constant(self):
                self.graphs = tuple(each for each in self.graphs if each not in closed)
            names = ", ".join(each.label for each in closed)
            self.jobs.fail(ge.InputError(f"To make room for this graph, closed {names}."))


def _drawn(source: Any) -> Graph | Opened:
    if inspect.isroutine(source) or isinstance(source, partial):  # PyG's Data is callable too
        source = source()
    if isinstance(source, Opened):
        return source
    if isinstance(source, str) and source in EXAMPLES:
        if source not in _examples:
            graph = ge.example(source)
            example = Opened(graph, drawing(graph), graph.title, example=source)
            _examples.setdefault(source, example)  # pages open on several threads
        return _examples[source]
    graph = ge.read_graph(source) if isinstance(source, str | os.PathLike) else ge.as_graph(source)
    drawing(graph)
    return graph


@per_graph
def drawing(graph: Graph) -> Floats:
    """The graph's layout, which every page that shows it shares."""
    return ge.layout(graph)


def drawn_at(graph: Graph, xy: Floats) -> Graph:
    """``graph`` with these positions, unless it has its own, so that it is not laid out afresh."""
    return replace(graph, positions=xy) if graph.positions is None else graph


@per_graph
def central_node(graph: Graph) -> int:
    """A node of the largest component near the middle of its drawing."""
    nodes, xy = graph.largest_component(), drawing(graph)
    middle = (xy[nodes].min(axis=0) + xy[nodes].max(axis=0)) / 2
    return int(nodes[np.square(xy[nodes] - middle).sum(axis=1).argmin()])
