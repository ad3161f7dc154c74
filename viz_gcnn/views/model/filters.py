"""A layer's filters side by side, and one of them on the graph."""

import numpy as np
import panel as pn

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import counted
from gcnn_engine.inspection.banks import Responses
from viz_gcnn.plots.colours import Scale
from viz_gcnn.plots.model import tiles
from viz_gcnn.plots.model.charts import LineChart
from viz_gcnn.state.model.inside import ModelState
from viz_gcnn.state.model.pictures import FilterPicture, Picture
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.legend import key_of
from viz_gcnn.views.model.page import ModelPage, bar, caption, part_of


class FiltersPage(ModelPage):
    def __init__(self, view: View, state: ModelState) -> None:
        super().__init__(view, state)
        self._sheet = self.sheet("model-curves", self._opened)
        self._canvas = self.canvas("model-kernel")
        self._response = LineChart("model-response", "frequency λ", "gain", height=125)
        self._source = self.number("source", "From channel")
        self._channel = self.number("channel", "To channel")
        self._cells = widgets.toggle(state.param.cells, width=190, height=34, sizing_mode="fixed")
        self._caption, self._key = caption("model-caption"), widgets.Text(muted=True)
        self._measures = pn.Row(sizing_mode="stretch_width")
        self._formula = widgets.Formula()
        self._charts: dict[str, LineChart] = {}
        self._channels = range(0)
        self._framed: object = None
        self._response_pane = view.pane(self._response.figure)
        self.layout = pn.Row(
            widgets.stack(
                bar(self._cells, self._source, self._channel),
                view.pane(self._sheet.figure),
                self._key,
                self._measures,
                share=1.25,
            ),
            widgets.stack(
                self._caption, view.pane(self._canvas), self._formula, self._response_pane
            ),
            sizing_mode="stretch_both",
        )

    def show(self, picture: Picture, content: FilterPicture) -> None:
        bank, self._channels = picture.layer.bank, content.channels
        assert bank is not None
        row, curves = content.channels.index(content.channel), curves_of(content)
        self._source.show(value=content.source, end=bank.in_channels - 1)
        self._channel.show(value=content.channel, end=bank.out_channels - 1)
        self._source.widget.visible = bank.in_channels > 1
        self._cells.visible = self._response_pane.visible = curves is not None
        share = part_of(len(content.channels), bank.in_channels * bank.out_channels, "filter")
        if curves and self.state.cells == "responses":
            self._sheet.show_curves(*curves, content.channels, row)
            self._key.say(
                "Here are {} of {} ({}); click one. "
                + key_of(
                    "model-curves",
                    "Each shows gain (±{:.2g}) against the frequencies ({:.3g} to {:.3g}) of {}.{}",
                ),
                *(share, picture.layer.name, picture.layer.kind, _gain_limit(content)),
                *(abs(curves[0][0]) > 1e-6 and curves[0][0], curves[0][-1], bank.operator),
                f" Grey is at {picture.moments[0][1]}." if len(picture.moments) > 1 else "",
            )
        else:
            self._sheet.show_tiles(kernel_tiles(content), content.channels, row)
            self._key.say(
                "Here are {} of {} ({}) at the selected node; click one. "
                + key_of(
                    "model-curves", "Red is positive and blue negative, each on its own root scale."
                )
                + "{}",
                *(share, picture.layer.name, picture.layer.kind),
                " This layer has no frequency responses." if curves is None else "",
            )
        if content.responses:
            now, first, _ = content.responses
            self._response.show(now.frequencies, now.gains[row], first.gains[row])
        self._formula.write(_formula(content.responses[0], row) if content.responses else "")
        self._draw_kernel(picture, content, row, bank.reach)
        self._draw_measures()

    def _draw_kernel(
        self, picture: Picture, content: FilterPicture, row: int, reach: int | None
    ) -> None:
        place, kernels = content.place, content.kernels
        graph = place.level.graph
        self.put(self._canvas, place)
        if self._framed is not picture.layer:
            self._framed = picture.layer
            speck = graph.n_nodes > max(10 * len(kernels.nodes), 1000)
            self._canvas.focus(kernels.nodes if speck else None)
        values = kernels.spread(row, graph.n_nodes, outside=np.nan)
        self._canvas.set_values(values, Scale.centred(kernels.values[row]), "kernel")
        self._caption.say(
            key_of(
                "model-kernel",
                "The filter from <b>channel {} to channel {}</b>, at node <b>{}</b> of {}.",
            )
            + " It reaches {}{}{}. Click a node to move it.",
            *(content.source, content.channel, graph.names[place.node], place.level.title),
            "" if reach is None else f"{counted(reach, 'hop')}: ",
            part_of(len(kernels.nodes), graph.n_nodes, "node"),
            "; grey dots are exactly 0" if len(kernels.nodes) < graph.n_nodes else "",
        )

    def _draw_measures(self) -> None:
        measures = self.state.measures
        if list(measures) != list(self._charts):
            self._charts = {
                name: LineChart(f"model-measure-{place}", "step", name.replace("$", ""), 125)
                for place, name in enumerate(measures)
            }
            self._measures.objects = [self.view.pane(c.figure) for c in self._charts.values()]
        for name, chart in self._charts.items():
            chart.show(*measures[name].points().T)

    def _opened(self, index: int) -> None:
        self.state.channel = self._channels[index]


def curves_of(content: FilterPicture) -> tuple[Floats, Floats, Floats] | None:
    """The frequencies, and the gains now and at first as shares of `_gain_limit`."""
    if not content.responses:
        return None
    (now, first, _), limit = content.responses, _gain_limit(content)
    return now.frequencies, now.gains / limit, first.gains / limit


def kernel_tiles(content: FilterPicture) -> Ints:
    place, kernels = content.place, content.kernels
    where = tiles.stencil(place.ground, place.owners, kernels.nodes)
    return tiles.thumbnails(where, tiles.rooted(kernels.values), kernels.nodes)


def _formula(responses: Responses, row: int) -> str:
    """The open filter with its present numbers, if it is a straight line or a Chebyshev series."""
    (low, *between, high), gains = responses.frequencies, responses.gains[row]
    if not between and high > low:
        slope = (gains[1] - gains[0]) / (high - low)
        terms = [widgets.tex(gains[0] - slope * low), rf"{widgets.tex(slope)}\,\lambda"]
    elif responses.theta is not None:
        theta = enumerate(responses.theta[row])
        terms = [rf"{widgets.tex(value, 2)}\,T_{{{k}}}(\tilde\lambda)" for k, value in theta]
        terms[2:-1] = [r"\cdots"] if len(terms) > 3 else []
    else:
        return ""
    return rf"g(\lambda) = {' + '.join(terms)}".replace("+ -", "- ")


def _gain_limit(content: FilterPicture) -> float:
    """It counts the latest gains too, so that the scale stands still while one scrubs."""
    return max(float(np.abs(each.gains).max()) for each in content.responses) or 1.0
