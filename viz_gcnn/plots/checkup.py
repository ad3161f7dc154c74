"""The check-up's charts: reach against K, pooling against depth, and the degree distribution."""

from typing import Any

from bokeh.models import BasicTicker, NumeralTickFormatter

from gcnn_engine.base.arrays import Floats
from gcnn_engine.checkup.report import CheckUp, degree_distribution
from gcnn_engine.coarsening import DEFAULT_METHOD
from gcnn_engine.graphs.graph import Graph
from viz_gcnn.plots.colours import BLUE, GREEN, GREY, ORANGE, VERMILION
from viz_gcnn.plots.curves import frame, hv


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
        hv.Text(0.98 * right, 0.02 * top, f"not local:\nK ≥ {limit}" if limit else "").opts(
            color=VERMILION, text_align="right", text_baseline="bottom", text_font_size="11px"
        ),
    ]
    labels = {"xlabel": "terms K (K−1 hops)", "ylabel": "nodes reached, %"}
    limits = {"xlim": (1 - 0.03 * last, right), "ylim": (0, top)}
    return _chart("reach", layers, xticks=BasicTicker(min_interval=1), **labels, **limits)


def pooling_plot(checkup: CheckUp) -> Any:
    """Real nodes left and padding, against depth. Graclus is dashed where it is not advised."""
    chosen, graclus = checkup.shrinkage[checkup.method.value], checkup.shrinkage[DEFAULT_METHOD]
    depths = chosen.depths
    left = 100 * chosen.nodes / chosen.nodes[0]
    compared = slice(None) if chosen is not graclus else slice(0)

    def curve(values: Floats, colour: str, dash: str = "solid") -> Any:
        part = compared if dash == "dashed" else slice(None)
        line = hv.Curve((depths[part], values[part]), "depth", "share")
        return line.opts(color=colour, line_dash=dash, line_width=2 if dash == "solid" else 1.3)

    layers = [
        curve(100 / 2.0**depths, GREY, "dotted"),
        curve(left, BLUE),
        curve(100 * chosen.padding, ORANGE),
        curve(100 * graclus.nodes / graclus.nodes[0], BLUE, "dashed"),
        curve(100 * graclus.padding, ORANGE, "dashed"),
        _advised(checkup.levels.value, left[checkup.levels.value]),
    ]
    return _chart(
        "pooling",
        layers,
        xlabel="pooling depth",
        ylabel="share, %",
        xlim=(-0.2, depths[-1] + 0.2),
        ylim=(-3, 103),
        xticks=BasicTicker(min_interval=1),
        yticks=[0, 25, 50, 75, 100],
    )


def degree_plot(graph: Graph) -> Any:
    """How many nodes have each number of neighbours, on logarithmic axes, which omit zero."""
    neighbours, nodes = degree_distribution(graph)
    nodes, neighbours = nodes[neighbours > 0], neighbours[neighbours > 0]
    most, commonest = int(neighbours.max(initial=8)), int(nodes.max(initial=8))
    dots = hv.Scatter((neighbours, nodes), "neighbours", "nodes")
    return _chart(
        "degrees",
        [dots.opts(color=BLUE, size=7 if len(nodes) < 40 else 4, alpha=0.8)],
        logx=True,
        logy=True,
        xlim=(0.8, 1.3 * most),
        ylim=(0.6, 2 * commonest),
        xticks=_log_ticks(most),
        yticks=_log_ticks(commonest),
        xformatter=NumeralTickFormatter(format="0a"),
        yformatter=NumeralTickFormatter(format="0a"),
        xlabel="neighbours (log)",
        ylabel="nodes (log)",
    )


def _log_ticks(most: int) -> list[int]:
    steps = (1, 2, 5) if most < 100 else (1,)
    return [step * 10**power for power in range(8) for step in steps]


def _chart(name: str, layers: list[Any], **options: Any) -> Any:
    # The axes follow a new graph only if the layers ask for it too.
    overlay = hv.Overlay([layer.opts(framewise=True) for layer in layers])
    return overlay.opts(**frame(name, **options))


def _advised(x: float, y: float) -> Any:
    return hv.Scatter([(x, y)]).opts(color=GREEN, size=10)
