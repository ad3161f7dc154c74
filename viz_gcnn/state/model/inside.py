"""ModelView's settings, and the picture that follows them."""

import time
from dataclasses import fields, replace
from typing import Any

import param

from gcnn_engine.base.errors import InputError
from gcnn_engine.inspection.timeline import Measure
from viz_gcnn.state.base import TabState
from viz_gcnn.state.model import pictures
from viz_gcnn.state.model.pacing import Pacer
from viz_gcnn.state.model.pictures import Choice, Picture, Place
from viz_gcnn.state.workspace import Workspace

MAX_MEASURES = 6
_CHOSEN = [field.name for field in fields(Choice)]
_PAGES = {
    "Filters": "filters",
    "One sample": "sample",
    "Saliency": "saliency",
    "Answers": "answers",
}


class ModelState(TabState):
    """A channel, sample or output past the last one means the last one."""

    transient = TabState.transient | {"revision"}

    inspector: Any = param.Parameter(doc="The `Inspector` of the model on show.")
    page: Any = param.Selector(objects=_PAGES, doc="What to look at inside the network.")
    layer = param.String(doc="The open layer's name; empty for the first that has filters.")
    source = param.Integer(0, bounds=(0, None), doc="The input channel whose filters are shown.")
    channel = param.Integer(0, bounds=(0, None), doc="The open output channel.")
    cells: Any = param.Selector(
        objects={"Responses": "responses", "Kernels": "kernels"},
        doc="Show each filter by its gain at each frequency, or by its answer to an impulse.",
    )
    sample = param.Integer(0, bounds=(0, None), doc="The sample that is followed, counted from 0.")
    output: Any = param.Integer(None, bounds=(0, None), doc="The class or output to look at.")
    times_input = param.Boolean(False, doc="Multiply the gradient by the input: what counted.")
    node: Any = param.Integer(None, bounds=(0, None), doc="Of the model's graph; None is central.")
    inner_node = param.Integer(0, bounds=(0, None), doc="The same on a graph of the model's own.")
    step: Any = param.Integer(None, bounds=(0, None), doc="The moment; None follows the latest.")
    cell: Any = param.NumericTuple(None, length=2, doc="(truth, answer) in the confusion matrix.")
    skip = param.Integer(0, bounds=(0, None), doc="Sheets of the cell's samples to pass over.")

    picture: Any = param.ClassSelector(class_=Picture)
    revision = param.Integer(0, doc="Goes up when there are new weights to show.")

    def __init__(self, workspace: Workspace, **settings: Any) -> None:
        super().__init__(workspace, **settings)
        #: The numbers that the user's loop has reported, by name.
        self.measures: dict[str, Measure] = {}
        self.pacer = Pacer(self._revise, lambda: workspace.jobs.current_page())
        self._step = 0
        self._working: set[object] = set()
        self.param.watch(self._adopt, "inspector")
        self.param.watch(self._share_node, "node")
        workspace.param.watch(self._take_node, "node")
        self.follow(self._update, *(self.param[name] for name in (*_CHOSEN, "revision")))

    def record(self, step: int | None, measures: dict[str, Any]) -> None:
        """Keep the model's weights and these numbers. It draws nothing."""
        if self.inspector is None:
            raise InputError("This view has no model to follow.")
        if len(self.measures.keys() | measures.keys()) > MAX_MEASURES:
            raise InputError(f"A view draws up to {MAX_MEASURES} curves.")
        numbers = {name: _number(name, value) for name, value in measures.items()}
        step = self._step + 1 if step is None else step
        self.inspector.record(step)
        self._step = step
        for name, number in numbers.items():
            self.measures = {**self.measures, name: self.measures.get(name) or Measure()}
            self.measures[name].add(step, number)

    def look(self, **changes: Any) -> Picture:
        """The picture of the present settings, with these changes. It is not published."""
        return pictures.make(replace(self._choice(), **changes))

    def open_layer(self, name: str) -> None:
        """A layer with no filters opens on what it does to a sample."""
        layer = self.inspector.layers[self.inspector.index(name)]
        on_filters = layer.bank and (self.page != "sample" or self.inspector.samples is None)
        self.param.update(layer=name, page="filters" if on_filters else "sample")

    def follow_named(self, name: str) -> bool:
        """Follow the first sample whose name is written so, and say whether there is one."""
        names = [str(each) for each in self.inspector.names or ()]
        if found := name.strip() in names:
            self.sample = names.index(name.strip())
        return found

    def select(self, place: Place, node: int) -> None:
        """Select a node of any level. On a pooled one, that selects one of its members."""
        if place.level.owners is None:
            self.inner_node = node
        elif place.node != node:
            self.node = int((place.owners == node).argmax())

    def _choice(self) -> Choice:
        return Choice(**{name: getattr(self, name) for name in _CHOSEN})

    def _update(self) -> None:
        if self.inspector is None:
            self.workspace.jobs.cancel(f"{self.name} picture")
            self.picture = None
            return
        choice = self._choice()

        def work() -> Picture:
            started = time.monotonic()
            self._working.add(work)
            try:
                return pictures.make(choice)
            finally:
                self._working.discard(work)
                self.pacer.rest(time.monotonic() - started, choice.page)

        self.compute("picture", "Looking inside the network", work)

    def _revise(self) -> None:
        if self._working:  # replacing slow work at each report would never let it finish
            self.pacer.postpone()
        else:
            self.revision += 1

    def _adopt(self, event: Any) -> None:
        if event.new is event.old or event.new is None:
            return
        graph, self.measures = event.new.graph, {}
        self._step = event.new.timeline.network.at(None).step
        node = self.node if event.old and event.old.graph is graph else None
        node = self.workspace.node if graph is self.workspace.graph else node
        with param.discard_events(self):  # the new inspector is about to be drawn anyway
            self.param.update(layer="", step=None, cell=None, skip=0, output=None, node=node)

    def _share_node(self, _: object) -> None:
        if (
            self.node is not None
            and self.inspector
            and self.inspector.graph is self.workspace.graph
        ):
            self.workspace.node = self.workspace.graph.check_node(self.node)

    def _take_node(self, _: object) -> None:
        if self.inspector and self.inspector.graph is self.workspace.graph:
            self.node = self.workspace.node


def _number(name: str, value: Any) -> float:
    try:
        return float(value.item() if hasattr(value, "item") else value)
    except TypeError, ValueError, RuntimeError:
        raise InputError(f"{name} must be one number.") from None
