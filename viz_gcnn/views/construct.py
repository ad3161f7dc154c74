"""The constructions panel: build a graph from data, and see what each choice does."""

from functools import partial
from typing import Any

import numpy as np
import panel as pn

from gcnn_engine.base.errors import counted
from viz_gcnn.plots import construct as plots
from viz_gcnn.state.construct import ConstructState
from viz_gcnn.state.jobs import for_page
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.upload import drop_box, question_cards
from viz_gcnn.views.widgets import Text

#: For each upload: the label of its box, and what the file should hold.
_DROPS = {
    "points": ("Drop a table of points", "One row a point: x and y, lat and lon, or any numbers."),
    "features": ("Drop a table", "One row a sample, and one column a feature."),
    "picture": ("Drop a picture", "PNG, JPEG, GIF, BMP, WebP or TIFF."),
    "texts": ("Drop your texts", "One text a line, or a table with a column of texts."),
    "vectors": ("Drop word vectors", "A word2vec or GloVe text file."),
}
#: The controls of each construction, and those that are folded away.
_CONTROLS = {
    "knn": (["points box", "k", "counts", "sigma", "metric"], ["approximate"]),
    "radius": (["points box", "radius", "counts", "sigma", "metric"], []),
    "features": (["features box", "measure", "k", "threshold", "counts"], ["absolute"]),
    "shuffled": (["n_images", "k", "counts", "measure"], ["seed"]),
    "image": (["picture box", "nodes", "n_nodes", "k", "counts"], ["side", "seed"]),
    "words": (["texts box", "vectors", "vectors box", "k", "counts", "sigma"], ["n_words", "seed"]),
    "rewire": (["share", "counts"], ["seed"]),
}


class ConstructView(View[ConstructState]):
    """Set ``construction`` and its settings; read ``built.graph``. `state.use` opens it."""

    def build(self) -> Any:
        return widgets.dashboard(self._controls(), self._picture(), self._side(), above=40)

    def _controls(self) -> Any:
        state, fields = self.state, self._fields()
        main, more = (pn.Column(sizing_mode="stretch_width") for _ in range(2))
        folded = widgets.folded("More settings", more)
        wide: dict[str, Any] = {"sizing_mode": "stretch_width", "margin": (6, 8)}
        use = widgets.button(
            "Use this graph in every tab",
            state.use,
            "Open what was built as the working graph.",
            variant="contained",
            **wide,
        )
        edges = widgets.download(
            "Edges as CSV", "edges.csv", state.edges, "Download what was built."
        )

        def arrange() -> None:
            hidden = {
                "k": state.construction == "image" and state.nodes == "superpixels",
                "n_nodes": state.nodes == "grid",
                "side": state.nodes == "superpixels" or "picture" not in state.files,
                "vectors box": state.vectors != "file",
            }
            for column, names in zip((main, more), _CONTROLS[state.construction], strict=True):
                column.objects = [fields[name] for name in names if not hidden.get(name)]
            folded.visible = bool(more.objects)
            fields["k"].disabled = state.construction == "features" and state.threshold > 0

        def follow() -> None:
            edges.disabled = state.built is None or state.stale
            use.disabled = edges.disabled or state.in_use
            use.label = "In use in every tab" if state.in_use else "Use this graph in every tab"

        names = "construction", "nodes", "vectors", "threshold", "files"
        self.draw(arrange, *(state.param[name] for name in names))
        self.draw(follow, state.param.built, state.param.stale, self.workspace.param.graph)
        source = widgets.select(state.param.construction, "Build from", margin=(14, 8, 7, 8))
        return widgets.controls(source, main, folded, use, edges)

    def _fields(self) -> dict[str, Any]:
        settings = self.state.param
        counts = Text(css_classes=["built-counts"], margin=(0, 14, 8, 14))

        def count() -> None:
            if built := self.state.built:
                graph = built.graph
                counts.say(
                    "<b>{}</b><br>{}, {}",
                    counted(graph.n_components, "component"),
                    counted(graph.n_nodes, "node"),
                    counted(graph.n_edges, "edge"),
                )
            else:
                counts.say("No graph has been built with these settings.")

        self.draw(count, settings.built)
        return {f"{slot} box": self._drop(slot) for slot in _DROPS} | {
            "counts": counts,
            "k": widgets.slider(settings.k, "Neighbours k"),
            "sigma": widgets.slider(settings.sigma, "σ, times its default"),
            "radius": widgets.slider(settings.radius, "Radius, in typical distances"),
            "threshold": widgets.slider(settings.threshold, "Or a threshold"),
            "n_images": widgets.slider(settings.n_images, "Patches seen"),
            "share": widgets.slider(settings.share, "Share of edges moved"),
            "metric": widgets.select(settings.metric, "Distance"),
            "measure": widgets.select(settings.measure, "Similarity"),
            "nodes": widgets.select(settings.nodes, "Nodes"),
            "vectors": widgets.select(settings.vectors, "Word vectors"),
            "approximate": widgets.switch(settings.approximate, "Approximate search"),
            "absolute": widgets.switch(settings.absolute, "Join opposites too"),
            "n_nodes": widgets.number(settings.n_nodes, "How many"),
            "side": widgets.number(settings.side, "Longest side, in pixels"),
            "n_words": widgets.number(settings.n_words, "Commonest words kept"),
            "seed": widgets.number(settings.seed, "Seed"),
        }

    def _drop(self, slot: str) -> Any:
        state, (label, hint) = self.state, _DROPS[slot]
        status = Text(muted=True)

        def update() -> None:
            status.say("{}", state.files[slot].file.name if slot in state.files else hint)

        self.draw(update, state.param.files)
        code = f'from gcnn_engine.io.files import load; view.state.take("{slot}", load(path))'
        box = drop_box(label, partial(state.take, slot), f"drop-{slot}", code)
        return pn.Column(box, status, sizing_mode="stretch_width", margin=(0, 0, 6, 0))

    def _picture(self) -> Any:
        state = self.state
        canvas = self.canvas("built", self._tapped)
        labels, formula = plots.Labels(canvas), widgets.Formula()
        caption, notices = Text(min_height=40, css_classes=["built-caption"]), Text(muted=True)

        def update() -> None:
            built = state.built
            if built is None:
                return
            canvas.set_graph(built.graph, built.xy, keep_view=np.array_equal(canvas.xy, built.xy))
            if built.colours is None:
                plots.paint_components(canvas, built.graph)
                plots.shrink_nodes(canvas)
            elif built.colours[1].ndim == 2:
                plots.paint_colours(canvas, built.colours[1])
            else:
                canvas.set_values(built.colours[1], title=built.colours[0])
            if state.construction == "rewire":
                canvas.select([self.workspace.node])
            labels.show(built.labelled)
            caption.say("{}", built.caption)
            unit = r"\text{ km}" if built.graph.geographic else ""
            rule = r"W_{ij} = \exp(-d_{ij}^2 / \sigma^2), \quad \sigma = "
            formula.write(rule + widgets.tex(built.sigma) + unit if built.sigma else "")
            notices.say("{}", " ".join(map(for_page, built.graph.notices[-3:])))

        self.draw(update, state.param.built)
        picture = widgets.stack(caption, formula, self.pane(canvas), notices)
        self.fade(picture, result="built")
        return widgets.stack(question_cards(state), picture, share=2.3)

    def _tapped(self, node: int) -> None:
        if self.state.construction == "rewire":  # only a rewired graph has the same nodes
            self.workspace.node = node

    def _side(self) -> Any:
        state, side = self.state, widgets.stack()
        charts = widgets.Chart(), widgets.Chart()
        titles = widgets.heading("Edge weights"), widgets.heading("Neighbours of a node")
        spreads = [widgets.stack(*pair) for pair in zip(titles, charts, strict=True)]
        galleries = [(widgets.heading(""), plots.Gallery(f"gallery-{index}")) for index in range(2)]
        pictures = [widgets.stack(title, self.pane(gallery.figure)) for title, gallery in galleries]

        def update() -> None:
            built = state.built
            if built is None:
                return
            for (title, gallery), shown in zip(galleries, built.pictures.items(), strict=False):
                title.say("<b>{}</b>", shown[0])
                gallery.show(shown[1])
            for chart, plot in zip(charts, plots.histograms(built.graph), strict=True):
                chart.show(plot)
            wanted = [*pictures[: len(built.pictures)], *spreads][:2]
            for part in side.objects:
                part.visible = part in wanted

        side.objects = [*pictures, *spreads]
        self.fade(side, result="built")
        self.draw_later(update, state.param.built)
        return side
