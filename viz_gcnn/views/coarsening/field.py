"""The page that shows which input nodes can reach a unit of a network."""

from itertools import cycle, islice

import numpy as np
import panel as pn
import panel_material_ui as pmui

from gcnn_engine.base.errors import counted
from viz_gcnn.plots.colours import CATEGORIES, SELECTED
from viz_gcnn.state.coarsening.studies import CoarseningState, Fields
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.coarsening.page import CoarseningPage, row
from viz_gcnn.views.tables import mark, table


class FieldPage(CoarseningPage):
    key = "field"

    def __init__(self, view: View, state: CoarseningState) -> None:
        super().__init__(view, state)
        self._canvas, self._table = view.canvas("field"), widgets.Text()
        self._framed: tuple[object, ...] = ()
        self._terms = widgets.slider(self.workspace.param.K, "", show_value=False, end=50)
        self._depth = widgets.slider(state.param.depth, "", show_value=False, end=5)
        architecture = widgets.control(pmui.TextInput, state.param.architecture, "Architecture")
        self.controls = [architecture, self._terms, self._depth, self.formula]
        rule = widgets.Text(
            "A convolution (GC) adds K − 1 hops on its own level, where each hop spans whole "
            "clusters. A pool (P) joins the fields of its members. A dense layer (FC) sees "
            "every node.",
            muted=True,
        )
        side = pn.Column(
            self._table, rule, width=300, sizing_mode="stretch_height", scroll="y-auto"
        )
        self.lay_out(row(widgets.stack(view.pane(self._canvas)), side))
        self.show(self._draw, state.param.fields, state.param.depth)

    def _draw(self, fields: Fields) -> None:
        layers, graph = fields.layers, fields.tree.graphs[0]
        depth = min(self.state.depth, len(layers))
        names = ["the input", *(f"{place}. {layer}" for place, layer in enumerate(layers, 1))]
        colours = [SELECTED, *islice(cycle(CATEGORIES), len(layers))]
        codes = np.where(fields.depths <= depth, fields.depths, -1)
        self._canvas.set_graph(graph, self.workspace.xy)
        reached = np.flatnonzero(codes >= 0)
        if self._framed != (graph, layers, fields.K, depth):  # a click leaves the camera alone
            self._framed = graph, layers, fields.K, depth
            speck = graph.n_nodes > max(20 * len(reached), 1000)
            self._canvas.focus(reached if speck else None)
        self._canvas.set_categories(codes, names[: depth + 1], colours, title="reached from")
        self._canvas.select(fields.node)
        sizes = np.bincount(fields.depths + 1, minlength=len(names) + 1)[1:].cumsum()
        levels = np.cumsum([0, *(layer.levels for layer in layers)])
        dense = np.cumsum([False, *(layer.flattens for layer in layers)]) > 0
        rows = [
            [
                mark("●", colour, name),
                "–" if flat else level,
                f"{size:,}",
                f"{size / graph.n_nodes:.1%}",
            ]
            for name, colour, level, flat, size in zip(
                names, colours, levels, dense, sizes, strict=True
            )
        ]
        self._table.say(
            "{}", table(["after layer", "level", "input nodes", "share"], rows, lit=depth, left=1)
        )
        self.caption.say(
            "After <b>{}</b>, {} can be reached by <b>{:,} of the {}</b>. Each has the colour of "
            "the layer that first lets it in. Click another node to move the unit.",
            "-".join(map(str, layers[:depth])),
            "any unit" if dense[depth] else f"the unit above node {graph.names[fields.node]}",
            sizes[depth],
            counted(graph.n_nodes, "input node"),
        )
        grown = r" \to ".join(
            f"{size:,}".replace(",", "{,}") for size in sizes[max(depth - 2, 0) : depth + 1]
        )
        self.formula.write(rf"\text{{nodes: }} {grown}")
        hops = counted(fields.K - 1, "hop")
        self._terms.param.update(
            label=f"K = {fields.K} terms, reaching {hops}", end=max(fields.K, 50)
        )
        self._depth.param.update(
            label=f"The unit: after layer {depth}, {layers[depth - 1]}", end=max(len(layers), 2)
        )
