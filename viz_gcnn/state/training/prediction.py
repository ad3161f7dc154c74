"""The active run's predictions: for the rows that it learnt from, or for a file of new ones."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd
import param

from gcnn_engine import training
from gcnn_engine.base.errors import InputError
from gcnn_engine.io.files import File
from gcnn_engine.io.questions import Ambiguous
from gcnn_engine.training.snapshot import History
from gcnn_engine.training.tasks.schema import Level
from viz_gcnn.state.jobs import for_page
from viz_gcnn.state.settings import Local
from viz_gcnn.state.training.part import Part
from viz_gcnn.state.training.run import PageRun

if TYPE_CHECKING:
    from gcnn_engine.training.prediction.table import Predictions


@dataclass(frozen=True)
class PredictionRequest:
    """All that decides a table. ``history`` tells one moment of ``run`` from another."""

    run: PageRun
    history: History
    file: File | None
    options: dict[str, Any]

    def predict(self) -> Predictions:
        """Any thread may call this."""
        run, size = self.run, self.run.settings.batch_size
        if self.file or run.task is None:
            return training.predict(run.saved(), self.file, **self.options)
        finished = self.history.latest.status == "finished"
        return training.predict_task(run.model_copy(), run.task, test=finished, batch_size=size)


class PredictionState(Part):
    """The table of predictions, and how it is sorted. A file of new rows stays with its page."""

    transient = Part.transient | {"sort_by", "descending", "reading"}

    local: ClassVar = {"new_rows": Local.UPLOAD, "reading": Local.UPLOAD}

    new_rows = param.ClassSelector(class_=File, doc="A file to predict in place of the run's rows.")
    reading = param.Dict({}, doc="Options of `predict`, for reading it.")
    sort_by = param.String(doc="The column of the predictions to sort by; empty keeps their order.")
    descending = param.Boolean(False, doc="Whether the largest come first.")

    predicted = param.Parameter(constant=True, doc="The `Predictions`; None until they are made.")
    problem = param.String(constant=True, doc="Why there are none.")
    questions = param.List(constant=True, doc="What the user must decide about the file.")
    stuck = param.Boolean(True, constant=True, doc="Nothing is predicted until they are answered.")
    _requested: PredictionRequest | str | None = None

    def take(self, file: File | None) -> None:
        """Predict the rows of an uploaded ``file`` or, with None, the run's own again."""
        self.param.update(new_rows=file, reading={})

    def choose(self, **answers: Any) -> None:
        """Settle one of the `questions`. ``answers`` are options of `predict`."""
        self.reading = self.reading | answers

    def sort(self, column: str) -> None:
        """Sort by ``column``, or the other way if it is sorted by that already."""
        self.param.update(sort_by=column, descending=column == self.sort_by and not self.descending)

    def table(self) -> pd.DataFrame | None:
        """The predictions, sorted."""
        if self.predicted is None or self.sort_by not in (table := self.predicted.table):
            return self.predicted and self.predicted.table
        order = {"ascending": not self.descending, "kind": "stable", "key": _comparable}
        return pd.DataFrame(table.sort_values(self.sort_by, **order))

    def update(self, run: PageRun | None) -> None:
        """Predict with ``run``, unless the table is of that run as it stands."""
        request, jobs = self._request(run), self.workspace.jobs
        if request == self._requested and self.predicted:
            return
        self._requested = request
        jobs.cancel(self.name)
        self._publish(predicted=None, questions=[], problem=request if type(request) is str else "")
        if isinstance(request, PredictionRequest):
            cancelled = partial(
                self._publish, problem="Cancelled. Come back to this page to predict."
            )
            jobs.run(self.name, "Predicting", request.predict, self._show, self._refused, cancelled)

    def _request(self, run: PageRun | None) -> PredictionRequest | str:
        if run is None or run.status in ("ready", "failed"):
            return "There is no trained network yet. Press Start, or open a saved run under Runs."
        if run.status == "running":
            return "The predictions come when the run pauses or ends."
        schema = run.schema
        needs_data = schema.level is not Level.NODE or schema.channels != run.graph.n_nodes
        if self.new_rows is None and run.task is None and needs_data:
            return "This run's data is not loaded. Load it under Data, or drop new rows here."
        return PredictionRequest(run, run.history, self.new_rows, self.reading)

    def _show(self, found: Predictions) -> None:
        self._publish(predicted=found)

    def _refused(self, problem: Exception) -> None:
        if isinstance(problem, Ambiguous):
            self._publish(questions=[problem.question])
        elif isinstance(problem, InputError):
            self._publish(problem=for_page(problem.message))
        else:
            self.workspace.jobs.fail(problem, self.name)


def _comparable(column: pd.Series) -> pd.Series:
    """Names may be of several types, which have no order among them."""
    return column.map(str, na_action="ignore") if column.dtype == object else column
