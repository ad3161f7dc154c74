"""A training run as a saved page: its scores, its curves and its first layer's filters."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
from bokeh import layouts, models
from markupsafe import Markup

from gcnn_engine import inspection
from gcnn_engine.base.errors import counted
from gcnn_engine.training.effects import in_effect
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.snapshot import FilterGains
from viz_gcnn.plots.canvas import GraphCanvas
from viz_gcnn.plots.colours import Scale
from viz_gcnn.plots.model.sheet import Sheet
from viz_gcnn.plots.training.curves import LearningCurves, lines_of
from viz_gcnn.plots.training.network import MAX_CELLS, show_responses
from viz_gcnn.state.workspace import central_node, drawing
from viz_gcnn.views.export import document
from viz_gcnn.views.export.document import packed, words
from viz_gcnn.views.legend import key_of
from viz_gcnn.views.tables import table
from viz_gcnn.views.training.captions import legend, score

if TYPE_CHECKING:
    from gcnn_engine.inspection.inspector import Inspector
    from gcnn_engine.training.runs.saved import SavedRun

#: The page of a run on a larger graph has no kernels.
MAX_NODES, MAX_EDGES = 50_000, 500_000

_SHOW_KERNEL = """
const values = kernels[slider.value], v = new Float32Array(nodes.get_length()).fill(NaN)
reached.forEach((node, place) => { v[node] = values[place] })
const peak = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1
colours.setv({low: -peak, high: peak})
nodes.data = {...nodes.data, v}
"""


def page(run: SavedRun) -> str:
    """It holds no samples and no node attributes."""
    settings = run.settings
    columns = [document.stack(*_curves(run))]
    if run.model.convolutions:
        inspector = inspection.Inspector(run.model, run.graph)
        first = next(place for place, layer in enumerate(inspector.layers) if layer.bank)
        found = (_responses(run, inspector, first), _kernels(inspector, first))
        columns += [document.stack(*parts) for parts in found if parts]
    usual = asdict(Settings()) | {"architecture": None, "K": None, "family": None}
    chosen = ", ".join(
        f"{k}={v!r}" for k, v in in_effect(settings, run.schema).items() if v != usual[k]
    )
    return document.html(
        f"A training run: {settings.architecture}",
        run.schema.summary,
        words("{}", _scores(run), name="caption"),
        layouts.row(*columns, sizing_mode="stretch_both"),
        words("{}", " ".join(run.schema.notices), name="notices"),
        words("Its settings, in Python: <code>Settings({})</code>", chosen),
    )


def _scores(run: SavedRun) -> Markup:
    now, schema = run.history.latest, run.schema
    scored = {"Validation": run.history.validation, "Test": now.test}
    told = [
        Markup("{} {} <b>{}</b>.").format(split, schema.metric.label, score(found, schema))
        for split, found in scored.items()
        if found
    ]
    word = "Saved" if now.status == "running" else now.status.capitalize()
    state = f"{word} at epoch {now.epoch:.4g}, after {now.seconds:,.1f} s."
    alert = Markup("<b>⚠ {}</b><br>").format(text) if (text := run.metrics["warning"]) else ""
    if (final := run.assessment) is None:
        chance = f"A constant guess scores {schema.metric.format(schema.chance)} in validation."
        return Markup(" ").join([alert, *told, chance, state, now.message])
    verdict, rows = final.verdict if final.beats_baselines else "", final.rows()
    scores = Markup('<div style="max-height:150px;overflow-y:auto">{}</div>').format(
        table(list(rows[0]), [list(row.values()) for row in rows], left=1)
    )
    return Markup(" ").join([alert, *told, verdict, state, now.message, scores, final.basis])


def _curves(run: SavedRun) -> list[Any]:
    curves, lines = LearningCurves(), lines_of(run.history)
    curves.show(lines, run.history.latest.epoch or 1, run.schema)
    loss = words("<b>Loss</b> &nbsp; {}", legend(lines))
    return [loss, curves.loss, words("<b>Validation {}</b>", run.schema.metric.label), curves.score]


def _responses(run: SavedRun, inspector: Inspector, layer: int) -> list[Any]:
    found, start = inspector.responses(layer), run.history.first.responses
    if found is None:
        return []
    now, sheet = FilterGains(found.frequencies, found.gains), Sheet("responses", max_height=340)
    axes = key_of("responses", Markup.escape(show_responses(sheet, now, start or now)))
    title = words("<b>Frequency responses</b> of the first layer, from input channel 0. {}", axes)
    return [title, sheet.figure]


def _kernels(inspector: Inspector, layer: int) -> list[Any]:
    level = inspector.layers[layer].level
    if level is None or level.graph.n_nodes > MAX_NODES or level.graph.n_edges > MAX_EDGES:
        return []
    graph, node = level.graph, central_node(level.graph)
    kernels = inspector.kernels(layer, node, channels=slice(MAX_CELLS))
    canvas = document.draw_every_node(GraphCanvas("kernel"), graph)
    canvas.set_graph(graph, drawing(graph))
    shown = kernels.spread(0, graph.n_nodes, np.nan)
    canvas.set_values(shown, Scale.centred(shown), "kernel")
    canvas.select(node)
    count = len(kernels.values)
    slider = models.Slider(start=0, end=max(count - 1, 1), value=0, title="Filter", name="filter")
    slider.update(sizing_mode="stretch_width", visible=count > 1)
    parts = {
        "kernels": list(map(packed, kernels.values)),
        "reached": packed(kernels.nodes, np.int32),
        "nodes": canvas.nodes,
        "colours": canvas.figure.select_one(models.ColorBar).color_mapper,
        "slider": slider,
    }
    slider.js_on_change("value", models.CustomJS(args=parts, code=_SHOW_KERNEL))
    reach = counted(len(kernels.nodes), "node")
    title = words("<b>Kernel</b> at node {}, which reaches {}", graph.names[node], reach)
    return [title, slider, canvas.figure]
