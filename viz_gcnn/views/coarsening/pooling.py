"""The pages that pool the workspace's signal: level by level, and in the tree's order."""

from dataclasses import replace
from functools import partial

from bokeh.models import ColorBar

from gcnn_engine.base.errors import counted
from gcnn_engine.coarsening.pooling import Pooled
from gcnn_engine.coarsening.slices import FAKE, Stretch
from viz_gcnn.plots.canvas import GraphCanvas
from viz_gcnn.plots.coarsening.marks import ACTIVE
from viz_gcnn.plots.coarsening.strips import MAX_BOXED, MAX_WINDOWED, LevelStrips, Orders
from viz_gcnn.plots.coarsening.tree import TreePlot
from viz_gcnn.plots.colours import Scale
from viz_gcnn.state.coarsening.replay import TREE_WIDTH, Moment
from viz_gcnn.state.coarsening.studies import CoarseningState
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.coarsening.page import CoarseningPage, row, show_level
from viz_gcnn.views.legend import key_of
from viz_gcnn.views.tables import colour_key, kind_mark, mark
from viz_gcnn.views.widgets import tex

_PANELS = 5
#: A whole number of the tree plot's widths, so that its box always falls inside the strips.
_STRIP_SLOTS = 21 * TREE_WIDTH


class PoolingPage(CoarseningPage):
    key = "pooling"

    def __init__(self, view: View, state: CoarseningState) -> None:
        super().__init__(view, state)
        self._canvases: list[GraphCanvas] = []
        for place in range(_PANELS):
            self._canvases.append(
                view.canvas(
                    f"pooled-{place}",
                    partial(self._tapped, place),
                    link=self._canvases[0] if place else None,
                    toolbar_location=None,
                )
            )
        self._titles = [widgets.Text(muted=True) for _ in self._canvases]
        self._panels = [
            widgets.stack(title, view.pane(canvas))
            for title, canvas in zip(self._titles, self._canvases, strict=True)
        ]
        self._low = 0
        self._painted: tuple[object, ...] = ()
        self._strips, self._tree = LevelStrips("strips"), TreePlot("pooling-tree")
        self._above, self._below = widgets.Text(muted=True), widgets.Text(muted=True)
        self._key = widgets.Text()
        self._scroll = widgets.slider(
            state.param.level, "Slide up the levels", end=4, show_value=False
        )
        self.select_from(self._strips)
        self.select_from(self._tree)
        self.controls = [*self.signal_controls(), self._key, self.formula, self._scroll]
        self.lay_out(
            row(*self._panels),
            self._above,
            row(view.pane(self._strips.figure), height=100),
            self._below,
            row(view.pane(self._tree.figure), height=160),
        )
        self.show(self._draw, state.param.pooled, state.param.moment)

    def _tapped(self, place: int, node: int) -> None:
        self.state.select(self._low + place, node)

    def _draw(self, pooled: Pooled) -> None:
        moment = self.state.moment
        assert moment is not None
        tree, node, scale = pooled.tree, moment.lineage[0], Scale.spanning(pooled.values[0])
        stretch = replace(moment, anchor=node).stretch
        self._low = stretch.low
        if self._painted != (pooled, stretch.low):
            self._painted = pooled, stretch.low
            self._paint(pooled, moment, stretch, scale)
        for canvas, level in zip(self._canvases, stretch.levels, strict=False):
            canvas.select(moment.lit(level))
        wide = Stretch.around(tree, node, stretch.low, stretch.high, _STRIP_SLOTS)
        self._strips.show(wide, pooled, scale, stretch)
        self._tree.show_pooling(stretch, pooled, scale, moment.lit)
        self.caption.say(
            "<b>{}</b>, pooled level by level: each node takes the <b>{}</b> of its real members. "
            "Once the nodes are in the tree's order, that is ordinary pooling of a line, two slots "
            "at a time. Click anywhere to follow a node.",
            self.workspace.signal,
            {"max": "maximum", "mean": "mean"}[pooled.reduce],
        )
        self._above.say(
            "<b>Reordered and pooled</b>: slots {:,} to {:,} of {:,}. "
            + key_of("strips pooling-tree", "A {} slot holds no value."),
            wide.start,
            wide.stop - 1,
            tree.n_slots(wide.low),
            kind_mark(FAKE),
        )
        won = (
            mark("━", ACTIVE, "marks the child that won the max.") if pooled.reduce == "max" else ""
        )
        self._below.say("<b>The boxed part</b>, as a tree. " + key_of("pooling-tree", "{}"), won)
        self._key.say(key_of("pooled-* strips pooling-tree", "{}"), colour_key(scale))
        self.formula.write(_worked(pooled, moment.lineage, max(moment.selected_level, 1)))
        self._scroll.param.update(visible=tree.levels >= _PANELS, end=max(tree.levels, 4))

    def _paint(self, pooled: Pooled, moment: Moment, stretch: Stretch, scale: Scale) -> None:
        xy = moment.hierarchy.xy
        for place, canvas in enumerate(self._canvases):
            level = stretch.low + place
            self._panels[place].visible = level <= stretch.high
            if level <= stretch.high:
                graph = pooled.tree.graphs[level]
                show_level(canvas, graph, xy[level], xy[0])
                canvas.set_values(pooled.values[level], scale)
                canvas.figure.select(ColorBar).visible = False  # one key serves them all
                self._titles[place].say(
                    key_of(canvas.figure.name, "<b>Level {}</b>: {}"),
                    level,
                    counted(graph.n_nodes, "node"),
                )


class OrderPage(CoarseningPage):
    key = "order"

    def __init__(self, view: View, state: CoarseningState) -> None:
        super().__init__(view, state)
        self._orders = Orders("order")
        self._titles = widgets.Text(), widgets.Text()
        self._key, self._scale = widgets.Text(muted=True), widgets.Text()
        self.controls = [
            *self.signal_controls(False),
            self.window_control(),
            widgets.select(state.param.span, "Show"),
            self._scale,
            self.formula,
        ]
        panels = zip(self._titles, self._orders.figures, strict=True)
        self.lay_out(
            row(*(widgets.stack(title, view.pane(plot)) for title, plot in panels)), self._key
        )
        self.show(
            self._draw,
            state.param.pooled,
            state.param.window,
            state.param.span,
            self.workspace.param.node,
        )

    def _draw(self, pooled: Pooled) -> None:
        tree, level = pooled.tree, self.window_level(pooled)
        scale = Scale.spanning(pooled.values[0])
        width = self.state.span or tree.n_slots(0)
        stretch = Stretch.around(tree, self.workspace.node, 0, level, width)
        self._orders.show(stretch, pooled, scale)
        part = f"the {stretch.width:,} slots round node {self.workspace.node_name}"
        self.caption.say(
            "Pooling needs each cluster's members. In the graph's own order they must be looked "
            "up; in the tree's order they are <b>{:,} slots in a row</b>, so pooling is one sweep "
            "along memory, as in an image. Shown: {}.",
            2**level,
            part if stretch.width < tree.n_slots(0) else f"all {stretch.width:,} slots",
        )
        self._titles[0].say("<b>The graph's own order</b>: weights and signal")
        boxes = "each box is a window" if stretch.width <= MAX_BOXED else "the same nodes"
        self._titles[1].say("<b>The tree's order</b>: {}", boxes)
        if stretch.width <= MAX_WINDOWED:
            self._key.say(
                "Point at a window to see where its members lie in both orders. "
                + key_of("order-*", "{} A {} slot never wins."),
                mark("▲", ACTIVE, "marks the real node that won each max."),
                kind_mark(FAKE),
            )
        else:
            self._key.say(
                "Neighbouring nodes share a cell here. Show fewer slots to see the windows."
            )
        slot = int(tree.slot_of(0)[self.workspace.node]) >> level
        first, last = slot << level, ((slot + 1) << level) - 1
        self.formula.write(rf"y_{{{slot}}} = \max(x_{{{first}}}, \dots, x_{{{last}}})")
        self._scale.say(key_of("order-*", "{}"), colour_key(scale))


def _worked(pooled: Pooled, lineage: list[int], level: int) -> str:
    """How the selected node's ancestor on ``level`` got its value from its children, in LaTeX."""
    children = pooled.tree.children(level)[lineage[level]]
    values = [tex(pooled.values[level - 1][c]) if c >= 0 else r"\text{fake}" for c in children]
    sizes = pooled.tree.sizes[level - 1][children]
    result = tex(pooled.values[level][lineage[level]])
    if pooled.reduce == "max" or children[1] < 0:
        return rf"\mathrm{{{pooled.reduce}}}({values[0]},\ {values[1]}) = {result}"
    terms = " + ".join(
        rf"{size} \times {{{value}}}" for size, value in zip(sizes, values, strict=True)
    )
    return rf"({terms})\,/\,{sizes.sum()} = {result}"
