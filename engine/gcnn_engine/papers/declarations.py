"""An experiment as a list of table rows, and those rows once they are measured."""

import math
import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from gcnn_engine.papers.jobs import Trial
from gcnn_engine.training.snapshot import Curve

Unit = Literal["accuracy", "error", "ms", "count", "conductance"]
#: The least and the most that meet a target.
type Span = tuple[float, float]

_DECIMALS = {"accuracy": 2, "error": 2, "ms": 0, "count": 0, "conductance": 4}


@dataclass(frozen=True)
class Entry:
    """One row of a table."""

    name: str
    trial: Trial
    published: float | None = None
    #: How far from the published figure ours may be.
    within: float | None = None
    #: The target of a row with no published figure.
    span: Span | None = None
    #: Accuracies and errors are in percent.
    unit: Unit = "accuracy"
    #: How many runs are made, unless more or fewer are asked for. The target needs this many.
    runs: int = 1
    #: Whether the number of runs is part of the protocol: one of a fixed sum, or one a fold.
    fixed: bool = False
    #: Whether the row goes past the paper.
    ours: bool = False
    #: What differs from the paper, and what is known about a miss.
    note: str = ""
    #: The curve that the row is a point of, and its place on the experiment's ``axis``.
    point: tuple[str, float] | None = None

    @property
    def target(self) -> Span | None:
        if self.published is None or self.within is None:
            return self.span
        return self.published - self.within, self.published + self.within

    def trials(self, seeds: int | None = None) -> list[Trial]:
        count = self.runs if self.fixed or seeds is None else seeds
        return [replace(self.trial, seed=seed) for seed in range(count)]

    def value(self, score: float) -> float:
        """A run's score in this row's unit."""
        scaled = {"accuracy": 100 * score, "error": 100 * (1 - score)}.get(self.unit, score)
        return round(scaled, 6)

    def shortened(self) -> "Entry":
        """A quick stand-in, which is not the published protocol and so claims no figure."""
        trial = self.trial.shortened()
        return Entry(self.name, trial, unit=self.unit, ours=self.ours, point=self.point)

    def text(self, value: float | None) -> str:
        return "" if value is None else f"{value:,.{_DECIMALS[self.unit]}f}"


@dataclass(frozen=True)
class Claim:
    """A finding that spans rows. ``test`` gets their means by name, and returns its evidence."""

    text: str
    test: Callable[[Mapping[str, float]], tuple[bool, str]]


def ahead(text: str, higher: str, lower: str) -> Claim:
    return Claim(text, lambda m: (m[higher] > m[lower], f"{m[higher]:.2f} against {m[lower]:.2f}"))


@dataclass(frozen=True)
class Experiment:
    name: str
    title: str
    #: The paper and its table.
    source: str
    #: The rough cost, in minutes of one core.
    minutes: float
    entries: tuple[Entry, ...]
    #: The protocol, where it holds for every row.
    protocol: str
    claims: tuple[Claim, ...] = ()
    #: Whether it measures time, so that its runs must not share the machine.
    timed: bool = False
    #: The epochs at which the page of results tabulates the validation accuracy.
    epochs_shown: tuple[int, ...] = ()
    axis: str = ""


@dataclass(frozen=True)
class ResultRow:
    """An `Entry` with what has been measured of it."""

    entry: Entry
    #: One value a seed, from seed 0. None where that run failed or was not made.
    values: tuple[float | None, ...] = ()
    #: The mean validation accuracy, in percent, against the epoch.
    curve: Curve = ()
    #: Why a run failed.
    failure: str = ""

    @property
    def finished(self) -> list[float]:
        return [value for value in self.values if value is not None]

    @property
    def measured(self) -> float | None:
        return round(statistics.fmean(self.finished), 6) if self.finished else None

    @property
    def spread(self) -> float | None:
        """The standard deviation over the seeds, which one seed does not have."""
        return round(statistics.stdev(self.finished), 6) if len(self.finished) > 1 else None

    @property
    def met(self) -> bool | None:
        """None if there is no target, or too few runs to judge by."""
        target = self.entry.target
        if target is None or self.measured is None or len(self.finished) < self.entry.runs:
            return None
        return round(target[0], 6) <= self.measured <= round(target[1], 6)

    def cells(self) -> dict[str, str]:
        entry, text = self.entry, self.entry.text
        measured = text(self.measured) or ("failed" if self.failure else "not run")
        verdict = {True: ": met", False: ": missed", None: ""}[self.met]
        if entry.target and self.finished and self.met is None:
            verdict = f": needs {entry.runs} runs"
        return {
            "Row": entry.name,
            "Published": text(entry.published),
            "Measured": measured + (f" ± {text(self.spread)}" if self.spread is not None else ""),
            "Runs": str(len(self.finished) or ""),
            "Target": self._aim() + verdict,
        }

    def _aim(self) -> str:
        entry = self.entry
        if entry.target is None:
            return ""
        if entry.within:
            return f"within {entry.within:g}"
        low, high = entry.target
        return f"{low:g} or more" if high == math.inf else entry.text((low + high) / 2)

    def to_dict(self) -> dict[str, Any]:
        entry = self.entry
        return {
            "name": entry.name,
            "published": entry.published,
            "measured": self.measured,
            "spread": self.spread,
            "unit": entry.unit,
            "values": list(self.values),
            "target": self._aim() or None,
            "met": self.met,
            "ours": entry.ours,
            "note": " ".join(filter(None, (entry.note, self.failure))),
            "curve": [list(point) for point in self.curve],
        }


@dataclass(frozen=True)
class Report:
    experiment: Experiment
    rows: tuple[ResultRow, ...]

    def series(self) -> dict[str, Curve]:
        """The measured rows that are points of a curve, such as accuracy against depth."""
        curves: dict[str, Curve] = {}
        for row in self.rows:
            if row.entry.point and row.measured is not None:
                name, x = row.entry.point
                curves[name] = (*curves.get(name, ()), (x, row.measured))
        return curves

    def findings(self) -> list[str]:
        """Each of the experiment's claims, with whether these rows bear it out."""
        means = {row.entry.name: row.measured for row in self.rows if row.measured is not None}
        lines = []
        for claim in self.experiment.claims:
            try:
                holds, evidence = claim.test(means)
                lines.append(f"{claim.text}: {'yes' if holds else 'no'} ({evidence}).")
            except KeyError:
                lines.append(f"{claim.text}: not run.")
        return lines
