"""The Runs page: save, open and overlay."""

import panel_material_ui as pmui
from markupsafe import Markup

from gcnn_engine import training
from viz_gcnn.plots.colours import CATEGORIES
from viz_gcnn.plots.training.curves import LearningCurves, Line
from viz_gcnn.state.training.history import ArchivedRun
from viz_gcnn.state.training.run import PageRun
from viz_gcnn.views import widgets
from viz_gcnn.views.legend import key_of
from viz_gcnn.views.tables import table
from viz_gcnn.views.training import captions
from viz_gcnn.views.training.page import TrainingPage
from viz_gcnn.views.upload import drop_box

_COLUMNS = ("run", "data and network", "validation", "test (95%)", "constant", "linear")
_DETAILS = ("rate", "seed", "epochs", "seconds")


class RunsPage(TrainingPage):
    def build(self) -> None:
        state = self.state
        self._save = widgets.download(
            "Save this run",
            "run.zip",
            lambda: training.zip_run(state.saver()()),
            "Download its settings, graph, curves, weights and optimiser, but not its data.",
        )
        box = drop_box(
            "Open saved runs: drop or click",
            state.open,
            "drop-runs",
            'view.open("run.zip")',
            48,
            multiple=True,
        )
        self._pick = pmui.Select(label="Active run", size="small", **widgets.FIELD)
        self._pick.param.watch(lambda event: state.recall(event.new), "value")
        self._forget = widgets.button(
            "Forget the others", state.archive.clear, "Keep only this run.", **widgets.FIELD
        )
        self.controls = [
            self._save,
            widgets.explained(box, "A run saved here, or a zip of a folder from viz-gcnn train."),
            widgets.explained(self._pick, "The run that Train and Inside show, and Save saves."),
            self._forget,
        ]
        styles = {"max-height": "240px", "overflow": "auto"}
        self._table = widgets.Text(css_classes=["runs-table"], styles=styles)
        self._note, self._doubts = widgets.Text(muted=True), widgets.Text()
        self._curves = LearningCurves("runs-")
        charts = self.side_by_side(self._curves, "Validation score", "Validation loss")
        self.columns = [widgets.stack(self._doubts, self._table, self._note, charts)]
        self.follow_run(self._draw)

    def _draw(self, active: PageRun) -> None:
        number, archived = self.state.archive.number, self.state.archive.runs
        runs = dict(sorted(({number: active} | archived).items()))
        self._save.param.update(disabled=not active.can_be_saved, filename=f"run {number}.zip")
        self._forget.disabled = not archived
        options = {f"Run {n}": n for n, run in runs.items() if run is active or run.saved}
        self._pick.param.update(options=options, value=number, disabled=active.status == "running")
        rows, lines, keys, epochs = [], [], Markup(), 1.0
        for n, run in runs.items():
            colour, history = CATEGORIES[(n - 1) % len(CATEGORIES)], run.history
            title = captions.title(run.settings, run.schema)
            sign = " ⚠" if captions.doubt(history.latest) else ""
            rows.append([captions.key(colour, f"Run {n}{sign}"), title, *_facts(run)])
            if run.schema.metric == active.schema.metric:
                curves = history.validation_losses, history.scores
                lines.append(Line(f"run {n}", colour, *curves, dotted=n == number))
                keys += key_of("runs-*", captions.key(colour, f"run {n}, {title}"), hidden=True)
                epochs = max(epochs, history.latest.epoch)
        listed = table(_COLUMNS + _DETAILS, rows, lit=list(runs).index(number), left=2)
        self._table.say("{}{}", listed, keys)
        doubt = captions.doubt(active.history.latest)
        self._doubts.say("<b>Run {}</b> {}" if doubt else "", number, doubt)
        self._curves.show(lines, epochs, active.schema)
        note = "Each run that you start or open is listed here until the page closes."
        if any(captions.doubt(run.history.latest) for run in archived.values()):
            note += " Make a run marked ⚠ active to read its warning."
        if bare := [str(n) for n, run in sorted(archived.items()) if not run.saved]:
            note += (
                f" Only the curves and scores are kept of run {', '.join(bare)}: to save memory, "
                "or because it failed or had a model of your own."
            )
        if len({run.schema.digest for run in runs.values()}) > 1:
            note += " These runs differ in their data or split, so their scores are not comparable."
        if len(lines) < len(runs):
            note += f" Only those scored by {active.schema.metric.label} are drawn."
        self._note.say("{}", note)


def _facts(run: PageRun | ArchivedRun) -> list[object]:
    settings, now, schema = run.settings, run.history.latest, run.schema
    held = "failed" if now.status == "failed" else captions.score(run.history.validation, schema)
    tested = [captions.score(now.test, schema), "–", "–"]
    if (final := now.assessment) and final.split == "test":
        found = {each.key: each.scores.get(schema.metric.key) for each in final.baselines}
        baselines = (found.get(key) for key in ("constant", "linear"))
        tested = [final.text(schema.metric)]
        tested += ["–" if each is None else schema.metric.format(each) for each in baselines]
    rate, epoch = f"{settings.learning_rate:g}", f"{now.epoch:.4g}"
    return [held, *tested, rate, settings.seed, epoch, f"{now.seconds:.1f}"]
