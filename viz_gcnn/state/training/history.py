"""The run history: earlier runs of this page, and those opened from files."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import param

from gcnn_engine.training.settings import Settings
from gcnn_engine.training.snapshot import History, Status
from gcnn_engine.training.tasks.schema import Schema
from viz_gcnn.state.training.part import Part
from viz_gcnn.state.training.run import PageRun

if TYPE_CHECKING:
    from gcnn_engine.training import SavedRun

type Archive = dict[int, ArchivedRun]

#: Past this many runs, or this many parameters in all, runs keep only their curves and scores.
MAX_WEIGHTS = 20
_MAX_PARAMETERS = 20_000_000


@dataclass(frozen=True, eq=False)
class ArchivedRun:
    """The curves of a run and what it trained on. With ``saved``, it can be made active again."""

    settings: Settings
    schema: Schema
    history: History
    parameters: int
    saved: SavedRun | None

    @property
    def merit(self) -> float:
        """Its validation score, signed so that more is better."""
        found, sign = self.history.validation, 1 if self.schema.metric.higher_is_better else -1
        return sign * found.score if found else -math.inf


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

    def switch(self, old: PageRun | None, new: PageRun, number: int | None = None) -> None:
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


def _with(runs: Archive, number: int, run: PageRun | SavedRun, saved: SavedRun | None) -> Archive:
    """``runs`` and one more. The newest keeps its weights, then the best, then the next newest."""
    size = sum(weight.numel() for weight in run.model.parameters())
    runs = runs | {number: ArchivedRun(run.settings, run.schema, _curves(run.history), size, saved)}
    whole = [n for n in reversed(runs) if runs[n].saved]
    alike = [n for n in whole if runs[n].schema.digest == run.schema.digest]
    best = sorted(alike, key=lambda n: runs[n].merit, reverse=True)[:1]
    total = 0
    for place, n in enumerate(dict.fromkeys([*whole[:1], *best, *whole])):
        total += runs[n].parameters
        if place and (place >= MAX_WEIGHTS or total > _MAX_PARAMETERS):
            runs[n] = replace(runs[n], saved=None)
    return runs


def _curves(history: History) -> History:
    """``history`` without its pictures, whose size grows with the graph."""
    first, latest = (
        replace(each, kernels=None, embedding=None) for each in (history.first, history.latest)
    )
    return replace(history, first=first, latest=latest)
