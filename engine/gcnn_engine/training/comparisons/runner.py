"""Many runs through one standard executor. A finished run is stored, and never repeated."""

import hashlib
import json
import operator
import tempfile
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextvars import copy_context
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gcnn_engine.base.progress import Phase, listen, report
from gcnn_engine.base.writing import write_whole, writing
from gcnn_engine.training.scoring.assessment import Interval
from gcnn_engine.training.snapshot import Curve

if TYPE_CHECKING:
    from gcnn_engine.training.loop import Trainer

MAX_SEEDS = 1_000
#: The most data that waits in an executor at one time.
_BYTES_IN_FLIGHT = 2**31
#: Seconds between the reports made while waiting, each of which is a chance to cancel.
_REPORT_EVERY = 0.25


@dataclass(frozen=True)
class Outcome:
    """What is kept of a run."""

    #: The score on the test set, or whatever else the job measures. None if the run failed.
    score: float | None
    validation: float | None = None
    seconds: float = 0.0
    parameters: int = 0
    #: The training loss, and the validation score, against the epoch.
    losses: Curve = ()
    scores: Curve = ()
    #: Why the run failed or stopped early.
    message: str = ""
    #: The 95% interval of the score, for the draw of the test set.
    interval: Interval | None = None


class Job(ABC):
    """Work that can be sent to another process."""

    @property
    def nbytes(self) -> int:
        """How much data travels with it."""
        return 0

    @abstractmethod
    def __call__(self) -> Outcome: ...

    @abstractmethod
    def identity(self) -> object:
        """Everything that decides the outcome, in a form that JSON can hold."""

    @property
    def key(self) -> str:
        text = json.dumps([_version(), self.identity()], sort_keys=True, default=float)
        return hashlib.sha256(text.encode()).hexdigest()[:32]


@cache
def _version() -> str:
    return next((found.version for found in distributions(name="viz-gcnn")), "source")


def train(trainer: "Trainer") -> Outcome:
    """Run ``trainer`` to the end. The score is the test set's, or else the validation set's."""
    from gcnn_engine.training.scoring.assess import Scorer, is_scorable

    history = trainer.fit()
    last = history.latest
    tested, interval = (last.test or last.validation) if last.status == "finished" else None, None
    if tested and is_scorable(trainer.task):
        scorer = Scorer(trainer.task)
        interval = scorer.score_interval(scorer.scored(tested.outputs))
    return Outcome(
        tested.score if tested else None,
        last.validation.score if last.validation else None,
        last.seconds,
        sum(each.numel() for each in trainer.model.parameters() if each.requires_grad),
        history.losses,
        history.scores,
        last.message,
        interval,
    )


def mean_curve(curves: Sequence[Curve]) -> Curve:
    """The mean of the ``curves``. One that stopped early counts with its last value from then on.

    >>> mean_curve([((0, 0.0), (2, 1.0)), ((0, 0.5), (1, 0.5))])
    ((0, 0.25), (2, 0.75))
    """
    drawn = [np.transpose(curve) for curve in curves if curve]
    if not drawn:
        return ()
    epochs = [epoch for epoch, _ in max(filter(None, curves), key=lambda curve: curve[-1][0])]
    values = np.mean([np.interp(epochs, *curve) for curve in drawn], axis=0)
    return tuple(zip(epochs, values.tolist(), strict=True))


@dataclass
class Store:
    """Finished runs by key: one JSON file each in ``folder``, or in memory only."""

    folder: Path | None = None
    _known: dict[str, Outcome] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if self.folder is not None:
            self.folder = Path(self.folder)
            # Fail now, and not after the first long run.
            with writing(self.folder):
                self.folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=self.folder).close()

    def get(self, job: Job) -> Outcome | None:
        """What came of ``job``, or None if it has still to be run."""
        if (key := job.key) not in self._known and self.folder:
            try:
                saved = json.loads((self.folder / f"{key}.json").read_bytes())["outcome"]
                curves = {name: tuple(map(tuple, saved[name])) for name in ("losses", "scores")}
                interval = saved.get("interval") and tuple(saved["interval"])
                self._known[key] = Outcome(**saved | curves | {"interval": interval})
            except (OSError, ValueError, LookupError, TypeError):
                return None  # a damaged record costs a repeat of its run, and nothing else
        return self._known.get(key)

    def put(self, job: Job, outcome: Outcome) -> None:
        """Keep the ``outcome`` of ``job``."""
        self._known[job.key] = outcome
        if self.folder:
            record = {"job": job.identity(), "outcome": asdict(outcome)}
            write_whole(self.folder / f"{job.key}.json", json.dumps(record, default=float))


def run_all(
    jobs: Iterable[Job],
    store: Store | None = None,
    executor: Executor | None = None,
    count: tuple[int, int] | None = None,
) -> Iterator[tuple[str, Outcome]]:
    """The key and outcome of the distinct ``jobs``, as they end. Those in ``store`` come first.

    Any ``executor`` of `concurrent.futures` will do. Without one, they run in turn on this thread.
    A failed run is not stored, as its cause (a lack of memory, say) may pass. If these jobs are
    part of more, ``count`` says how many came before and how many there are, for the progress.
    """
    store, distinct, waiting = store or Store(), {job.key: job for job in jobs}, []
    for key, job in distinct.items():
        if outcome := store.get(job):
            yield key, outcome
        else:
            waiting.append(job)
    done, total = count or (0, len(distinct))
    done += len(distinct) - len(waiting)
    ending = (
        _through(executor, waiting, done, total)
        if executor
        else ((job, _here(job, number, total)) for number, job in enumerate(waiting, done))
    )
    for job, outcome in ending:
        if outcome.score is not None:
            store.put(job, outcome)
        yield job.key, outcome


def _here(job: Job, done: int, total: int) -> Outcome:
    """Run a job, and pass its reports on as parts of the whole."""
    outside, share = copy_context(), 0.0

    def relay(stage: str, fraction: float | None) -> None:
        nonlocal share
        if stage is Phase.TRAINING:
            share = fraction or 0
        detail = "" if isinstance(stage, Phase) else f": {stage}"
        if detail and fraction is not None:
            detail += f" ({fraction:.0%})"
        outside.run(report, f"Run {done + 1} of {total}{detail}", (done + share) / total)

    with listen(relay):
        report(Phase.TRAINING)
        return job()


def _through(
    executor: Executor, jobs: list[Job], done: int, total: int
) -> Iterator[tuple[Job, Outcome]]:
    queue = deque(jobs)
    sent: dict[Future[Outcome], Job] = {}
    try:
        while queue or sent:
            while queue and sum(job.nbytes for job in sent.values()) < _BYTES_IN_FLIGHT:
                job = queue.popleft()
                sent[executor.submit(operator.call, job)] = job
            report(f"{done} of {total} runs finished", done / total)
            wait(sent, _REPORT_EVERY, FIRST_COMPLETED)
            # Results come before errors, so that an error loses none of them.
            ended = [future for future in sent if future.done()]
            for future in sorted(ended, key=lambda f: f.cancelled() or bool(f.exception())):
                done += 1
                yield sent.pop(future), future.result()
    finally:
        for future in sent:
            future.cancel()
