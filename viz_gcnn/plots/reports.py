"""Overlaid curves as one web page that needs no server and no network."""

from collections.abc import Collection, Mapping
from itertools import cycle

from bokeh.embed import file_html
from bokeh.layouts import column
from bokeh.models import Div, Legend, LegendItem
from bokeh.plotting import figure
from bokeh.resources import INLINE

from gcnn_engine.papers.declarations import Report
from gcnn_engine.training.comparisons.verdict import Comparison
from gcnn_engine.training.snapshot import Curve
from viz_gcnn.plots.colours import CATEGORIES


def comparison_sheet(result: Comparison) -> str:
    controls = [row.name for row in result.rows if row.control]
    scores = {row.name: row.scores for row in result.rows}
    losses = {row.name: row.losses for row in result.rows}
    title = "Mean over the seeds; the controls are dashed"
    charts = [
        _chart(title, "epoch", f"validation {result.metric.label}", scores, controls),
        _chart("", "epoch", "training loss", losses, controls),
    ]
    return _page("Comparison", charts)


def experiment_sheet(report: Report) -> str | None:
    """None if the experiment has nothing to draw."""
    experiment, charts = report.experiment, []
    series = report.series()
    curves = {row.entry.name: row.curve for row in report.rows if row.entry.point is None}
    if series:
        charts.append(_chart(experiment.title, experiment.axis, report.rows[-1].entry.unit, series))
    if any(curves.values()):
        # Before any training all are at chance, which would flatten the rest.
        trained = {name: curve[1:] for name, curve in curves.items()}
        charts.append(_chart("Convergence", "epoch", "validation accuracy, %", trained))
    return _page(experiment.name, charts, experiment.protocol) if charts else None


def _chart(
    title: str, x: str, y: str, curves: Mapping[str, Curve], dashed: Collection[str] = ()
) -> figure:
    chart = figure(title=title, width=1000, height=340, x_axis_label=x, y_axis_label=y)
    chart.toolbar.logo, items = None, []
    for (name, curve), colour in zip(curves.items(), cycle(CATEGORIES)):
        if curve:
            style = "dashed" if name in dashed else "solid"
            points = list(map(list, zip(*curve, strict=True)))
            line = chart.line(*points, color=colour, line_width=2, line_dash=style)
            dots = chart.scatter(*points, color=colour, size=5 * (len(curve) < 40))
            items.append(LegendItem(label={"value": name}, renderers=[line, dots]))
    chart.add_layout(Legend(items=items, click_policy="hide"), "right")
    return chart


def _page(title: str, charts: list[figure], about: str = "") -> str:
    words = Div(text=about, render_as_text=True, width=1000)
    return str(file_html(column(words, *charts), INLINE, title))
