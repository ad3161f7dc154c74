"""The matching drawn on a canvas: pairs that glide together, fake partners, and one decision."""

import numpy as np
from bokeh.models import ColumnDataSource, CustomJS
from bokeh.transform import dodge, transform

from gcnn_engine.arrays import Floats, Ints
from gcnn_engine.coarsening import Tree
from gcnn_engine.coarsening.matching import NEVER, Decision, Matching
from gcnn_engine.coarsening.slices import FAKE, REGULAR, SINGLETON, kinds
from viz_gcnn.plots.canvas import GraphCanvas, polyline
from viz_gcnn.plots.coarsening.marks import ACTIVE, COLOURS, INK, KINDS, MARKERS
from viz_gcnn.plots.colours import SELECTED

#: How much of the way to its pair's middle a node goes. The rest is left to show the pair's bond.
_CLOSING = 0.62
_MAX_NAMED = 40
#: Up to this many slots, the graph shows the fake nodes that come from higher levels too.
_MAX_FULL_PADDING = 130
_MAX_CANDIDATES, _MAX_SCORES, _MAX_MEMBERS = 200, 8, 2048

# The server says once when each node is paired and with whom, and then only what time it is. The
# browser moves the nodes, and the ends of the edges that lie on them.
_GLIDE = """
cancelAnimationFrame(pairs.frame)
pairs.frame = requestAnimationFrame(start => {
  const {x, y} = nodes.data, {mx, my, at} = pairs.data, [now] = clock.tags
  if (!x.length || x.length != at.length) { bonds.data = {x: [], y: []}; return }
  const line = edges.data, key = (a, b) => Math.fround(a) + Math.fround(b) * 1234.56789
  const memory = pairs.memory ??= new WeakMap()
  if (!memory.has(x)) {
    memory.set(x, {x: x.slice(), y: y.slice(), shut: new Float32Array(x.length), fresh: true})
  }
  const home = memory.get(x), shut = home.shut
  if (!memory.has(line.x)) {
    const rows = new Map(Array.from(home.x, (a, i) => [key(a, home.y[i]), i]))
    memory.set(line.x, Int32Array.from(line.x, (a, i) => rows.get(key(a, line.y[i])) ?? -1))
  }
  const ends = memory.get(line.x), from = shut.slice()
  const pixels = plot.inner_width / (plot.x_range.end - plot.x_range.start)
  let farthest = 0
  for (let i = 0; i < x.length; i++) {
    const way = Math.abs((at[i] < now) - from[i]) * Math.hypot(mx[i] - home.x[i], my[i] - home.y[i])
    farthest = Math.max(farthest, way * pixels)
  }
  const still = matchMedia('(prefers-reduced-motion: reduce)').matches || farthest < 4
    || (home.fresh && clock.tags[1])
  home.fresh = false
  const move = time => {
    const t = still ? 1 : Math.min((time - start + 16) / 380, 1), eased = t * t * (3 - 2 * t)
    const [bx, by] = [[], []]
    for (let i = 0; i < x.length; i++) {
      shut[i] = from[i] + ((at[i] < now) - from[i]) * eased
      x[i] = home.x[i] + closing * shut[i] * (mx[i] - home.x[i])
      y[i] = home.y[i] + closing * shut[i] * (my[i] - home.y[i])
      if (shut[i] > 0) { bx.push(x[i], mx[i], NaN); by.push(y[i], my[i], NaN) }
    }
    ends.forEach((row, i) => { if (row >= 0) { line.x[i] = x[row]; line.y[i] = y[row] } })
    bonds.data = {x: Float64Array.from(bx), y: Float64Array.from(by)}
    nodes.change.emit()
    edges.change.emit()
    if (t < 1) pairs.frame = requestAnimationFrame(move)
  }
  move(start)
})
"""


class MatchingCanvas:
    """Draws one level of a tree on ``canvas``, at any moment of its matching."""

    def __init__(self, canvas: GraphCanvas) -> None:
        self.canvas = canvas
        self._matching: Matching | None = None
        self._now = 0
        self._pairs = self._source("pairs", "mx", "my", "at")
        self._clock = self._source("clock")
        self._bonds = self._source("bonds", "x", "y")
        self._padding = self._source("padding", "x", "y")
        self._offered, self._chosen = (self._source(n, "x", "y") for n in ("offered", "chosen"))
        self._halos = self._source("halos", "x", "y", "extra")
        self._scores = self._source("scores", "x", "y", "text")
        self._rings, self._members = (self._source(n, "x", "y") for n in ("lit", "members"))
        self._add_glyphs()
        sources = {"pairs": self._pairs, "clock": self._clock, "bonds": self._bonds}
        parts = {"nodes": canvas.nodes, "edges": canvas.edges, "plot": canvas.figure}
        glide = CustomJS(args=sources | parts | {"closing": _CLOSING}, code=_GLIDE)
        self._pairs.js_on_change("data", glide)
        self._clock.js_on_change("tags", glide)
        canvas.figure.js_on_change("inner_width", glide)
        self._told: Ints | None = None
        # A large canvas changes the nodes that it shows whenever the view moves.
        canvas.nodes.on_change("data", lambda attr, old, new: self._tell_pairs())

    def show(
        self, tree: Tree, xy: tuple[Floats, ...], level: int, index: int | None, keep_view: bool
    ) -> None:
        """A level just after the decision ``index``, whose own pair has yet to move; or finished."""
        canvas, graph = self.canvas, tree.graphs[level]
        matching = tree.matchings[level] if level < tree.levels else None
        if matching is not self._matching or graph is not canvas.graph:
            self._matching, self._told = matching, None
            canvas.set_graph(graph, xy[level], keep_view)
            self._tell_pairs()
            self._partners.glyph.update(
                x=dodge("x", 0.27 * canvas.spacing), y=dodge("y", 0.27 * canvas.spacing)
            )
            self._names.visible = graph.n_nodes <= _MAX_NAMED
        self._now = NEVER if index is None else index
        self._clock.tags = [self._now, len(xy[level]) > 5000]
        hover = {"members": tree.sizes[level]} if level else {}
        canvas.set_categories(kinds(tree, level, index), KINDS, COLOURS, MARKERS, hover=hover)
        inherited = _inherited(tree, xy, level, canvas.spacing) if index is None else xy[0][:0]
        self._padding.data = _points(inherited)

    def show_decision(self, decision: Decision | None, scores: bool = False) -> None:
        """Mark the visited node, its candidates and its choice; with ``scores``, label the edges."""
        nobody = np.empty(0, dtype=np.int64)
        offered = path = marked = nobody
        here = self.places(nobody)
        if decision is not None:
            steps = (decision.node, decision.via, decision.partner)
            path = np.array([node for node in steps if node is not None])
            offered, marked, here = (
                decision.candidates[:_MAX_CANDIDATES],
                path[:1],
                self.places(path[:1]),
            )
        there = self.places(offered)
        self._offered.data = polyline(np.repeat(here, len(there), axis=0), there)
        self._chosen.data = _points(self.places(path))
        circled = np.concatenate([marked, offered])
        extra = np.where(np.arange(len(circled)) == 0, 22.0, 7.0)
        self._halos.data = _points(self.places(circled)) | {"extra": extra}
        count = min(len(offered), _MAX_SCORES) if scores else 0
        text = [f"{score:.3g}" for score in decision.scores[:count]] if decision else []
        self._scores.data = _points(0.45 * here + 0.55 * there[:count]) | {"text": text}

    def show_selection(self, nodes: Ints, members: Floats) -> None:
        """Ring nodes of this level, and dot the places of their ``members`` on level 0."""
        self._rings.data = _points(self.places(nodes[:_MAX_MEMBERS]))
        self._members.data = _points(members[:: len(members) // _MAX_MEMBERS + 1])

    def places(self, nodes: Ints) -> Floats:
        """Where these nodes are drawn once the glide has ended."""
        home = self.canvas.xy[nodes]
        if self._matching is None:
            return home
        shut = self._matching.paired_at[nodes] < self._now
        return np.asarray(home + _CLOSING * shut[:, None] * (self._middles(nodes) - home))

    def nearest(self, x: float, y: float) -> int:
        """The node that is drawn nearest to a point."""
        nodes = self.canvas.shown
        if not len(nodes):
            return self.canvas.nearest(x, y)
        return int(nodes[np.square(self.places(nodes) - (x, y)).sum(axis=1).argmin()])

    def _middles(self, nodes: Ints) -> Floats:
        partners = nodes if self._matching is None else self._matching.partners[nodes]
        return (self.canvas.xy[nodes] + self.canvas.xy[partners]) / 2

    def _tell_pairs(self) -> None:
        nodes = self.canvas.shown
        if nodes is not self._told:
            self._told = nodes
            at = (
                np.full(len(nodes), NEVER)
                if self._matching is None
                else self._matching.paired_at[nodes]
            )
            x, y = self._middles(nodes).T.copy()
            self._pairs.data = {"mx": x, "my": y, "at": at.astype(np.int32)}

    def _source(self, part: str, *columns: str) -> ColumnDataSource:
        name = f"{self.canvas.figure.name}-{part}"
        return ColumnDataSource({column: [] for column in columns}, name=name, syncable=False)

    def _add_glyphs(self) -> None:
        canvas, plot, sizes = self.canvas, self.canvas.figure, self.canvas.viewport.sizes
        below = len(plot.renderers)
        plot.line("x", "y", source=self._bonds, color=COLOURS[REGULAR], line_width=3, alpha=0.8)
        plot.line("x", "y", source=self._offered, color=ACTIVE, line_width=1.6, line_dash=[4, 3])
        plot.line("x", "y", source=self._chosen, color=ACTIVE, line_width=4.5)
        halo = transform("extra", sizes(self._halos, "size + x"))
        plot.scatter(source=self._halos, size=halo, color=ACTIVE, fill_alpha=0.3, line_width=1.5)
        fake = {"marker": MARKERS[FAKE], "color": COLOURS[FAKE], "fill_alpha": 0.55}
        beside = sizes(canvas.nodes, f"x == {SINGLETON} ? size + 1 : NaN")
        self._partners = plot.scatter(source=canvas.nodes, size=transform("v", beside), **fake)
        plot.scatter(source=self._padding, size=transform("x", sizes(self._padding)), **fake)
        # All that goes under the canvas's own nodes.
        place = plot.renderers.index(canvas.node_renderer)
        own, added = plot.renderers[:below], plot.renderers[below:]
        plot.renderers = [*own[:place], *added, *own[place:]]

        plot.scatter(source=self._members, size=4, color=SELECTED, alpha=0.8)
        ring = transform("x", sizes(self._rings, "size + 10"))
        plot.scatter(
            source=self._rings, size=ring, fill_color=None, line_color=SELECTED, line_width=2.2
        )
        words = {"anchor": "center", "text_font_size": "12px", "text_font_style": "bold"}
        self._names = plot.text(
            text="name", source=canvas.nodes, x_offset=-14, y_offset=-17, text_color=INK, **words
        )
        plot.text(
            source=self._scores,
            text_color="white",
            background_fill_color=ACTIVE,
            border_radius=6,
            padding=(4, 2),
            **words,
        )


def shows_all_padding(tree: Tree, level: int) -> bool:
    return tree.n_slots(level) <= _MAX_FULL_PADDING


def _inherited(tree: Tree, xy: tuple[Floats, ...], level: int, spacing: float) -> Floats:
    """Places for the fake descendants of fake nodes: a row under the singleton that they pad."""
    rows = [np.empty((0, 2))]
    for above in range(level + 1, tree.levels if shows_all_padding(tree, level) else 0):
        count = 2 ** (above - level)
        line, column = np.divmod(np.arange(count), 4)
        block = np.column_stack(
            [column - (min(count, 4) - 1) / 2, -1.5 - line - (above - level - 1)]
        )
        rows += [at + 0.22 * spacing * block for at in xy[above][kinds(tree, above) == SINGLETON]]
    return np.concatenate(rows)


def _points(xy: Floats) -> dict[str, Floats]:
    return {"x": xy[:, 0].copy(), "y": xy[:, 1].copy()}
