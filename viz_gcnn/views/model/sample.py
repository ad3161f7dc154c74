"""The pages about one sample: its way through the layers, and its saliency."""

import numpy as np
import panel as pn
from markupsafe import Markup

from gcnn_engine.base.errors import counted
from viz_gcnn.plots.colours import DIVERGING, Scale
from viz_gcnn.plots.figures import shortened
from viz_gcnn.plots.model import tiles
from viz_gcnn.plots.model.charts import UnitChart
from viz_gcnn.state.model.inside import ModelState
from viz_gcnn.state.model.pictures import Picture, SamplePicture
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.legend import key_of
from viz_gcnn.views.model.chooser import SampleChooser
from viz_gcnn.views.model.page import ModelPage, bar, caption, part_of, sample_name

#: The most layers in the strip, which moves along with the open one.
_STRIP = 12
_NAMED = 3


class SamplePage(ModelPage):
    def __init__(self, view: View, state: ModelState) -> None:
        super().__init__(view, state)
        self._strip = self.sheet("model-activations", self._visited, sizing_mode="stretch_width")
        self._strip.figure.height = 88
        self._sheet = self.sheet("model-maps", self._opened)
        self._units, self._canvas = UnitChart("model-units"), self.canvas("model-map")
        self._sample, self._channel = SampleChooser(self), self.number("channel", "Channel")
        self._caption = caption("model-caption")
        self._key, self._about = widgets.Text(muted=True), widgets.Text(muted=True)
        self._panes = view.pane(self._sheet.figure), view.pane(self._units.figure)
        self._names: list[str] = []
        self._channels = range(0)
        left = widgets.stack(view.pane(self._strip.figure), *self._panes, self._key, share=1.7)
        right = widgets.stack(view.pane(self._canvas), self._about)
        self.layout = widgets.stack(
            bar(self._sample.layout, self._channel, self._caption),
            pn.Row(left, right, sizing_mode="stretch_both"),
        )

    def show(self, picture: Picture, content: SamplePicture) -> None:
        layer, layers = picture.layer, picture.inspector.layers
        index = layers.index(layer)
        values, place = content.activations.values[index], content.places[index]
        self._sample.show(picture, content.sample)
        self._caption.say("{}", _verdict(picture, content))
        self._draw_strip(picture, content, index)
        self._panes[0].visible, self._panes[1].visible = place is not None, place is None
        self._channel.widget.visible = place is not None
        per_node = picture.inspector.summary.per_node
        if place is None:
            self._units.show(values)
            self._key.say(
                "{} ({}) gives {}, which belong to no node.",
                *(layer.name, layer.kind, counted(values.size, "value")),
            )
            self.put(self._canvas, content.base, per_node)
            if picture.inspector.summary.input:
                signal = content.activations.values[0][:, 0]
                self._canvas.set_values(signal, tiles.scale_of(signal), "input")
            self._about.say("The sample, on the graph.")
            return
        self._channels = channels = content.channels
        self._channel.show(value=content.channel, end=values.shape[1] - 1)
        maps = values[:, channels.start : channels.stop].T
        scale = tiles.scale_of(maps)
        images = tiles.thumbnails(self.stencil(place), tiles.scaled(maps, scale))
        self._sheet.show_tiles(images, channels, channels.index(content.channel))
        self._key.say(
            "Top: this channel after each layer. Below: "
            + key_of("model-maps", "{} of {} ({}), on one scale from blue to red ({}).")
            + " Click to open.",
            *(part_of(len(channels), values.shape[1], "feature map"), layer.name, layer.kind),
            f"{scale.low:.3g} to {scale.high:.3g}",
        )
        signal = values[:, content.channel]
        self.put(self._canvas, place, per_node)
        self._canvas.set_values(signal, tiles.scale_of(signal), "value")
        self._about.say(
            "Channel {} of {}, on {} ({}).",
            *(content.channel, layer.name, place.level.title, counted(len(signal), "node")),
        )

    def _draw_strip(self, picture: Picture, content: SamplePicture, index: int) -> None:
        layers = picture.inspector.layers
        start = max(min(index - _STRIP // 2, len(layers) - _STRIP), 0)
        part, images = slice(start, start + _STRIP), []
        for values, place in zip(
            content.activations.values[part], content.places[part], strict=True
        ):
            row = (
                values[:, min(self.state.channel, values.shape[1] - 1)] if place else values.ravel()
            )
            where = self.stencil(place) if place else tiles.unit_stencil(len(row))
            scale = None if place else Scale.centred(row)
            images.append(tiles.thumbnails(where, tiles.scaled(row[None], scale))[0])
        self._names = [layer.name for layer in layers[part]]
        self._strip.show_tiles(images, self._names, index - start, columns=len(images))

    def _visited(self, index: int) -> None:
        self.state.layer = self._names[index]

    def _opened(self, index: int) -> None:
        self.state.channel = self._channels[index]


class SaliencyPage(ModelPage):
    def __init__(self, view: View, state: ModelState) -> None:
        super().__init__(view, state)
        self._input = self.canvas("model-input")
        self._saliency = self.canvas("model-saliency", link=self._input)
        self._sample, self._output = SampleChooser(self), self.chooser("Explain")
        times = widgets.switch(
            state.param.times_input,
            "Times the input",
            width=160,
            height=30,
            sizing_mode="fixed",
            align="center",
        )
        self._caption, self._key = caption("model-caption"), widgets.Text(muted=True)
        self.layout = widgets.stack(
            bar(self._sample.layout, self._output, times, self._caption),
            pn.Row(view.pane(self._input), view.pane(self._saliency), sizing_mode="stretch_both"),
            self._key,
        )

    def show(self, picture: Picture, content: SamplePicture) -> None:
        head, per_node = picture.head, picture.inspector.summary.per_node
        assert content.signal is not None
        assert content.saliency is not None
        self._sample.show(picture, content.sample)
        own = {"Its answer": -1} if head.classifies else {}
        chosen = -1 if own and self.state.output is None else content.output
        self._output.show(options=own | output_options(picture), value=chosen)
        self._caption.say("{}", _verdict(picture, content))
        for canvas in (self._input, self._saliency):
            self.put(canvas, content.base, per_node)
        channels = content.activations.values[0].shape[1]
        several, times = channels > 1, self.state.times_input
        self._input.set_values(content.signal, title="length of the input" if several else "input")
        scale = Scale.centred(content.saliency)
        self._saliency.set_values(
            np.where(content.saliency == 0, np.nan, content.saliency),
            Scale(0, scale.high, DIVERGING[127:]) if several and not times else scale,
            "gradient × input" if times else "length of the gradient" if several else "gradient",
        )
        how = "Raising a red node's value raises {0} and raising a blue one's lowers it"
        if times:
            how = "To first order, red nodes add to {0} and blue ones take from it"
        elif several:
            how = f"The redder a node, the more {{0}} depends on its {channels:,} channels"
        self._key.say(
            key_of("model-saliency", how + "; grey dots are exactly 0.") + "{1}",
            f"the score of “{head.labels[content.output]}”"
            if head.classifies
            else head.labels[content.output],
            " Click a node to explain its answer." if per_node else "",
        )


def output_options(picture: Picture) -> dict[str, int]:
    names = [shortened(label, 40) for label in picture.head.labels]
    distinct = len(set(names)) == len(names)
    return {name if distinct else f"{place}: {name}": place for place, name in enumerate(names)}


def _verdict(picture: Picture, content: SamplePicture) -> Markup:
    """Who is being followed, what the network answers and what it should."""
    head, inspector, answer, truth = picture.head, picture.inspector, content.answer, content.truth
    who = Markup("{} <b>{}</b>").format(
        inspector.named_by or "Sample", sample_name(picture, content.sample)
    )
    if inspector.summary.per_node:
        who = Markup("Node <b>{}</b>").format(inspector.graph.names[content.base.node])
    if head.classifies:
        best, *others = np.argsort(-answer)[:_NAMED]
        rest = ", ".join(f"{head.labels[each]} ({answer[each]:.1%})" for each in others)
        known = truth is not None and truth >= 0
        return Markup("{}{}: the network answers <b>{}</b> ({:.1%}), then {}.").format(
            who,
            Markup(", truly <b>{}</b>").format(head.labels[truth]) if known else "",
            *(head.labels[best], answer[best], rest),
        )
    parts = [
        Markup("{} = <b>{:.4g}</b>{}").format(
            head.labels[each], answer[each], "" if truth is None else f" (truly {truth[each]:.4g})"
        )
        for each in range(min(len(answer), _NAMED))
    ]
    return Markup("{}: {}{}").format(
        who, Markup(", ").join(parts), "…" if len(answer) > _NAMED else "."
    )
