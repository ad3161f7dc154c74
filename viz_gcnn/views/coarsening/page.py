"""What the pages of the Coarsening tab share."""

from collections.abc import Callable
from typing import Any

import panel as pn
import param
from bokeh import events

from gcnn_engine.base.arrays import Floats
from gcnn_engine.coarsening.pooling import Pooled
from gcnn_engine.graphs.graph import Graph
from viz_gcnn.plots.canvas import GraphCanvas
from viz_gcnn.plots.coarsening.tree import LevelPlot
from viz_gcnn.state.coarsening.studies import CoarseningState
from viz_gcnn.views import session, widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.pages import ResultPage


class CoarseningPage(ResultPage[CoarseningState]):
    """A caption, over pictures that are hidden while there is nothing current to show in them."""

    def __init__(self, view: View, state: CoarseningState) -> None:
        super().__init__(view, state)
        self.caption = widgets.Text(min_height=40, css_classes=[f"{self.key}-caption"])
        self.formula = widgets.Formula()
        self._pictures = pn.Column(sizing_mode="stretch_both")

    def lay_out(self, *parts: Any) -> None:
        """Fill the page with its caption and, under that, these parts."""
        self._pictures.objects = list(parts)
        self.columns = [widgets.stack(self.caption, self._pictures)]

    def show(self, draw: Callable[[Any], None], *parameters: param.Parameter[Any]) -> None:
        """`follow`, for the page's main picture."""

        def reveal(result: object) -> None:
            draw(result)
            self._pictures.styles = {"visibility": "visible"}

        self.follow(reveal, *parameters, self.state.param.problem)

    def clear(self) -> None:
        problem = "" if self.key == "matching" else self.state.problem
        self.caption.say("{}", problem or "This page fills in once the graph has been coarsened.")
        self._pictures.styles = {"visibility": "hidden"}

    def on_tap(self, figure: Any, tapped: Callable[[float, float], None]) -> None:
        attempt = session.handler(self.state.attempt, lambda: figure)
        figure.on_event(events.Tap, lambda event: attempt(lambda: tapped(event.x, event.y)))

    def select_from(self, plot: LevelPlot) -> None:
        """Make a click on a node of ``plot`` select it."""
        self.on_tap(plot.figure, lambda x, y: self.state.select(*plot.node_at(x, y)))

    def signal_controls(self, reduce: bool = True) -> list[Any]:
        signal = widgets.select(self.workspace.param.signal, "Signal")
        return [signal, widgets.toggle(self.state.param.reduce)] if reduce else [signal]

    def window_control(self) -> Any:
        """A slider for how many levels are pooled at once."""
        slider = widgets.slider(self.state.param.window, "", end=2, show_value=False)

        def follow() -> None:
            level = min(self.state.window, self.workspace.levels)
            label = f"Pool by {2**level:,}, up to level {level}"
            slider.param.update(end=max(self.workspace.levels, 2), label=label)

        self.view.draw(follow, self.state.param.window, self.workspace.param.levels)
        return slider

    def window_level(self, pooled: Pooled) -> int:
        return int(min(self.state.window, pooled.tree.levels))


def show_level(canvas: GraphCanvas, graph: Graph, xy: Floats, finest: Floats) -> None:
    """Draw a level in the frame of the ``finest`` drawing, so that linked canvases agree on it."""
    if canvas.graph is not graph:
        canvas.set_graph(graph, xy)
        canvas.viewport.show(finest, canvas.spacing)


def under_picture(height: int) -> widgets.Text:
    """Room for a table. It scrolls if it must, so that pictures side by side keep one height."""
    text = widgets.Text(height=height)
    text.styles = text.styles | {"overflow": "auto"}
    return text


def row(*contents: Any, height: int | None = None) -> Any:
    """Things side by side, as high as asked or else as there is room for."""
    if height:
        return pn.Row(*contents, height=height, sizing_mode="stretch_width")
    return pn.Row(*contents, sizing_mode="stretch_both", styles={"min-height": "0"})
