"""Pairs gliding together on a canvas. The animation runs in the browser.

The server says once when each node is paired and where the pair meets, and after that only which
decision has been reached. What else is drawn on a node, such as an edge's end, rides along.
"""

import numpy as np
from bokeh.models import ColumnDataSource, CustomJS

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.coarsening.matching import NEVER, Matching
from viz_gcnn.plots.canvas import GraphCanvas
from viz_gcnn.plots.figures import named_source

#: How much of the way to its pair's middle a node goes. The rest is left to show the pair's bond.
_CLOSING = 0.62

_GLIDE = """
cancelAnimationFrame(pairs.frame)
pairs.frame = requestAnimationFrame(start => {
  const {x, y} = nodes.data, {mx, my, at} = pairs.data, [now] = pairs.tags
  if (!x.length || x.length != at.length) { bonds.data = {x: [], y: []}; return }
  const once = (map, key, make) => map.get(key) ?? map.set(key, make()).get(key)
  const homes = pairs.homes ??= new WeakMap(), scenes = pairs.scenes ??= new WeakMap()
  const homeOf = data => once(homes, data.x, () => [data.x.slice(), data.y.slice()])
  const spot = (a, b) => Math.fround(a) + Math.fround(b) * 1234.56789
  const [hx, hy] = homeOf(nodes.data), fresh = !scenes.has(x)
  const {shut, rows, seats} = once(scenes, x, () => ({
    shut: new Float32Array(x.length),
    rows: new Map(Array.from(hx, (a, i) => [spot(a, hy[i]), i])),
    seats: new WeakMap(),
  }))
  const from = shut.slice(), goal = i => at[i] <= now
  const pixels = plot.inner_width / (plot.x_range.end - plot.x_range.start)
  let farthest = 0
  for (let i = 0; i < x.length; i++) {
    if (goal(i) != from[i]) farthest = Math.max(farthest, Math.hypot(mx[i] - hx[i], my[i] - hy[i]))
  }
  const still = x.length > 3000 || riders[0].data.x.length > 15000
    || farthest * pixels < 3 || matchMedia('(prefers-reduced-motion: reduce)').matches
  const move = time => {
    const t = still ? 1 : Math.min((time - start) / 480, 1), eased = t * t * (3 - 2 * t)
    const [bx, by] = [[], []]
    for (let i = 0; i < x.length; i++) {
      shut[i] = from[i] + (goal(i) - from[i]) * eased
      x[i] = hx[i] + closing * shut[i] * (mx[i] - hx[i])
      y[i] = hy[i] + closing * shut[i] * (my[i] - hy[i])
      if (shut[i] > 0) { bx.push(x[i], mx[i], NaN); by.push(y[i], my[i], NaN) }
    }
    for (const rider of riders) {
      const {data} = rider, [rx, ry] = homeOf(data)
      if (!farthest && seats.has(data.x)) continue
      once(seats, data.x, () => Int32Array.from(rx, (a, i) => rows.get(spot(a, ry[i])) ?? -1))
        .forEach((row, i) => { if (row >= 0) { data.x[i] = x[row]; data.y[i] = y[row] } })
      rider.change.emit()
    }
    if (farthest || fresh) {
      bonds.data = {x: Float64Array.from(bx), y: Float64Array.from(by)}
      nodes.change.emit()
    }
    if (t < 1) pairs.frame = requestAnimationFrame(move)
  }
  move(start)
})
"""


class Glide:
    """Moves the nodes of ``canvas``, and the points of ``riders`` that lie on one."""

    def __init__(self, canvas: GraphCanvas, riders: list[ColumnDataSource]) -> None:
        self._canvas = canvas
        self._matching: Matching | None = None
        self._told: Ints | None = None
        self._pairs = named_source(f"{canvas.figure.name}-pairs", "mx", "my", "at")
        self._pairs.tags = [-1]
        #: A line between the nodes of each pair, which the browser fills.
        self.bonds = named_source(f"{canvas.figure.name}-bonds", "x", "y")
        parts = {"pairs": self._pairs, "bonds": self.bonds, "riders": [canvas.edges, *riders]}
        scene = {"nodes": canvas.nodes, "plot": canvas.figure, "closing": _CLOSING}
        glide = CustomJS(args=parts | scene, code=_GLIDE)
        for changing in (self._pairs, canvas.edges, *riders):
            changing.js_on_change("data", glide)
        self._pairs.js_on_change("tags", glide)
        canvas.figure.js_on_change("inner_width", glide)
        # A large canvas changes the nodes that it shows whenever the view moves.
        canvas.nodes.on_change("data", lambda attr, old, new: self._tell())

    def show(self, matching: Matching | None, index: int | None) -> None:
        """Close the pairs that ``matching`` has made up to the decision ``index``, or all."""
        if matching is not self._matching:
            self._matching, self._told = matching, None
        self._tell()
        self._pairs.tags = [NEVER - 1 if index is None else index]

    def places(self, nodes: Ints) -> Floats:
        """Where these nodes are drawn once the glide has ended."""
        home, (middles, paired_at) = self._canvas.xy[nodes], self._meetings(nodes)
        shut = paired_at <= self._pairs.tags[0]
        return np.asarray(home + _CLOSING * shut[:, None] * (middles - home))

    def _meetings(self, nodes: Ints) -> tuple[Floats, Ints]:
        matching, xy, graph = self._matching, self._canvas.xy, self._canvas.graph
        if matching is None or graph is None or matching.weights is not graph.weights:
            return xy[nodes], np.full(len(nodes), NEVER, dtype=np.int32)
        return (xy[nodes] + xy[matching.partners[nodes]]) / 2, matching.paired_at[nodes]

    def _tell(self) -> None:
        if self._canvas.shown is not self._told:
            self._told = self._canvas.shown
            middles, paired_at = self._meetings(self._told)
            self._pairs.data = {
                "mx": middles[:, 0].copy(),
                "my": middles[:, 1].copy(),
                "at": paired_at,
            }
