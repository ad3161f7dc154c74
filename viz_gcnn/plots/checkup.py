"""The check-up's charts: reach against K, pooling against depth, and the degree distribution."""

from typing import Any

import numpy as np
from bokeh.models import BasicTicker, NumeralTickFormatter

from gcnn_engine.checkup.report import CheckUp, degree_distribution
from gcnn_engine.graphs.graph import Graph
from viz_gcnn.plots.colours import BLUE, GREEN, GREY, ORANGE, VERMILION
from viz_gcnn.plots.curves import frame, hv

_NOTE = {"text_font_size": "11px", "text_baseline": "top"}
_LEGEND = {"label_text_font_size": "10px", "padding": 3, "margin": 3, "spacing": 0}


def reach_plot(checkup: CheckUp) -> Any:
    """The share of the graph within K−1 hops: the median node, and the middle 80% of nodes."""
    reach, advised = checkup.reach, checkup.K.value
    limit = reach.not_local_from
    last = min(len(reach.terms), 2 * limit + 2) if limit else len(reach.terms)
    terms = reach.terms[:last]
    low, median, high = (100 * reach.share(quantile)[:last] for quantile in (0.1, 0.5, 0.9))
    top = 1.18 * high.max()
    right = last + 0.03 * last
    start = limit - 0.5 if limit else right
    axes = {"kdims": ["K"], "vdims": ["share"]}
    layers = [
        hv.Rectangles([(start, 0, right, top)]).opts(color=VERMILION, alpha=0.1, line_width=0),
        hv.Area((terms, low, high), "K", ["share", "high"]).opts(
            color=BLUE, alpha=0.2, line_width=0
        ),
        hv.Curve((terms, median), **axes).opts(color=BLUE, line_width=2),
        _advised(advised, median[advised - 1]),
        hv.Text(right, 0.98 * top, f"not local from K = {limit} " if limit else "").opts(
            color=VERMILION, text_align="right", **_NOTE
        ),
    ]
    labels = {"xlabel": "terms K (K−1 hops)", "ylabel": "% of the graph reached"}
    limits = {"xlim": (1 - 0.03 * last, right), "ylim": (0, top)}
    return hv.Overlay(layers).opts(
        **frame("reach", xticks=BasicTicker(min_interval=1), **labels, **limits)
    )


def pooling_plot(checkup: CheckUp) -> Any:
    """Real nodes left and padding, against depth. Graclus is dashed where it is not advised."""
    chosen, graclus = checkup.shrinkage[checkup.method.value], checkup.shrinkage["graclus"]
    depths = chosen.depths
    left = 100 * chosen.nodes / chosen.nodes[0]
    rival = slice(None) if chosen is not graclus else slice(0)

    def curve(
        values: Any, colour: str, label: str = "", part: slice = slice(None), **look: Any
    ) -> Any:
        line = hv.Curve((depths[part], values[part]), "depth", "share", label=label)
        return line.opts(color=colour, **{"line_width": 2} | look)

    dashed = {"part": rival, "line_dash": "dashed", "line_width": 1.3}
    layers = [
        curve(100 / 2.0**depths, GREY, "halving", line_dash="dotted"),
        curve(left, BLUE, "nodes left"),
        curve(100 * chosen.padding, ORANGE, "padding"),
        curve(100 * graclus.nodes / graclus.nodes[0], BLUE, **dashed),
        curve(100 * graclus.padding, ORANGE, **dashed),
        _advised(checkup.levels.value, left[checkup.levels.value]),
    ]
    versus = " (dashed: Graclus)" if chosen is not graclus else ""
    options = frame(
        "pooling",
        xlabel=f"pooling depth{versus}",
        ylabel="% of nodes, or of slots",
        xlim=(-0.2, depths[-1] + 0.2),
        ylim=(-3, 124),
        xticks=BasicTicker(min_interval=1),
        yticks=[0, 25, 50, 75, 100],
        legend_position="top_right",
        legend_opts=_LEGEND | {"orientation": "horizontal", "glyph_width": 14, "spacing": 6},
    )
    return hv.Overlay(layers).opts(**options)


def degree_plot(graph: Graph) -> Any:
    """How many nodes have each number of neighbours, on logarithmic axes, which omit zero."""
    neighbours, nodes = degree_distribution(graph)
    nodes, neighbours = nodes[neighbours > 0], neighbours[neighbours > 0]
    most, commonest = np.max(neighbours, initial=8), np.max(nodes, initial=8)
    options = frame(
        "degrees",
        logx=True,
        logy=True,
        xlim=(0.8, 1.3 * most),
        ylim=(0.6, 2 * commonest),
        xformatter=NumeralTickFormatter(format="0[.]0a"),
        yformatter=NumeralTickFormatter(format="0[.]0a"),
        xlabel="neighbours (log scale)",
        ylabel="nodes (log scale)",
    )
    dots = hv.Scatter((neighbours, nodes), "neighbours", "nodes")
    return dots.opts(color=BLUE, size=7 if len(nodes) < 40 else 4, alpha=0.8, **options)


def _advised(x: float, y: float) -> Any:
    return hv.Scatter([(x, y)]).opts(color=GREEN, size=10)
