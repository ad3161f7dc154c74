"""The Training tab's state, which ties its parts together."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from gcnn_engine import training
from gcnn_engine.base.errors import InputError, Message
from gcnn_engine.io.files import Source
from gcnn_engine.training.tasks.schema import Origin
from viz_gcnn.state.base import TabState
from viz_gcnn.state.sessions import SESSIONS
from viz_gcnn.state.settings import Local
from viz_gcnn.state.training.active import ActiveRun
from viz_gcnn.state.training.comparison import ComparisonState
from viz_gcnn.state.training.data import DataState, LoadedData
from viz_gcnn.state.training.folds import cross_validate
from viz_gcnn.state.training.history import RunHistory
from viz_gcnn.state.training.part import Part, choice
from viz_gcnn.state.training.prediction import PredictionState
from viz_gcnn.state.training.run import PageRun, RunInputs, reopened
from viz_gcnn.state.training.settings import SettingsForm
from viz_gcnn.state.workspace import Workspace

if TYPE_CHECKING:
    from gcnn_engine.training import SavedRun

#: The settings that make a network, rather than train it.
_STRUCTURE = ["architecture", "K", "family", "kind", "dropout", "init", "activation"]


class TrainingState(TabState):
    """The commands that need several of its parts: `dataset`, `form`, `current`, `archive`,
    `comparison` and `prediction`. Each part holds its own choices and results."""

    page = choice(
        "Page",
        "Train a network, choose its data, look inside it, predict, keep runs or compare variants.",
        {name: name.title() for name in ("train", "data", "inside", "predict", "runs", "compare")},
    )
    parts: tuple[Part, ...]

    def __init__(self, workspace: Workspace, **settings: Any) -> None:
        super().__init__(workspace, **settings)
        self.dataset, self.form = DataState(workspace), SettingsForm(workspace)
        self.current, self.archive = ActiveRun(workspace), RunHistory(workspace)
        self.comparison, self.prediction = ComparisonState(workspace), PredictionState(workspace)
        results = self.comparison, self.archive, self.current, self.prediction
        self.parts = self.form, self.dataset, *results
        self._token = ""
        self._given_model: Any = None
        #: The inputs of the latest build, and the data on which Start is waiting.
        self._built: RunInputs | None = None
        self._start_on: object = None
        self.dataset.param.watch(self._show_problem, ["problem", "questions"])
        self.dataset.param.watch(lambda e: self.comparison.reset(e.new and e.new.task), "loaded")
        self.form.param.watch(lambda *_: setattr(self, "_given_model", None), _STRUCTURE)
        self.current.param.watch(self._take_model, "model")
        self.current.param.watch(self._cross_validate, ["run", "status"])
        workspace.param.watch(self._take_shared_K, "K")
        self.follow(self._load, workspace.param.graph, *self.dataset.choices())
        self.follow(self._preview, *self.input_parameters(), *self.dataset.choices())
        run, rows = self.current.param, self.prediction.param
        self.follow(
            self._predict, self.param.page, run.run, run.status, rows.new_rows, rows.reading
        )

    def omitted(self) -> dict[str, Local]:
        given = {} if self._given_model is None else {"model": Local.OBJECT}
        inside = {"inside": Local.INSIDE} if self.page == "inside" else {}
        return super().omitted() | given | inside

    def input_parameters(self) -> list[Any]:
        """What `inputs` depends on, besides the loaded data."""
        shared = self.workspace.param
        return [shared.graph, shared.method, shared.tree, *self.form.choices()]

    def inputs(self, for_comparison: bool = False) -> RunInputs:
        """What the next run is made from. ``for_comparison`` leaves out a given model or tree."""
        data, workspace = self.dataset.loaded, self.workspace
        if data is None:
            raise InputError(self.dataset.problem or "There is no data to train on yet.")
        graph = workspace.graph if data.task.origin is Origin.DIGITS else None
        given = () if for_comparison else (workspace.tree, self._given_model)
        return RunInputs(data, self.form.values(), graph, *given)

    def unused(self) -> dict[str, Message]:
        """The settings of the form that would have no effect on the next run, with the reasons."""
        with suppress(InputError):
            inputs = self.inputs()
            return training.unused(inputs.settings(), inputs.data.task)
        return {}

    def start(self) -> None:
        """Train in the background: resume a paused run, or begin one with the present settings."""
        run, dataset = self.current.run, self.dataset
        if self.current.begun:
            self.resume()
            return
        self._start_on = dataset.request()
        dataset.load(self._data_loaded, retry=True)
        if dataset.loaded is None:
            self._show_problem()
            if self.workspace.jobs.current_page() is None:
                raise InputError(dataset.problem or "There is no data to train on yet.")
        elif run and run.status == "ready" and run.inputs == self.inputs():
            self._launch()
        elif self._start_on:
            self._build()

    def resume(self) -> None:
        """Carry on with a paused run."""
        if self.current.status == "paused":
            self._launch()

    def stop(self) -> None:
        """End the run for good. Its curves and its model stay."""
        self._cancel_build()
        self.current.stop()

    def reset(self) -> None:
        """Go back to an untrained network. The last run goes to the history."""
        self.stop()
        self._given_model = None
        if self.dataset.loaded:
            self._build()

    def wait(self) -> None:
        """Block until the run pauses or ends."""
        self.workspace.jobs.wait()
        self.current.wait()
        self.workspace.jobs.wait()  # for any other folds

    def compare(self) -> None:
        """Train the variants that `comparison` asks for, and the controls."""
        self.comparison.start(self.inputs(for_comparison=True))

    def saver(self) -> Callable[[], SavedRun]:
        """A function, for any thread, that gives the active run as it then stands."""
        if self.current.run is None or self.current.status == "ready":
            raise InputError("There is no run to save yet. Train one first.")
        return self.current.run.saved

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the run to ``folder``, over another only with ``overwrite``. For Python only."""
        training.save_run(self.saver()(), folder, overwrite=overwrite)

    def open(self, *sources: Source) -> None:
        """Show the last of the saved runs in ``sources``, and add the rest to the history. Each is
        a folder, a zip or an uploaded file: never pass a browser's text."""

        def done(runs: list[SavedRun]) -> None:
            numbers = [self.archive.add(run, self.current.status) for run in runs]
            self.recall(max(numbers, default=0))

        def work() -> list[SavedRun]:
            return [training.load_run(source) for source in sources]

        self.workspace.jobs.run(f"{self.name} open", "Opening the run", work, done)

    def recall(self, number: int) -> None:
        """Make the run with this ``number`` in the history active, unless one is training."""
        archived, data = self.archive.runs.get(number), self.dataset.loaded

        def done(run: PageRun) -> None:
            if self.current.status != "running":
                self._cancel_build()
                self._show(run, number)
                if data and run.task and data.task.schema.name == run.schema.name:
                    self.form.take(run.settings)

        if archived and archived.saved and self.current.status != "running":
            work = partial(reopened, archived.saved, data)
            self.workspace.jobs.run(f"{self.name} recall", "Opening the run", work, done)

    def register(self) -> str:
        """The token by which a reloaded page finds this one; empty while it has nothing to lose."""
        has_work = self.current.status != "ready" or self.dataset.file or self.archive.runs
        if has_work and not self._token:
            self._token = SESSIONS.register(
                lambda: [{"page": self.page}, *(part.state_dict() for part in self.parts)]
            )
        return self._token

    def restore(self, token: str) -> None:
        """Take over from the page that had this ``token``, unless this one has begun work."""
        if self._token or not (found := SESSIONS.claim(token)):
            return
        self._cancel_build()
        own, *parts = found
        with self.param.update(active=False):  # so that nothing is built from half of it
            for part, values in zip(self.parts, parts, strict=True):
                part.load_state_dict(values)
            self.param.update(own)

    def close(self) -> None:
        """The page has gone. Its run pauses, and is held a while in case the page comes back."""
        self.current.close()
        SESSIONS.close(self._token)

    def _load(self) -> None:
        self.dataset.load(self._data_loaded)

    def _cross_validate(self, *_: object) -> None:
        self.workspace.jobs.cancel("folds")
        if self.current.run and self.current.status == "finished":
            cross_validate(self.current.run, self.workspace.jobs, self.current.show)

    def _predict(self) -> None:
        self.prediction.update(self.current.run if self.page == "predict" else None)

    def _data_loaded(self, data: LoadedData) -> None:
        self._given_model = None if self.current.run else self._given_model
        self.form.suggest(data.settings, self.workspace.advised_K if data.request.graph else None)
        run = self.current.run
        if run and run.task is None and not self._start_on:
            self._reunite(run, data)
        elif not self.current.begun and self.inputs() != self._built:
            self._build()

    def _reunite(self, run: PageRun, data: LoadedData) -> None:
        """Give an opened ``run`` its ``data``. For other data, a new network takes its place."""

        def done(whole: PageRun) -> None:
            if self.current.run is not run or self.dataset.loaded is not data:
                return
            if whole.task:
                self.current.show(whole)
                self.form.take(whole.settings)
            else:
                self._build()

        work = partial(reopened, run.saved(), data)
        self.workspace.jobs.run(f"{self.name} build", "Opening the run", work, done)

    def _preview(self) -> None:
        """A network that is being built, or that was refused, goes with its inputs."""
        inputs = self.inputs() if self.dataset.loaded else None
        if inputs == self._built:
            return
        if inputs and self.current.status == "ready":
            self._build()
        elif self._built:
            self._built = None
            self.workspace.jobs.cancel(f"{self.name} build")

    def _build(self) -> None:
        self._built = inputs = self.inputs()
        starts, self._start_on = self._start_on == self.dataset.request(), None

        def done(run: PageRun) -> None:
            self._show(run)
            if starts:
                self.current.launch()

        jobs, key, label = self.workspace.jobs, f"{self.name} build", "Building the network"
        failed = partial(self.report, key=key, applies=lambda: self.active)
        cancelled = partial(jobs.offer_retry, key, label, self._build, lambda: self.active)
        jobs.run(key, label, inputs.build, done, failed, cancelled)

    def _cancel_build(self) -> None:
        self._start_on = self._built = None
        self.workspace.jobs.cancel(f"{self.name} build")

    def _launch(self) -> None:
        self._cancel_build()
        self.current.launch()

    def _show(self, run: PageRun, number: int | None = None) -> None:
        self.archive.switch(self.current.run, run, number)
        self.current.show(run)

    def _show_problem(self, *_: object) -> None:
        if self.dataset.problem or self.dataset.questions:
            self.page = "data"

    def _take_shared_K(self, event: Any) -> None:
        """Advice about the open graph applies to the user's data on that graph."""
        data = self.dataset.loaded
        on_it = data and (data.request.graph or data.task.graph is self.workspace.graph)
        if on_it and not self.current.begun:
            self.form.param.update(K=event.new)

    def _take_model(self, event: Any) -> None:
        if self.current.run and event.new is self.current.run.model:
            return
        try:
            if not hasattr(event.new, "state_dict"):
                raise InputError("The model must be a torch module, such as nn.build gives.")
            self.stop()
            self._load()
            self._given_model = event.new
            self._build()
        except Exception:
            self._given_model = None
            raise
        finally:
            self.current.show()
