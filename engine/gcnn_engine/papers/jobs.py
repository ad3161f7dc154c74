"""What an experiment is made of: data by name, and the ways to get one figure from it."""

import time
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from scipy import sparse

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.progress import report
from gcnn_engine.training.comparisons.runner import Job, Outcome, train
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.tasks.task import Task

if TYPE_CHECKING:
    from gcnn_engine.training.loop import Trainer

#: MNIST's epoch of 550 steps is a multiple of this, so its curves have a point at every epoch.
REPORT_EVERY = 50


@dataclass(frozen=True)
class Problem(ABC):
    """A task by description. It is what travels to a worker, which loads the data itself."""

    #: A little embedded or generated data takes the place of the real data.
    short: bool = field(default=False, kw_only=True)
    #: The epochs of a shortened run.
    short_epochs: ClassVar[int] = 1

    @property
    @abstractmethod
    def source(self) -> str:
        """The name of the data set."""

    @abstractmethod
    def task(self, seed: int = 0) -> Task:
        """``seed`` draws whatever is random in the task: a graph, or a split."""


@dataclass(frozen=True)
class Trial(Job):
    """One run of a published experiment."""

    seed: int = field(default=0, kw_only=True)

    def identity(self) -> object:
        return {"trial": type(self).__name__} | asdict(self)

    @abstractmethod
    def shortened(self) -> Self: ...


@dataclass(frozen=True)
class OnProblem(Trial):
    problem: Problem

    def identity(self) -> object:
        return [type(self.problem).__name__, super().identity()]

    def shortened(self) -> Self:
        return replace(self, problem=replace(self.problem, short=True))


@dataclass(frozen=True)
class Training(OnProblem):
    """Train, and test the last weights. A subclass may bring its own network."""

    settings: Settings

    #: Whether a `Trainer` with these settings makes this run, as a preset needs.
    plain: ClassVar[bool] = True

    def __call__(self) -> Outcome:
        settings = replace(self.settings, seed=self.seed)
        return train(self.trainer(self.problem.task(self.seed), settings))

    def trainer(self, task: Task, settings: Settings) -> "Trainer":
        from gcnn_engine.training.loop import Trainer

        return Trainer(task, settings, report_every=REPORT_EVERY, filters=False)

    def shortened(self) -> Self:
        settings = replace(self.settings, epochs=self.problem.short_epochs, batch_size=25)
        return replace(super().shortened(), settings=settings)


@dataclass(frozen=True)
class Classic(OnProblem):
    """A classifier with no network and nothing to tune, so the validation samples train too."""

    method: Literal["nearest", "bayes", "svm"]

    def __call__(self) -> Outcome:
        task, started = self.problem.task(self.seed), time.perf_counter()
        taught = task.splits["train"], task.splits["validation"]
        x, y = (np.concatenate(arrays) for arrays in zip(*taught, strict=True))
        x, queries, answers = x[..., 0], task.splits["test"][0][..., 0], task.targets("test")
        if self.method == "nearest":
            guesses = y[nearest(np.asarray(x, np.float32), queries)]
        else:
            guesses = self._model().fit(sparse.csr_matrix(x), y).predict(sparse.csr_matrix(queries))
        return Outcome(float(np.mean(guesses == answers)), seconds=time.perf_counter() - started)

    def _model(self) -> Any:
        from sklearn.naive_bayes import MultinomialNB
        from sklearn.svm import LinearSVC

        if self.method == "bayes":
            return MultinomialNB(alpha=0.01)
        return LinearSVC(random_state=self.seed)


def nearest(known: Floats, queries: Floats) -> Ints:
    """For each query, the row of ``known`` at the least Euclidean distance."""
    halves, found = np.einsum("ij,ij->i", known, known) / 2, []
    for start in range(0, len(queries), 500):
        report("Finding nearest neighbours", start / len(queries))
        found.append((queries[start : start + 500] @ known.T - halves).argmax(axis=1))
    return np.concatenate(found)
