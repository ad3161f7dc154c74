"""The Compare page: does my graph help?"""

from typing import Any

from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.training.comparisons.verdict import Summary, shown
from viz_gcnn.plots.colours import CATEGORIES, GREY, VERMILION
from viz_gcnn.plots.training.curves import Curves, Line, loss_name
from viz_gcnn.state.training.tab import TrainingState
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.legend import key_of
from viz_gcnn.views.tables import table
from viz_gcnn.views.training import captions
from viz_gcnn.views.training.controls import field, pair
from viz_gcnn.views.training.runs import side_by_side

_COLOURS = [colour for colour in CATEGORIES if colour != VERMILION]
_INTRODUCTION = (
    "<b>Does my graph help?</b> Compare trains the network of the Train page several times, along "
    "with any variants that you choose. Two controls follow: a network with <b>no graph</b>, "
    "and the same network on a <b>rewired graph</b>, whose edges are moved at random."
)


class ComparePage:
    def __init__(self, view: View, state: TrainingState) -> None:
        self.state, p = state, state.comparison.param
        epochs = field(state.form.param.epochs)
        self._go = widgets.button(
            "Run the comparison",
            self._run,
            "Finished runs are not repeated, so you can cancel, or add variants later.",
            **widgets.FIELD | {"variant": "contained"},
        )
        self._size = widgets.Text(muted=True, css_classes=["comparison-size"])
        self.controls = [
            *map(field, (p.Ks, p.families, p.graphs, p.methods)),
            pair(field(p.seeds), epochs),
            self._go,
            self._size,
        ]
        self.advanced = list[Any]()
        self._verdict = widgets.Text(_INTRODUCTION, css_classes=["verdict"])
        styles = {"max-height": "240px", "overflow-y": "auto"}
        self._table = widgets.Text(css_classes=["comparison-table"], styles=styles)
        hint = "Run the comparison to see curves."
        self._score = Curves("compared-score", hint=hint)
        self._loss = Curves("compared-loss", log=True, hint=hint)
        titles = "Validation score, mean of the seeds", "Training loss, mean of the seeds"
        charts = side_by_side(view, titles, self._score, self._loss)
        self.columns = [widgets.stack(self._verdict, self._table, charts)]
        inputs = state.dataset.param.loaded, *state.input_parameters()
        view.draw(self._count, *inputs, *state.comparison.choices())
        view.draw(self._draw, *inputs, p.result)

    def _run(self) -> None:
        try:
            self.state.compare()
        except InputError as problem:  # a field was changed by the same click
            self._size.say("{}", problem)

    def _count(self) -> None:
        try:
            inputs = self.state.inputs(for_comparison=True)
            runs = counted(self.state.comparison.n_runs(inputs), "run")
        except InputError as problem:
            self._go.disabled = True
            self._size.say("{}", problem)
        else:
            self._go.disabled = False
            self._size.say("{} of {}, controls included.", runs, inputs.values["architecture"])

    def _draw(self) -> None:
        state, data = self.state, self.state.dataset.loaded
        result = state.comparison.result_for(state.inputs(for_comparison=True)) if data else None
        expected = data.task.schema.score_name if data else "accuracy"
        rows, name = (result.rows, result.score_name) if result else ((), expected)
        colours = [_COLOURS[place % len(_COLOURS)] for place in range(len(rows))]
        controls = [place for place, row in enumerate(rows) if row.control]
        for place, colour in zip(controls, (GREY, VERMILION), strict=False):
            colours[place] = colour
        styled = list(zip(rows, colours, strict=True))
        if result:
            opening, _, rest = result.verdict.partition(". ")
            if rest:
                self._verdict.say("<b>{}.</b> {}", opening, rest)
            else:
                self._verdict.say(
                    "{}", opening or "The answer comes when all the runs have finished."
                )
            unit = "accuracy, %" if name == "accuracy" else name
            header = [
                "network",
                f"test {unit} (mean ± s.d.)",
                "validation",
                "seeds",
                "seconds",
                "parameters",
            ]
            lines = [
                [
                    key_of("compared-*", captions.key(colour, row.name, row.control)),
                    *_facts(row, name),
                ]
                for row, colour in styled
            ]
            failures = dict.fromkeys(f"{row.name}: {row.message}" for row in rows if row.message)
            self._table.say("{} {}", table(header, lines, left=1), " ".join(failures))
        else:
            self._verdict.say(_INTRODUCTION)
            self._table.say("")
        epochs = max(
            (row.scores[-1][0] for row in rows if row.scores), default=state.form.values()["epochs"]
        )
        scores, losses = (
            [Line(row.name, getattr(row, curve), colour, row.control) for row, colour in styled]
            for curve in ("scores", "losses")
        )
        self._score.show_scores(scores, epochs, name)
        self._loss.show_losses(
            losses, epochs, loss_name("classify" if name == "accuracy" else "regress")
        )


def _facts(row: Summary, name: str) -> list[object]:
    if not row.n:
        return [row.text(name) or "–", "–", 0, "–", "–"]
    validation = shown(row.validation or 0, name)
    return [row.text(name), validation, row.n, f"{row.seconds:.1f}", f"{row.parameters:,}"]
