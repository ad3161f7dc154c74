"""A stretch of the balanced binary tree, with its fake nodes shown in full."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from bokeh import models

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.coarsening.pooling import Pooled
from gcnn_engine.coarsening.slices import FAKE, FREE, Stretch, kinds
from viz_gcnn.plots.coarsening.marks import ACTIVE, COLOURS, INK, KINDS, MARKERS
from viz_gcnn.plots.colours import GREY, SELECTED, Scale
from viz_gcnn.plots.figures import fitted, named_source, picture

#: Up to this many slots there is room for the nodes' names and values.
_ROOMY = 16
# As many of the slots' numbers as the width has room for.
_THINNED = """
const every = Math.max(Math.ceil(xs.length * (6.5 * xs.at(-1)?.length + 4) / width), 1)
return Array.from(xs, (text, i) => i % every ? '' : text)
"""


class LevelPlot:
    """A ``figure`` with the slots of a stretch from left to right, and a row for each level."""

    def __init__(self, name: str) -> None:
        self.stretch: Stretch | None = None
        ranges: dict[str, Any] = {"x_range": models.Range1d(), "y_range": models.Range1d()}
        self.figure = plot = picture(name, y_axis_type="linear", min_border=3, **ranges)
        plot.grid.visible = False
        self._ticks = models.FixedTicker()
        plot.yaxis.update(
            ticker=self._ticks,
            formatter=models.PrintfTickFormatter(format="level %d"),
            axis_line_width=0,
            major_tick_line_width=0,
            major_label_standoff=0,
        )

    def node_at(self, x: float, y: float) -> tuple[int, int]:
        """The level and the node (−1 if fake) at a point of the figure."""
        if self.stretch is None:
            return 0, -1
        level = min(max(round(y), self.stretch.low), self.stretch.high)
        return level, self.stretch.at(level, x)

    def _frame(self, stretch: Stretch, below: float = 0.5) -> None:
        self.stretch = stretch
        self.figure.x_range.update(start=-0.015 * stretch.width, end=1.015 * stretch.width)
        self.figure.y_range.update(start=stretch.low - below, end=stretch.high + 0.5)
        self._ticks.ticks = list(stretch.levels)


def colours_of(values: Floats, scale: Scale) -> list[str]:
    """The colour that a canvas gives each value."""
    share = (values - scale.low) / (scale.high - scale.low)
    steps = np.clip(share * len(scale.palette), 0, len(scale.palette) - 1).astype(int)
    return [scale.palette[step] for step in steps]


class TreePlot(LevelPlot):
    """Slot k has the children 2k and 2k + 1. Call `show_matching` or `show_pooling` to fill it."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        plot = self.figure
        self._nodes = named_source(f"{name}-nodes", *_COLUMNS)
        self._labels = named_source(f"{name}-slots", "x", "y", "text")
        link = {"line_color": "link", "line_width": "width", "line_alpha": "strength"}
        plot.segment("x", "y", "to_x", "to_y", source=self._nodes, **link)
        plot.scatter(source=self._nodes, size="halo", color=ACTIVE, fill_alpha=0.3)
        marks = plot.scatter(
            source=self._nodes,
            marker="marker",
            size="size",
            fill_color="colour",
            fill_alpha="alpha",
            line_color="edge",
            line_width=0.8,
        )
        plot.scatter(
            source=self._nodes, size="ring", fill_color=None, line_color=SELECTED, line_width=1.8
        )
        words = {"text_color": INK, "text_font_size": "11px"}
        plot.text(source=self._nodes, x_offset=14, anchor="center_left", **words)
        thinned = fitted(plot, self._labels, "text", _THINNED)
        plot.text(source=self._labels, text=thinned, y_offset=12, anchor="top_center", **words)
        tooltips = [("node", "@name"), ("slot", "@slot"), ("holds", "@about")]
        plot.add_tools(models.HoverTool(renderers=[marks], tooltips=tooltips, limit=1))

    def show_matching(
        self,
        stretch: Stretch,
        level: int,
        index: int | None,
        lit: Callable[[int], Ints],
        active: Sequence[int] = (),
    ) -> None:
        """The tree as far as it has grown: nodes that the matcher has yet to reach are faint."""
        rows = []
        for row in stretch.levels:
            nodes = stretch.nodes(row)
            final = kinds(stretch.tree, row, nodes=nodes)
            columns = _row(stretch, row, nodes, final, lit(row))
            if index is not None and row >= level:
                made = np.zeros(len(nodes), dtype=bool)
                if row <= level + 1:
                    own = kinds(stretch.tree, level, index, stretch.nodes(level)).reshape(-1, 2)
                    grown = (own[:, 0] != FREE) & (own[:, 0] != FAKE) & (own[:, 1] != FREE)
                    made = np.repeat(grown, 2) if row == level else grown
                columns["alpha"] = np.where(made, columns["alpha"], 0.12)
                columns["edge"] = np.where(made, columns["edge"], f"{GREY}70")
                columns["strength"] = np.where(made & (row == level), columns["strength"], 0.25)
            if row == level:
                columns["halo"] = np.where(np.isin(nodes, active), columns["size"] + 11, np.nan)
            rows.append(columns)
        self._show(stretch, rows)

    def show_pooling(
        self, stretch: Stretch, pooled: Pooled, scale: Scale, lit: Callable[[int], Ints]
    ) -> None:
        """Nodes in the colours of their values. A heavy link is the way that a maximum came up."""
        tree, rows = stretch.tree, []
        for row in stretch.levels:
            nodes = stretch.nodes(row)
            real, values = nodes >= 0, pooled.values[row][nodes]
            columns = _row(stretch, row, nodes, kinds(tree, row, nodes=nodes), lit(row))
            texts = [f"{value:.3g}".replace("-", "−") for value in values]
            columns["colour"] = np.where(real, colours_of(values, scale), columns["colour"])
            columns["about"] = np.where(real, texts, "no value, as it is fake")
            if stretch.width <= _ROOMY or row >= stretch.low + 3:
                columns["text"] = np.where(real, texts, "")
            if pooled.reduce == "max" and row < stretch.high:
                above = pooled.winners[row + 1][tree.parents[row][nodes]]
                won = real & (pooled.winners[row][nodes] == above)
                columns["link"] = np.where(won, ACTIVE, GREY)
                columns["width"] = np.where(won, 2.6, 1)
            rows.append(columns)
        self._show(stretch, rows)

    def _show(self, stretch: Stretch, rows: list[dict[str, Any]]) -> None:
        self._nodes.data = {
            column: np.concatenate(
                [np.broadcast_to(row[column], len(row["x"])) for row in rows]
            ).tolist()
            for column in _COLUMNS
        }
        every = 1 if stretch.stop <= 24 else 4 if stretch.stop < 1e6 else 8
        slots = np.arange(0, stretch.width, every)
        self._labels.data = {
            "x": slots + 0.5,
            "y": np.full(len(slots), stretch.low),
            "text": [str(stretch.start + slot) for slot in slots],
        }
        self._frame(stretch, below=0.17 * (len(rows) + 1))


_COLUMNS = (
    *("x", "y", "marker", "size", "colour", "alpha", "edge", "ring", "halo", "text"),
    *("to_x", "to_y", "link", "width", "strength", "name", "slot", "about"),
)


def _row(stretch: Stretch, level: int, nodes: Ints, kind: Ints, lit: Ints) -> dict[str, Any]:
    """The columns of one level, each node with its link to its parent."""
    places, span = np.arange(len(nodes)), 2 ** (level - stretch.low)
    top, fake, shining = level == stretch.high, kind == FAKE, np.isin(nodes, lit)
    roomy = stretch.width <= _ROOMY
    size = (14 if roomy else 9 if span == 1 else 11) * np.where(fake, 1.15, 1)
    names = np.where(fake, "none", stretch.tree.graphs[level].names[nodes].map(str).tolist())
    colours = np.take(COLOURS, kind)
    return {
        "x": (places + 0.5) * span,
        "y": level,
        "marker": np.take(MARKERS, kind),
        "size": size,
        "colour": colours,
        "alpha": np.where(fake, 0.45, 1),
        "edge": np.where(fake, colours, "#5f666e"),
        "ring": np.where(shining, size + 6, np.nan),
        "halo": np.nan,
        "text": np.where(fake | (not roomy), "", [name[:7] for name in names]),
        "to_x": np.nan if top else (places // 2 + 0.5) * 2 * span,
        "to_y": level + 1,
        "link": np.where(shining, SELECTED, np.where(fake, colours, GREY)),
        "width": np.where(shining, 2.2, 1.1),
        "strength": np.where(fake, 0.45, 0.9),
        "name": names,
        "slot": [str(stretch.first(level) + place) for place in places],
        "about": np.take([f"a {name} node" for name in KINDS], kind),
    }
