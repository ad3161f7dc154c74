"""The page that shows what fake nodes do to a max pool in the paper's code."""

import numpy as np
from markupsafe import Markup

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import counted
from gcnn_engine.coarsening import Tree
from gcnn_engine.coarsening.pooling import Leak, Pooled, leak
from gcnn_engine.coarsening.slices import FAKE
from viz_gcnn.plots.coarsening.marks import COLOURS, SYMBOLS
from viz_gcnn.plots.colours import SKY, VERMILION, Scale
from viz_gcnn.state.coarsening.studies import CoarseningState
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.coarsening.page import CoarseningPage, row, show_level, under_picture
from viz_gcnn.views.tables import figure, mark, table

_LABELS = ("full", "padded", "a fake wins")
_MAX_EXAMPLES, _MAX_SLOTS = 4, 4


class LeakPage(CoarseningPage):
    key = "leak"

    def __init__(self, view: View, state: CoarseningState) -> None:
        super().__init__(view, state)
        self._level = 0
        self._input = view.canvas("leak-input", min_border_bottom=60)
        self._canvas = view.canvas(
            "leak",
            lambda node: state.select(self._level, node),
            link=self._input,
            min_border_bottom=60,
        )
        self._titles = widgets.Text(), widgets.Text()
        self._tables = under_picture(height=125), under_picture(height=125)
        own = state.param
        self.controls = [
            *self.signal_controls(False),
            self.window_control(),
            widgets.heading("The filter's response to the signal x"),
            widgets.toggle(own.gain),
            widgets.slider(own.bias, "Bias", start=-0.5, end=1, step=0.05),
            self.formula,
            widgets.Text(
                "Trained filters respond with either sign. The paper starts every bias at 0.1.",
                muted=True,
            ),
        ]
        panels = zip(self._titles, (self._input, self._canvas), self._tables, strict=True)
        self.lay_out(row(*(widgets.stack(a, view.pane(b), c) for a, b, c in panels)))
        self.show(self._draw, state.param.pooled, own.window, own.gain, own.bias)
        view.draw(self._ring, own.moment)

    def _ring(self) -> None:
        moment = self.state.moment
        if (
            moment
            and self._canvas.graph is moment.tree.graphs[min(self._level, moment.tree.levels)]
        ):
            self._input.select(moment.lit(0))
            self._canvas.select(moment.lit(self._level))

    def _draw(self, pooled: Pooled) -> None:
        tree, bias = pooled.tree, self.state.bias
        self._level = level = self.window_level(pooled)
        response = self.state.gain * pooled.values[0]
        leaks = leak(tree, response, bias)
        found = leaks[level]
        changed, padded = int(found.changed.sum()), int(found.padded.sum())
        assert self.state.hierarchy is not None
        xy = self.state.hierarchy.xy
        show_level(self._input, tree.graphs[0], xy[0], xy[0])
        self._input.set_values(response, Scale.centred(response), "response")
        show_level(self._canvas, tree.graphs[level], xy[level], xy[0])
        self._titles[0].say("<b>Before pooling</b>: the filter's response")
        self._titles[1].say("<b>After</b>: one node for each window")
        self._canvas.set_categories(
            found.padded.astype(int) + found.changed,
            _LABELS,
            ("#aab0b8", SKY, VERMILION),
            ("circle", "square", "star"),
            "window",
            {"the paper's code": found.leaky, "without fake nodes": found.masked},
        )
        self._ring()
        held = widgets.tex(max(bias, 0))
        self.formula.write(
            rf"\text{{fake}} = \mathrm{{ReLU}}(0 + {{{widgets.tex(bias)}}}) = {held}"
        )
        self.caption.say(
            "In the paper's code a fake node holds ReLU(bias) = {} and takes part in the max. Here "
            "that would change <b>{:,} of {}</b>; {:,} hold a fake node. "
            "This package's layers never let one in.",
            figure(max(bias, 0)),
            changed,
            counted(len(found.padded), "window"),
            padded,
        )
        sizes = [
            [
                f"P{2**k}",
                *(f"{n:,}" for n in (len(each.padded), each.padded.sum(), each.changed.sum())),
            ]
            for k, each in enumerate(leaks)
        ]
        counts = table(["pool", "windows", "padded", "changed"], sizes[1:], lit=level - 1)
        self._tables[0].say("<b>Each size of pool</b>{}", counts)
        examples = _examples(tree, level, response, found, bias)
        self._tables[1].say("<b>The windows that change most</b>{}", examples)


def _examples(tree: Tree, level: int, response: Floats, found: Leak, bias: float) -> Markup:
    changed = np.flatnonzero(found.changed)
    if not len(changed):
        cause = (
            "With a bias of 0 or less, a fake node holds 0, and ReLU leaves nothing below that."
            if bias <= 0
            else "A fake node wins only where every real response in its window is negative. "
            "Try the other sign, or another signal."
        )
        return Markup("<div>None. {}</div>").format(cause)
    rows = []
    for window in changed[np.argsort(found.masked[changed], kind="stable")[:_MAX_EXAMPLES]]:
        real = np.sort(response[tree.members(level, window)])[::-1]
        values = ", ".join(figure(value, ".2g") for value in real[: _MAX_SLOTS - 1])
        more = ", …" if len(real) >= _MAX_SLOTS else ""
        wrong = mark(SYMBOLS[FAKE], COLOURS[FAKE], figure(found.leaky[window], ".2g"))
        rows.append([window, values + more, figure(found.masked[window], ".2g"), wrong])
    return table(["window", "responses", "true max", "paper's"], rows)
