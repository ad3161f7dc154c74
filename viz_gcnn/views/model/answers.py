"""The confusion matrix, and the samples or nodes in one of its cells."""

import numpy as np
import panel as pn

from gcnn_engine.base.errors import counted
from viz_gcnn.plots.colours import GREEN, VERMILION
from viz_gcnn.plots.model import tiles
from viz_gcnn.plots.model.sheet import Matrix
from viz_gcnn.state.model.inside import ModelState
from viz_gcnn.state.model.pictures import SAMPLES, AnswersPicture, Picture
from viz_gcnn.views import session, widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.model.page import ModelPage, bar, caption, sample_name
from viz_gcnn.views.model.sample import output_options


class AnswersPage(ModelPage):
    def __init__(self, view: View, state: ModelState) -> None:
        super().__init__(view, state)
        picked = session.handler(self._picked, lambda: self._matrix.figure)
        self._matrix: Matrix = Matrix("model-confusion", picked)
        self._sheet = self.sheet("model-members", self._opened)
        self._canvas = view.canvas("model-nodes", self._followed)
        self._output = self.chooser("Output")
        self._more = widgets.button(
            "More", self._turn, "The next samples in this cell.", width=70, align="center"
        )
        self._score, self._caption = caption("model-score"), caption("model-caption")
        self._panes = view.pane(self._sheet.figure), view.pane(self._canvas)
        self._content: AnswersPicture | None = None
        self.layout = pn.Row(
            widgets.stack(bar(self._output, self._score), view.pane(self._matrix.figure)),
            widgets.stack(bar(self._caption, self._more), *self._panes, share=1.1),
            sizing_mode="stretch_both",
        )

    def show(self, picture: Picture, content: AnswersPicture) -> None:
        self._content, answers, (row, column) = content, content.answers, content.cell
        head, counts, signals = picture.head, answers.counts, content.signals
        self._matrix.show(counts, answers.labels, content.cell)
        several = not head.classifies and head.width > 1
        options = output_options(picture) if several else {"": 0}
        self._output.show(options=options, value=content.output if several else 0, visible=several)
        items = counted(
            int(counts.sum()), "node" if picture.inspector.summary.per_node else "sample"
        )
        verdict = "<b>{:.1%}</b> of {} right. Click a cell to open it."
        if not head.classifies:
            verdict = "Root mean squared error <b>{:.3g}</b> over {}, in ranges. Click a cell."
        self._score.say(verdict, answers.score, items)

        self._panes[0].visible, self._panes[1].visible = signals is not None, signals is None
        self._more.visible = signals is not None and len(content.members) > SAMPLES
        shown = content.shown
        self._caption.say(
            "Truly <b>{}</b>, answered <b>{}</b>: {}{}.{}",
            *(answers.labels[row], answers.labels[column]),
            counted(len(content.members), "node" if signals is None else "sample"),
            f", of which {shown.start + 1:,} to {shown.stop:,} are shown"
            if self._more.visible
            else "",
            " Click one to follow it through the network." if len(content.members) else "",
        )
        if signals is not None:
            images = tiles.thumbnails(self.stencil(content.base), tiles.scaled(signals))
            names = [sample_name(picture, content.members[each]) for each in shown]
            self._sheet.show_tiles(images, names)
            return
        self.put(self._canvas, content.base, ringed=False)
        codes = np.full(len(content.base.xy), -1)
        codes[content.members] = 0
        self._canvas.set_categories(
            codes, ["in this cell"], [GREEN if row == column else VERMILION]
        )

    def _picked(self, row: int, column: int) -> None:
        self.state.param.update(cell=(row, column), skip=0)

    def _turn(self) -> None:
        if content := self._content:
            at_end = content.shown.stop >= len(content.members)
            self.state.param.update(
                cell=content.cell, skip=0 if at_end else content.shown.stop // SAMPLES
            )

    def _opened(self, index: int) -> None:
        if content := self._content:
            sample = int(content.members[content.shown[index]])
            self.state.param.update(cell=content.cell, sample=sample, page="sample")

    def _followed(self, node: int) -> None:
        self.state.param.update(node=node, page="sample")
