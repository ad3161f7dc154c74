"""The Runs page: save, open and overlay."""

from typing import Any

import panel as pn
import panel_material_ui as pmui
from markupsafe import Markup

from gcnn_engine import training
from viz_gcnn.plots.colours import CATEGORIES
from viz_gcnn.plots.training.curves import Curves, Line, loss_name
from viz_gcnn.state.training.history import ArchivedRun
from viz_gcnn.state.training.run import Run
from viz_gcnn.state.training.tab import TrainingState
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.legend import key_of
from viz_gcnn.views.tables import table
from viz_gcnn.views.training import captions
from viz_gcnn.views.upload import drop_box

_COLUMNS = ("run", "data and network", "rate", "seed", "epochs", "validation", "test", "seconds")


def side_by_side(view: View, titles: tuple[str, str], *charts: Curves) -> Any:
    """Two ``charts`` of ``view``, under their ``titles``."""
    stacks = (
        widgets.stack(widgets.heading(title), view.pane(chart.figure))
        for title, chart in zip(titles, charts, strict=True)
    )
    return pn.Row(*stacks, sizing_mode="stretch_both")


class RunsPage:
    def __init__(self, view: View, state: TrainingState) -> None:
        self.state = state
        self._save = widgets.download(
            "Save this run",
            "run.zip",
            lambda: training.zip_run(state.saver()()),
            "Download its settings, graph, curves, weights and optimiser, but not its data.",
        )
        box = drop_box("Open saved runs: drop or click", state.open, "drop-runs", 48, multiple=True)
        self._pick = pmui.Select(label="Run on show", size="small", **widgets.FIELD)
        self._pick.param.watch(self._picked, "value")
        self._forget = widgets.button(
            "Forget the others",
            state.archive.clear,
            "Drop every run but this one.",
            **widgets.FIELD,
        )
        self.controls = [
            self._save,
            widgets.explained(box, "A run saved here, or a zip of a folder from viz-gcnn train."),
            widgets.explained(self._pick, "The run that Train and Inside show, and Save saves."),
            self._forget,
        ]
        self.advanced = list[Any]()
        self._table = widgets.Text(css_classes=["runs-table"])
        self._note = widgets.Text(muted=True)
        self._score, self._loss = Curves("runs-score"), Curves("runs-loss", log=True)
        charts = side_by_side(
            view, ("Validation score", "Validation loss"), self._score, self._loss
        )
        self.columns = [widgets.stack(self._table, self._note, charts)]
        p, in_sight = state.current.param, (state.param.active, state.param.page)
        view.draw(self._draw, p.history, p.status, state.archive.param.runs, *in_sight)

    def _picked(self, event: Any) -> None:
        if event.new != self.state.archive.number:
            self.state.recall(event.new)

    def _draw(self) -> None:
        state, run, archive = self.state, self.state.current.run, self.state.archive
        if run is None or not state.active or state.page != "runs":
            return
        runs = dict(sorted(({archive.number: run} | archive.runs).items()))
        self._save.param.update(disabled=not run.can_be_saved, filename=f"run {archive.number}.zip")
        self._forget.disabled = not archive.runs
        options = {f"Run {n}": n for n, each in runs.items() if each is run or each.saved}
        self._pick.param.update(
            options=options, value=archive.number, disabled=run.status == "running"
        )
        colours = {number: CATEGORIES[(number - 1) % len(CATEGORIES)] for number in runs}
        rows = [
            (captions.key(colours[number], f"Run {number}"), *_facts(each))
            for number, each in runs.items()
        ]
        alike = {
            n: each for n, each in runs.items() if each.schema.score_name == run.schema.score_name
        }
        keys = (
            key_of("runs-*", captions.key(colours[n], f"run {n}, {_facts(each)[0]}"), hidden=True)
            for n, each in alike.items()
        )
        listed = table(_COLUMNS, rows, lit=list(runs).index(archive.number), left=2)
        self._table.say("{}{}", listed, Markup().join(keys))
        mixed = len({each.schema.digest for each in runs.values()}) > 1
        self._note.say(
            "Each run that you start or open is listed here until the page closes. {}{}",
            "These runs differ in their data or split, so their scores are not comparable. "
            if mixed
            else "",
            f"Only those scored by {run.schema.score_name} are drawn."
            if len(alike) < len(runs)
            else "",
        )

        def lines(curve: str) -> list[Line]:
            return [
                Line(f"run {n}", getattr(each.history, curve), colours[n], dotted=each is run)
                for n, each in alike.items()
            ]

        epochs = max(1, *(each.history.latest.epoch for each in alike.values()))
        self._score.show_scores(lines("scores"), epochs, run.schema.score_name)
        self._loss.show_losses(lines("validation_losses"), epochs, loss_name(run.schema.kind))


def _facts(run: Run | ArchivedRun) -> tuple[str, ...]:
    settings, now = run.settings, run.history.latest
    return (
        captions.title(settings, run.schema),
        f"{settings.learning_rate:g}",
        str(settings.seed),
        f"{now.epoch:.4g}",
        "failed" if now.status == "failed" else captions.score(run.history.validation, run.schema),
        captions.score(now.test, run.schema),
        f"{now.seconds:.1f}",
    )
