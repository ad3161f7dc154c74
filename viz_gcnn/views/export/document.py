"""What the saved pages have in common. They are plain Bokeh, which needs no server or network."""

from typing import Any

import numpy as np
from bokeh import events, layouts, models
from bokeh.document import Document
from bokeh.embed import file_html
from bokeh.resources import Resources
from markupsafe import Markup

from gcnn_engine.base.errors import InputError
from gcnn_engine.graphs.graph import Graph
from viz_gcnn.plots.canvas import GraphCanvas
from viz_gcnn.plots.curves import hv
from viz_gcnn.views.export import script

#: With more edges, a page has them as one image, which does not sharpen on zooming in.
_MAX_LINES = 100_000
# Left to itself, Bokeh also links the scripts of every Panel model that was ever imported.
_TEMPLATE = """
{% block resources %}
<style>html, body { height: 100%; margin: 0 }</style>
{% for each in code %}<script>{{ each }}</script>{% endfor %}
{% endblock %}
"""
_WORDS = {"font-size": "14px", "line-height": "1.4", "overflow-wrap": "anywhere"}


def check_fits(graph: Graph, what: str, nodes: int, edges: int) -> None:
    if graph.n_nodes > nodes or graph.n_edges > edges:
        raise InputError(
            f"A saved {what} page holds up to {nodes:,} nodes and {edges:,} edges, and this graph "
            f"has {graph.n_nodes:,} and {graph.n_edges:,}. Use the explorer's Figures button, or "
            "a part of the graph."
        )


def draw_every_node(canvas: GraphCanvas, graph: Graph) -> GraphCanvas:
    """No Python will be there to turn an image into nodes on zooming in."""
    canvas.max_nodes, canvas.max_edges = graph.n_nodes, _MAX_LINES
    return canvas


def words(template: str = "", *values: object, **options: Any) -> models.Div:
    """``template`` is our own HTML; ``values`` are escaped into its ``{}`` fields."""
    look = {"sizing_mode": "stretch_width", "styles": _WORDS}
    whole = [".bk-clearfix { display: block !important }"]
    text = str(Markup(template).format(*values))
    return models.Div(text=text, disable_math=True, stylesheets=whole, **look | options)


def chart(plot: Any) -> Any:
    """A HoloViews chart as a Bokeh figure that fills its place."""
    figure = hv.render(plot, backend="bokeh")
    figure.update(
        sizing_mode="stretch_both", width=None, height=None, min_height=110, toolbar_location=None
    )
    figure.axis.axis_label_text_font_style, figure.axis.minor_tick_line_color = "normal", None
    return figure


def stack(*parts: Any, share: float = 1) -> Any:
    styles = {"flex": f"{share} 1 0", "min-width": "0"}
    return layouts.column(*parts, sizing_mode="stretch_both", styles=styles)


def on_click(canvas: GraphCanvas, then: models.CustomJS) -> None:
    """Run ``then`` after a click, with the nearest node in the ``tags`` of the canvas's nodes."""
    nearest = """
    const {x, y} = nodes.data
    const gaps = Array.from(x, (a, i) => Math.hypot(a - cb_obj.x, y[i] - cb_obj.y))
    nodes.tags = [gaps.reduce((best, gap, i) => gap < gaps[best] ? i : best, 0), Date.now()]
    """
    canvas.figure.js_on_event(
        events.Tap, models.CustomJS(args={"nodes": canvas.nodes}, code=nearest)
    )
    canvas.nodes.js_on_change("tags", then)


def part(canvas: GraphCanvas, name: str) -> models.ColumnDataSource:
    """One of the named sources that are drawn on a canvas."""
    return canvas.figure.select_one({"name": f"{canvas.figure.name}-{name}"})


def packed(values: Any, dtype: type = np.float32) -> Any:
    """Numbers in the form that reaches the browser as one compact, flat typed array."""
    return np.ascontiguousarray(values, dtype=dtype).ravel()


def html(title: str, subtitle: str, *parts: Any, start: models.CustomJS | None = None) -> str:
    """A whole page with ``parts`` under a heading. ``start`` runs once it has loaded."""
    button = models.Button(label="Figures", align="center")
    button.js_on_click(models.CustomJS(args={"button": button}, code=script("legend", "figures")))
    heading = words(
        '<b style="font-size:19px">{}</b> &nbsp; <span style="color:#555">{}</span>',
        title,
        subtitle,
    )
    top = layouts.row(heading, button, sizing_mode="stretch_width")
    styles = {"padding": "8px 14px", "min-height": "560px", "min-width": "760px"}
    page = Document()
    page.add_root(layouts.column(top, *parts, sizing_mode="stretch_both", styles=styles))
    if start:
        page.js_on_event(events.DocumentReady, start)
    code = Resources(mode="inline", components=["bokeh", "bokeh-widgets"], log_level="warn").js_raw
    filling = {"template": _TEMPLATE, "template_variables": {"code": code}}
    name = f"{title} · viz-gcnn"
    return str(file_html(page, None, name, suppress_callback_warning=True, **filling))
