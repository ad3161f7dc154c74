"""The Compare page: does my graph help?"""

from itertools import cycle

from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.training.comparisons.verdict import Comparison, Summary
from viz_gcnn.plots.colours import CATEGORIES, GREY, VERMILION
from viz_gcnn.plots.training.curves import LearningCurves, Line
from viz_gcnn.views import widgets
from viz_gcnn.views.legend import key_of
from viz_gcnn.views.tables import table
from viz_gcnn.views.training import captions
from viz_gcnn.views.training.controls import field, pair
from viz_gcnn.views.training.page import TrainingPage

_INTRODUCTION = (
    "<b>Does my graph help?</b> Compare trains the network of the Train page several times, along "
    "with any variants that you choose. Three controls follow: a network with <b>no graph</b>, "
    "the same network on a <b>rewired graph</b>, whose edges are moved at random, and a "
    "<b>linear model</b>."
)


class ComparePage(TrainingPage):
    def build(self) -> None:
        state, p = self.state, self.state.comparison.param
        self._go = widgets.button(
            "Run the comparison",
            state.compare,
            "Finished runs are not repeated, so you can cancel, or add variants later.",
            **widgets.FIELD | {"variant": "contained"},
        )
        self._size = widgets.Text(muted=True, css_classes=["comparison-size"])
        self._varied = [*map(field, (p.Ks, p.families, p.graphs, p.methods, p.seeds))]
        self._epochs = field(state.form.param.epochs)
        *lists, seeds = self._varied
        self.controls = [*lists, pair(seeds, self._epochs), self._go, self._size]
        self._verdict = widgets.Text(css_classes=["verdict"])
        styles = {"max-height": "240px", "overflow": "auto"}
        self._table = widgets.Text(css_classes=["comparison-table"], styles=styles)
        self._curves = LearningCurves("compared-", "Run the comparison to see curves.")
        titles = "Validation score, mean of the seeds", "Training loss, mean of the seeds"
        charts = self.side_by_side(self._curves, *titles)
        self.columns = [widgets.stack(self._verdict, self._table, charts)]
        inputs = state.dataset.param.loaded, *state.input_parameters(), *state.comparison.choices()
        self.view.draw(self._count, *inputs)
        self.view.draw(self._draw, *inputs, p.result, p.comparing)
        self.view.draw(self._lock, p.comparing, state.current.param.status)

    def _lock(self) -> None:
        comparing = self.state.comparison.comparing
        for each in self._varied:
            each.disabled = comparing
        self._epochs.disabled = comparing or self.state.current.begun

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
        variants, controls = (
            cycle(c for c in CATEGORIES if c != VERMILION),
            cycle([GREY, VERMILION]),
        )
        lines = [
            Line(
                row.name,
                next(controls if row.control else variants),
                row.losses,
                row.scores,
                row.control,
            )
            for row in (result.rows if result else ())
        ]
        planned = state.form.values()["epochs"]
        epochs = max((line.scores[-1][0] for line in lines if line.scores), default=planned)
        self._curves.show(lines, epochs, data.task.schema if data else None)
        if result:
            self._describe(result, lines)
        else:
            self._verdict.say(_INTRODUCTION)
            self._table.say("")

    def _describe(self, result: Comparison, lines: list[Line]) -> None:
        if result.complete:
            self._verdict.say("<b>{}</b> {}", result.headline, result.details)
        elif self.state.comparison.comparing:
            self._verdict.say("The answer comes when all the runs have finished.")
        else:
            self._verdict.say(
                "<b>The comparison was cut short</b>, so it has no answer. Run it again to finish."
            )
        test = f"test {result.metric.heading}, mean ± s.d."
        header = "network", test, "95% interval", "validation", "seeds", "seconds", "parameters"
        rows = [
            [
                key_of("compared-*", captions.key(line.colour, row.name, row.control)),
                *_facts(result, row),
            ]
            for row, line in zip(result.rows, lines, strict=True)
        ]
        failures = (f"{row.name}: {row.message}" for row in result.rows if row.message)
        self._table.say("{} {}", table(header, rows, left=1), " ".join(failures))


def _facts(result: Comparison, row: Summary) -> list[object]:
    if row.validation is None:
        return [result.text(row) or "–", "–", "–", 0, "–", "–"]
    scores = result.text(row), result.span(row) or "–", result.figure(row.validation)
    seconds = "–" if row.seconds is None else f"{row.seconds:.1f}"
    return [*scores, row.n, seconds, f"{row.parameters:,}"]
