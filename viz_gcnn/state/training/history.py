"""The run history: earlier runs of this page, and those opened from files."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import param

from gcnn_engine.training.settings import Settings
from gcnn_engine.training.snapshot import History, Status
from gcnn_engine.training.tasks.schema import Schema
from viz_gcnn.state.training.part import Part
from viz_gcnn.state.training.run import Run

if TYPE_CHECKING:
    from gcnn_engine.training import SavedRun

type Archive = dict[int, ArchivedRun]

MAX_RUNS = 9
#: Past this many parameters in all, the oldest runs keep only their curves.
_MAX_PARAMETERS = 20_000_000


@dataclass(frozen=True, eq=False)
class ArchivedRun:
    """The curves of a run and what it trained on. With ``saved``, it can be made active again."""

    settings: Settings
    schema: Schema
    history: History
    parameters: int
    saved: SavedRun | None


class RunHistory(Part):
    """Numbers the runs, and archives each when another becomes active."""

    runs = param.Dict({}, constant=True, doc="Each `ArchivedRun` by number, the oldest first.")
    number = param.Integer(1, constant=True, doc="The number of the active run.")
    previous = param.ClassSelector(
        class_=History, constant=True, doc="The curves of the run before, if on the same data."
    )

    def add(self, run: SavedRun, status: Status) -> int:
        """Archive ``run`` and give its number: the active run's, if its ``status`` is "ready"."""
        number, active = max([self.number, *self.runs]) + 1, self.number
        if status == "ready":
            number, active = active, number
        self._publish(runs=_with(self.runs, number, run, run), number=active)
        return number

    def switch(self, old: Run | None, new: Run, number: int | None = None) -> None:
        """Archive ``old``, as ``new`` becomes active, under its ``number`` if it has one."""
        runs, previous = {n: run for n, run in self.runs.items() if n != number}, self.previous
        if old and old.history.latest.step:
            runs = _with(runs, self.number, old, old.saved() if old.can_be_saved else None)
            previous = old.history
        previous = previous if old and old.schema.digest == new.schema.digest else None
        self._publish(runs=runs, previous=previous, number=number or max(runs, default=0) + 1)

    def clear(self) -> None:
        """Drop every run but the active one."""
        self._publish(runs={}, previous=None)


def _with(runs: Archive, number: int, run: Run | SavedRun, saved: SavedRun | None) -> Archive:
    total = sum(weight.numel() for weight in run.model.parameters())
    newest_first = {number: ArchivedRun(run.settings, run.schema, run.history, total, saved)}
    for older, each in list(reversed(runs.items()))[: MAX_RUNS - 1]:
        total += each.parameters
        newest_first[older] = each if total < _MAX_PARAMETERS else replace(each, saved=None)
    return dict(reversed(newest_first.items()))
