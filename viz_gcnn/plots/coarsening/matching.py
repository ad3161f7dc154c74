"""The matching drawn on a canvas: pairs, singletons with their fake partners, and one decision."""

import numpy as np
from bokeh.models import Dodge
from bokeh.transform import transform

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.coarsening import Tree
from gcnn_engine.coarsening.matching import Decision
from gcnn_engine.coarsening.slices import FAKE, FREE, REGULAR, SINGLETON, is_hairball, kinds
from viz_gcnn.plots.canvas import GraphCanvas
from viz_gcnn.plots.coarsening.glide import Glide
from viz_gcnn.plots.coarsening.marks import ACTIVE, COLOURS, INK, KINDS, MARKERS
from viz_gcnn.plots.colours import SELECTED
from viz_gcnn.plots.figures import named_source, polyline

#: The legend, which starts at the kind `FREE`.
_LEGEND = ("still free", *KINDS), ("#aab0b8", *COLOURS), ("circle", *MARKERS)
#: Up to so many nodes there is room for their names, and for scores on their edges.
_MAX_NAMED, _MAX_SCORED = 40, 14
#: Up to this many slots, the graph shows the fake nodes that come from higher levels too.
_MAX_FULL_PADDING = 130
_MAX_CANDIDATES, _MAX_SCORES, _MAX_MEMBERS = 200, 8, 2048
#: The nodes in a close-up.
_CLOSE_UP = 45
#: With more nodes in sight, shapes and moves are too small to see, so the canvas draws an image.
_MAX_MOVING = 4500
_MAX_LONG_EDGES = 1000


class MatchingCanvas:
    """Draws one level of a tree on ``canvas``, at any moment of its matching."""

    def __init__(self, canvas: GraphCanvas) -> None:
        self.canvas, name = canvas, canvas.figure.name
        self._padding, self._offered, self._chosen, self._rings, self._members = (
            named_source(f"{name}-{part}", "x", "y")
            for part in ("padding", "offered", "chosen", "lit", "members")
        )
        self._halos = named_source(f"{name}-halos", "x", "y", "extra")
        self._scores = named_source(f"{name}-scores", "x", "y", "text")
        self._names = named_source(f"{name}-names", "x", "y", "text", "offset", "colour")
        riders = [self._offered, self._chosen, self._halos, self._rings, self._names]
        self._glide = Glide(canvas, riders)
        #: How far a fake node is drawn from its singleton, and the shifts that put it there.
        self._reach, self._aside = 1.0, (Dodge(), Dodge())
        self._finest: Floats = np.empty((0, 2))
        self._close_up: tuple[Floats, Floats] | None = None
        self._tangled = False
        canvas.max_nodes = _MAX_MOVING
        self._add_glyphs()

    def show(
        self,
        tree: Tree,
        xy: tuple[Floats, ...],
        level: int,
        index: int | None,
        close_to: int | None = None,
    ) -> None:
        """A level just after the decision ``index``, or finished; all of it, or round one node."""
        canvas, graph = self.canvas, tree.graphs[level]
        if graph is not canvas.graph or xy[level] is not canvas.xy:
            keep_view = self._finest is xy[0] or np.array_equal(self._finest, xy[0])
            if not keep_view:
                # Long edges are slow to paint, and their pairs would glide out of sight.
                self._tangled = is_hairball(tree.graphs[0], xy[0])
                canvas.max_edges = _MAX_LONG_EDGES if self._tangled else 3 * _MAX_MOVING
            self._finest = xy[0]
            canvas.set_graph(graph, xy[level], keep_view)
            self._close_up = self._close_up if keep_view else None
            extent = float(np.ptp(xy[0], axis=0).max())
            self._reach = min(0.4 * canvas.spacing, 0.045 * extent) or 0.1
            names = [str(name)[:14] for name in graph.names] if graph.n_nodes <= _MAX_NAMED else []
            inside = all(len(name) <= 2 for name in names)
            self._names.data = _points(xy[level][: len(names)]) | {
                "text": names,
                "offset": [0 if inside else -18] * len(names),
                "colour": ["white" if inside else INK] * len(names),
            }
        self._keep_in_sight(close_to)
        moving = level < tree.levels and not self._tangled
        self._glide.show(tree.matchings[level] if moving else None, index)
        hover = {"members": tree.sizes[level]}
        canvas.set_categories(kinds(tree, level, index) - FREE, *_LEGEND, hover=hover)
        # Last, because Bokeh trips if a glyph changes just before its data changes length.
        self._aside[0].value, self._aside[1].value = self._reach, self._reach / 2
        inherited = _inherited(tree, xy, level, self._reach) if index is None else xy[0][:0]
        self._padding.data = _points(inherited)

    def show_decision(self, decision: Decision | None) -> None:
        """Mark the visited node, its candidates and its choice."""
        xy = self.canvas.xy
        path: Ints = np.empty(0, dtype=np.int64)
        offered, scores = path, xy[:0, 0]
        if decision is not None:
            steps = (decision.node, decision.via, decision.partner)
            path = np.array([node for node in steps if node is not None])
            offered = decision.candidates[:_MAX_CANDIDATES]
            scores = decision.scores[: len(offered)][: _MAX_SCORES if len(xy) <= _MAX_SCORED else 0]
        self._offered.data = polyline(xy[np.repeat(path[:1], len(offered))], xy[offered])
        self._chosen.data = _points(xy[path])
        circled = np.concatenate([path[:1], offered])
        extra = np.where(np.arange(len(circled)) == 0, 16.0, 6.0)
        self._halos.data = _points(xy[circled]) | {"extra": extra}
        middles = (self._glide.places(path[:1]) + self._glide.places(offered[: len(scores)])) / 2
        self._scores.data = _points(middles) | {"text": [f"{score:.3g}" for score in scores]}

    def show_selection(self, nodes: Ints, members: Floats) -> None:
        """Ring nodes of this level, and dot the places of their ``members`` on level 0."""
        self._rings.data = _points(self.canvas.xy[nodes[:_MAX_MEMBERS]])
        self._members.data = _points(members[:: len(members) // _MAX_MEMBERS + 1])

    def _keep_in_sight(self, node: int | None) -> None:
        """Show a close-up with ``node`` in it, moving only if need be; for None, everything."""
        canvas, box = self.canvas, self._close_up
        if node is None:
            self._close_up = None
            if box is not None:
                canvas.focus()
        elif box is None or not ((box[0] <= canvas.xy[node]) & (canvas.xy[node] <= box[1])).all():
            gaps = np.hypot(*(canvas.xy - canvas.xy[node]).T)
            count = min(_CLOSE_UP, (len(gaps) + 3) // 4)
            near = np.argpartition(gaps, count - 1)[:count]
            self._close_up = canvas.xy[near].min(axis=0), canvas.xy[near].max(axis=0)
            canvas.focus(near)

    def nearest(self, x: float, y: float) -> int:
        """The node that is drawn nearest to a point."""
        nodes = self.canvas.shown
        if not len(nodes):
            return self.canvas.nearest(x, y)
        return int(nodes[np.square(self._glide.places(nodes) - (x, y)).sum(axis=1).argmin()])

    def _add_glyphs(self) -> None:
        canvas, plot, sizes = self.canvas, self.canvas.figure, self.canvas.viewport.sizes
        # Paired nodes come close, so without names to hold they are smaller than on other canvases.
        size = f"(xs.length > {_MAX_NAMED} ? 0.55 * size + 1.5 : Math.max(size + 2, 16))"
        canvas.node_renderer.glyph.size = transform("v", sizes(canvas.nodes, size))
        below = len(plot.renderers)
        plot.line(source=self._glide.bonds, color=COLOURS[REGULAR], line_width=3, alpha=0.8)
        plot.line(source=self._offered, color=ACTIVE, line_width=1.6, line_dash=[4, 3])
        plot.line(source=self._chosen, color=ACTIVE, line_width=4.5)
        halo = transform("extra", sizes(self._halos, "(0.85 * size) + x"))
        plot.scatter(source=self._halos, size=halo, color=ACTIVE, fill_alpha=0.3, line_width=1.5)
        fake = {"marker": MARKERS[FAKE], "color": COLOURS[FAKE], "fill_alpha": 0.55}
        beside = sizes(canvas.nodes, f"x == {SINGLETON - FREE} ? 1.1 * {size} : NaN")
        x, y = (transform(axis, shift) for axis, shift in zip("xy", self._aside, strict=True))
        plot.scatter(x, y, source=canvas.nodes, size=transform("v", beside), **fake)
        plot.scatter(source=self._padding, size=transform("x", sizes(self._padding)), **fake)
        # All that goes under the canvas's own nodes.
        place = plot.renderers.index(canvas.node_renderer)
        own, added = plot.renderers[:below], plot.renderers[below:]
        plot.renderers = [*own[:place], *added, *own[place:]]

        plot.scatter(source=self._members, size=4.5, color=SELECTED, alpha=0.85)
        ring = transform("x", sizes(self._rings, "size + 10"))
        plot.scatter(
            source=self._rings, size=ring, fill_color=None, line_color=SELECTED, line_width=2.2
        )
        words = {"anchor": "center", "text_font_size": "11px", "text_font_style": "bold"}
        plot.text(source=self._names, y_offset="offset", text_color="colour", **words)
        pill = {"background_fill_color": ACTIVE, "border_radius": 6, "padding": (4, 2)}
        plot.text(source=self._scores, text_color="white", **pill, **words)


def shows_all_padding(tree: Tree, level: int) -> bool:
    return tree.n_slots(level) <= _MAX_FULL_PADDING


def _inherited(tree: Tree, xy: tuple[Floats, ...], level: int, reach: float) -> Floats:
    """Places for the fake descendants of fake nodes: in rows, under the singleton that they pad."""
    blocks = [np.empty((0, 2))]
    for above in range(level + 1, tree.levels if shows_all_padding(tree, level) else 0):
        count = 2 ** (above - level)
        line, column = np.divmod(np.arange(count), 4)
        block = np.column_stack([column - (min(count, 4) - 1) / 2, -0.5 - line - (above - level)])
        blocks += [at + 0.9 * reach * block for at in xy[above][kinds(tree, above) == SINGLETON]]
    return np.concatenate(blocks)


def _points(xy: Floats) -> dict[str, Floats]:
    return {"x": xy[:, 0].copy(), "y": xy[:, 1].copy()}
