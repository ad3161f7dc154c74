"""The named data sets and the papers' rows, as a task with the settings to train on it."""

from dataclasses import dataclass, replace

from gcnn_engine.io.datasets import DATA_SETS, is_local
from gcnn_engine.papers.chebnet import NEWS
from gcnn_engine.papers.citations import Citation
from gcnn_engine.papers.digits import Grid
from gcnn_engine.papers.experiments import EXPERIMENTS
from gcnn_engine.papers.jobs import Problem, Training
from gcnn_engine.papers.words import Words
from gcnn_engine.training.protocols import GCN_PROTOCOL
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.tasks.task import Task


@dataclass(frozen=True)
class Preset:
    label: str
    problem: Problem
    settings: Settings
    #: The published test accuracy, in percent.
    published: float | None = None
    note: str = ""

    def task(self) -> Task:
        """The data, which is downloaded unless it `is_local`."""
        return self.problem.task()

    @property
    def is_local(self) -> bool:
        return is_local(self.problem.source)

    @property
    def megabytes(self) -> float:
        return DATA_SETS[self.problem.source].megabytes

    @property
    def credit(self) -> str:
        return DATA_SETS[self.problem.source].credit


def _named(problem: Problem, settings: Settings, note: str) -> tuple[str, Preset]:
    return problem.source, Preset(DATA_SETS[problem.source].title, problem, settings, note=note)


NAMED = dict(
    [
        _named(Grid(), Settings(), "55,000 digits to train on, on the 28×28 grid."),
        _named(
            Words("counts", 2_000, paper_stop_words=False),
            replace(NEWS, learning_rate=0.003, epochs=5, keep="best"),
            "Posts as signals on 2,000 words, joined to those that occur in the same posts.",
        ),
        *(
            _named(Citation(name), GCN_PROTOCOL, "Papers by subject, from 20 labels a class.")
            for name in ("cora", "citeseer", "pubmed")
        ),
    ]
)


def presets() -> dict[str, list[Preset]]:
    """For each experiment that trains networks, the rows that `Settings` alone describe."""
    found: dict[str, list[Preset]] = {}
    for name, experiment in EXPERIMENTS.items():
        for entry in experiment.entries:
            if isinstance(trial := entry.trial, Training) and trial.plain:
                figure = entry.published if entry.unit in ("accuracy", "error") else None
                if figure is not None and entry.unit == "error":
                    figure = round(100 - figure, 2)
                preset = Preset(entry.name, trial.problem, trial.settings, figure, entry.note)
                found.setdefault(name, []).append(preset)
    return found
