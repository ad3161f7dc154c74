"""What the pages of ModelView have in common."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import panel as pn
import panel_material_ui as pmui

from gcnn_engine.base.arrays import Ints
from gcnn_engine.base.errors import counted
from viz_gcnn.plots.canvas import GraphCanvas
from viz_gcnn.plots.model import tiles
from viz_gcnn.plots.model.sheet import Sheet
from viz_gcnn.state.model.inside import ModelState
from viz_gcnn.state.model.pictures import Picture, Place
from viz_gcnn.views import session, widgets
from viz_gcnn.views.base import View


class Field:
    """A widget that tells ``changed`` of the user's changes, and never of those made by `show`."""

    def __init__(self, widget: Any, changed: Callable[[Any], object]) -> None:
        self.widget, self._showing = widget, False
        widget.param.watch(lambda event: self._showing or changed(event.new), "value")

    def show(self, **properties: Any) -> None:
        self._showing = True
        try:
            relabelled = "options" in properties and properties["options"] != self.widget.options
            self.widget.param.update(**properties)
            if relabelled:  # the browser knows the value by its label, which may be another now
                self.widget.param.trigger("value")
        finally:
            self._showing = False


class ModelPage:
    """A subclass sets ``layout``, and draws each new picture in `show`."""

    layout: Any

    def __init__(self, view: View, state: ModelState) -> None:
        self.view, self.state = view, state
        self._stencils: WeakKeyDictionary[object, Ints] = WeakKeyDictionary()
        self._places: dict[GraphCanvas, Place] = {}

    def show(self, picture: Picture, content: Any) -> None:
        raise NotImplementedError

    def number(self, name: str, label: str) -> Field:
        """A box for the state's whole number of this name."""
        look = {"sx": widgets.steppers(label), "margin": (8, 6, 2, 6)}
        box = pmui.IntInput(label=label, start=0, size="small", width=132, **look)
        widgets.explained(box, self.state.param[name].doc or "")
        return Field(box, lambda value: setattr(self.state, name, max(value or 0, 0)))

    def chooser(self, label: str) -> Field:
        """A list from which to pick the state's ``output``. −1 stands for None."""
        box = pmui.Select(label=label, size="small", width=190, margin=(8, 6, 2, 6))
        widgets.explained(box, self.state.param.output.doc or "")
        return Field(box, lambda v: setattr(self.state, "output", None if v in (None, -1) else v))

    def sheet(self, name: str, on_tap: Callable[[int], None], **options: Any) -> Sheet:
        sheet: Sheet = Sheet(name, session.handler(on_tap, lambda: sheet.figure), **options)
        return sheet

    def canvas(self, name: str, **options: Any) -> GraphCanvas:
        """A canvas on which a click selects a node of whichever level it shows."""
        canvas: GraphCanvas = self.view.canvas(
            name, lambda node: self.state.select(self._places[canvas], node), **options
        )
        return canvas

    def put(self, canvas: GraphCanvas, place: Place, ringed: bool = True) -> bool:
        """Draw a level on ``canvas``, and say whether it is a new one."""
        before, self._places[canvas] = self._places.get(canvas), place
        is_new = canvas.graph is not place.level.graph
        same_ground = before is not None and before.ground is place.ground
        canvas.set_graph(place.level.graph, place.xy, keep_view=same_ground)
        canvas.select([place.node] if ringed else [])
        return is_new

    def stencil(self, place: Place) -> Ints:
        if place.level not in self._stencils:
            self._stencils[place.level] = tiles.stencil(place.ground, place.owners)
        return self._stencils[place.level]


def bar(*contents: Any) -> Any:
    """A line of text and small controls, or several lines if it must."""
    items = [each.widget if isinstance(each, Field) else each for each in contents]
    # Without a least width of its own, Panel would give it the sum of its parts'.
    return pn.Row(*items, min_width=1, sizing_mode="stretch_width", styles={"flex-wrap": "wrap"})


def part_of(some: int, count: int, noun: str) -> str:
    """
    >>> part_of(3, 1200, "node"), part_of(8, 8, "filter"), part_of(1, 1, "filter")
    ('3 of the 1,200 nodes', 'all 8 filters', 'the 1 filter')
    """
    start = f"{some:,} of the" if some < count else "all" if count > 1 else "the"
    return f"{start} {counted(count, noun)}"


def caption(name: str) -> widgets.Text:
    return widgets.Text(align="center", min_width=180, css_classes=[name])


def sample_name(picture: Picture, sample: int) -> object:
    names = picture.inspector.names
    return sample if names is None else names[sample]
