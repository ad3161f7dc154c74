"""Earlier runs, runs from files, and the way back to a run after its page is reloaded."""

import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import param

from gcnn_engine import training
from gcnn_engine.base.errors import InputError
from gcnn_engine.io.files import Source
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.snapshot import History
from gcnn_engine.training.tasks.schema import Schema
from viz_gcnn.state.training.data import DATA
from viz_gcnn.state.training.run import RunState
from viz_gcnn.state.training.settings import SETTINGS
from viz_gcnn.state.training.shown import Shown, reopened
from viz_gcnn.state.workspace import Workspace

if TYPE_CHECKING:
    from gcnn_engine.training import SavedRun

MAX_KEPT = 9
#: Past this many parameters in all, the oldest runs keep only their curves.
_MOST_PARAMETERS = 20_000_000
#: How long, in seconds, and for how many closed pages at once, a run waits to be found again.
_WAITS, _MOST_WAITING = 600, 8

#: By token: each open page that has something to lose, and what each closed one left.
_open: dict[str, KeptState] = {}
_left: dict[str, dict[str, Any]] = {}


@dataclass(frozen=True, eq=False)
class Kept:
    number: int
    settings: Settings
    schema: Schema
    history: History
    parameters: int
    saved: SavedRun | None


class KeptState(RunState):
    kept = param.List(constant=True, doc="Earlier runs and opened ones, the oldest first.")
    number = param.Integer(1, constant=True, doc="The number of the run on show.")
    token = param.String(constant=True, doc="A secret by which a reloaded page finds this one.")

    def __init__(self, workspace: Workspace, **settings: Any) -> None:
        #: Set by a served page, which is the only kind that is reloaded.
        self.findable, self._found = False, False
        super().__init__(workspace, **settings)
        self.param.watch(self._be_findable, ["status", "file", "kept"])

    def saver(self) -> Callable[[], SavedRun]:
        """A function, for any thread, that gives the run now on show as it then stands."""
        if self.run is None or self.status == "ready":
            raise InputError("There is no run to save yet. Train one first.")
        return self.run.saved

    def save(self, folder: Any, *, overwrite: bool = False) -> None:
        """From Python only: a page gets its run as a download."""
        training.save_run(self.saver()(), folder, overwrite=overwrite)

    def open(self, *sources: Source) -> None:
        """Show the last of these saved runs, and overlay the rest. Never pass a browser's text."""
        at_hand = self.loaded.task if self.loaded else None

        def work() -> tuple[list[SavedRun], Shown | None]:
            runs = [training.load_run(source) for source in sources[-MAX_KEPT:]]
            return (runs, None) if busy else (runs[:-1], reopened(runs[-1], at_hand))

        def done(result: tuple[list[SavedRun], Shown | None]) -> None:
            runs, shown = result
            if shown and self.status == "running":
                runs, shown = [*runs, shown.saved()], None
            for run in runs:
                self._keep(Kept(self._next_number(), *_facts(run), run))
            if shown:
                self._show_again(shown)

        busy = self.status == "running"
        self.workspace.jobs.run(f"{self.name} open", "Opening the run", work, done)

    def recall(self, number: int) -> None:
        """Put a kept run on show again."""
        kept = next((each for each in self.kept if each.number == number), None)
        if kept is None or kept.saved is None or self.status == "running":
            return
        at_hand = self.loaded.task if self.loaded else None
        self.workspace.jobs.run(
            f"{self.name} open",
            "Opening the run",
            lambda: reopened(kept.saved, at_hand),
            lambda shown: self._show_again(shown, number),
        )

    def forget(self) -> None:
        """Drop every run but the one on show."""
        self._publish(kept=[], previous=None)

    def close(self) -> None:
        """The page has gone. Its run pauses, and waits a while for the page to be reloaded."""
        _open.pop(self.token, None)
        if run := self.run:
            run.pages.pop(self._job, None)
            if run.background and run.status == "running" and not run.pages:
                run.left_running = True
                run.background.trainer.pause()
        if self.token and not self._found:
            _left[self.token] = self._belongings()
            for token in list(_left)[:-_MOST_WAITING]:
                _left.pop(token, None)
            timer = threading.Timer(_WAITS, _left.pop, [self.token, None])
            timer.daemon = True
            timer.start()

    def find(self, token: str) -> bool:
        """Take over from the page that had this token, unless this one has begun work itself."""
        if self.token:
            return False
        if other := _open.get(token):
            other._found, values = True, other._belongings()
        elif not (values := _left.pop(token, {})):
            return False
        for key in (self._job, f"{self.name} data"):
            self.workspace.jobs.cancel(key)
        run: Shown | None = values.pop("run")
        self.param.data.objects = values.pop("choices")
        self._usual, self._loaded_from = values.pop("usual"), []
        self._suggest(self._usual)
        with param.parameterized.batch_call_watchers(self), param.edit_constant(self):
            self.param.update(values)
            if self.loaded:  # the open graph may be another now, but the data stays as it was
                self._loaded_from = self._data_sources()
            self._publish(run)
        if run:
            self._listen(run)
            if run.left_running and run.background:
                run.background.wait()
                self._launch()
        self._be_findable()
        return True

    def _belongings(self) -> dict[str, Any]:
        names = (*SETTINGS, *DATA, "page", "loaded", "run", "previous", "kept", "number")
        values = {name: getattr(self, name) for name in names}
        return values | {"usual": self._usual, "choices": dict(self.param.data.get_range())}

    def _be_findable(self, *_: object) -> None:
        worth = self.status != "ready" or self.file or self.kept
        if worth and not self.token and self.findable:
            with param.edit_constant(self):
                self.token = secrets.token_urlsafe(24)
            _open[self.token] = self

    def _show(self, run: Shown, number: int | None = None) -> None:
        old, was = self.run, self.number
        if old and old.history.latest.step:
            self._keep(Kept(was, *_facts(old), old.saved() if old.can_be_saved else None))
        others = [each for each in self.kept if each.number != number]
        self._publish(number=number or self._next_number(on_show=False), kept=others)
        super()._show(run)

    def _show_again(self, run: Shown, number: int | None = None) -> None:
        self.workspace.jobs.cancel(self._job)
        self._show(run, number)
        if self.loaded and self.loaded.task.schema.digest == run.schema.digest:
            self._take(run.settings)

    def _next_number(self, on_show: bool = True) -> int:
        used = [each.number for each in self.kept] + [self.number] * (
            on_show and self.status != "ready"
        )
        return max(used, default=0) + 1

    def _keep(self, new: Kept) -> None:
        kept, total = [], 0
        for each in [new, *self.kept[::-1]][:MAX_KEPT]:
            total += each.parameters
            kept.append(
                each if total < _MOST_PARAMETERS or each is new else replace(each, saved=None)
            )
        with param.edit_constant(self):
            self.kept = kept[::-1]


def _facts(run: SavedRun | Shown) -> tuple[Settings, Schema, History, int]:
    return run.settings, run.schema, run.history, sum(w.numel() for w in run.model.parameters())
