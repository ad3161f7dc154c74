"""The one training loop."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError, check_integer
from gcnn_engine.base.progress import Phase, report
from gcnn_engine.coarsening import Tree
from gcnn_engine.nn.network import Network
from gcnn_engine.training.devices import choose_device, is_out_of_memory, serial_if_small
from gcnn_engine.training.dropout import drawing_from
from gcnn_engine.training.effects import balances_classes
from gcnn_engine.training.factory import new_model, new_optimizer
from gcnn_engine.training.pictures import embedding, with_filters
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.snapshot import Evaluation, History, Snapshot, Status
from gcnn_engine.training.stopping import EarlyStopping
from gcnn_engine.training.tasks.schema import Level
from gcnn_engine.training.tasks.task import Split, Task


class OutOfMemory(InputError):
    """The device cannot hold the run."""


@contextmanager
def _within_memory(remedy: str = "Use a smaller batch or network.") -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError, OSError) as error:
        if not is_out_of_memory(error):
            raise
        raise OutOfMemory(f"The run ran out of memory. {remedy}") from error


class Trainer:
    """Trains a network on a task, and yields a `Snapshot` every ``report_every`` steps.

    The batch, dropout mask and learning rate of a step depend only on the seed and the step's
    number. So a run that was paused, or restored from `state_dict`, ends where an unbroken one
    would, and runs in other threads do not disturb it. Any thread may call `pause` and `stop`.

    >>> from gcnn_engine.training import digits_task
    >>> trainer = Trainer(digits_task(), Settings("GC4-P4", K=3, epochs=1))
    >>> for snapshot in trainer.run():
    ...     if snapshot.step == 20:
    ...         trainer.pause()
    >>> snapshot.status, snapshot.step
    ('paused', 20)
    >>> *_, last = trainer.resume()
    >>> last.status, last.step, last.validation.score > 0.6
    ('finished', 80, True)
    """

    @_within_memory("Use fewer samples, a smaller network or another device.")
    def __init__(
        self,
        task: Task,
        settings: Settings | None = None,
        *,
        model: torch.nn.Module | None = None,
        tree: Tree | None = None,
        schedule: Callable[[int, int], float] | None = None,
        report_every: int = 10,
        probe: int | None = None,
        filters: bool = True,
    ) -> None:
        """A ``model`` of your own takes the place of the one that ``settings`` describe, and is
        trained in place; a ``tree`` takes the place of their coarsening. ``schedule(step, steps)``
        multiplies their learning rate, as does a parameter group's ``"lr_scale"``. Snapshots show
        the first layer's kernels at the node ``probe``; without ``filters`` they show nothing."""
        self.task, self.settings, self.probe = task, settings or Settings(), probe
        if balances_classes(self.settings, task) and type(task).loss is not Task.loss:
            raise InputError("This task has a loss of its own, which takes no class weights.")
        self.filters, self.given_model = filters, model is not None
        self.report_every = check_integer("report_every", report_every, 1)
        self.device = choose_device(self.settings.device)
        self.model = new_model(task, self.settings, tree) if model is None else model
        self._data = task.batches(self.device, sparse=isinstance(self.model, Network))
        self.batch_size = min(self.settings.batch_size, len(self._data["train"]))
        self.steps_per_epoch = -(-len(self._data["train"]) // self.batch_size)
        self.total_steps = steps = self.steps_per_epoch * self.settings.epochs
        # As numbers, so that a saved run carries its schedule.
        self._factors = _factors(schedule, steps) if schedule else None
        self._step_bytes = np.inf
        if isinstance(self.model, Network):
            self.model.check_batch(self.batch_size, self.device)
            self._step_bytes = self.model.footprint.step_bytes(self.batch_size)
        self.optimizer = new_optimizer(self.model.to(self.device), self.settings)
        self._dtype = next(self.model.parameters()).dtype
        self._masks = torch.Generator(self.device)
        weighted = task.balanced() if balances_classes(self.settings, task) else task
        self._loss, self._stopping = weighted.loss, EarlyStopping(weighted, self.settings)
        self._order: tuple[int, Tensor] | None = None
        self._embedding: Floats | None = None
        self._request: Status | None = None
        self.status: Status = "ready"
        self.step, self.seconds = 0, 0.0
        #: Each is called with every snapshot, on the thread that trains, between steps.
        self.observers: list[Callable[[Trainer, Snapshot], None]] = []
        #: Held during each step. Any thread may read the weights while it holds this.
        self.weights_lock = threading.RLock()

    def run(self) -> Iterator[Snapshot]:
        """Train from the present step. The last snapshot's status says why the stream ended."""
        if self.status == "running":
            raise InputError("This run is already in progress.")
        if self._request == "paused":
            self._request = None
        return self._stream()

    def fit(self) -> History:
        """Train to the end. ``history.latest`` says how the run ended, and has the test score."""
        stream = self.run()
        history = History.starting_at(next(stream, None) or self.snapshot())
        for snapshot in stream:
            history = history.extended(snapshot)
            report(Phase.TRAINING, snapshot.step / snapshot.total_steps)
        return history

    def resume(self) -> Iterator[Snapshot]:
        """The rest of a paused run."""
        return self.run()

    def pause(self) -> None:
        """End the stream after the present step, so that `resume` can carry on."""
        self._request = self._request or "paused"

    def stop(self) -> None:
        """End the run for good after the present step. The model keeps what it has learnt."""
        self._request = "stopped"
        if self.status in ("ready", "paused"):
            self.status = "stopped"

    def train_step(self) -> Tensor:
        """Take one step, and return its loss without waiting for the device."""
        epoch, index = divmod(self.step, self.steps_per_epoch)
        data = self._data["train"]
        rows: Tensor | slice = slice(None)
        if len(data) > 1:
            if self._order is None or self._order[0] != epoch:
                order = self._rng(0, epoch).permutation(len(data))
                self._order = epoch, torch.from_numpy(order).to(self.device)
            rows = self._order[1][index * self.batch_size :][: self.batch_size]
        inputs, targets = data[rows]
        self._masks.manual_seed(int(self._rng(1, self.step).integers(2**63)))
        rate = self.settings.rate_in(epoch)
        if self._factors is not None:
            rate *= float(self._factors[min(self.step, self.total_steps - 1)])
        for group in self.optimizer.param_groups:
            group["lr"] = rate * group.get("lr_scale", 1)
        with torch.enable_grad(), drawing_from(self._masks, self.model.train()):
            loss = self._loss(data.scored(self._answer(inputs)), targets)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        self.step += 1
        return loss.detach()

    @torch.no_grad()
    def evaluate(self, split: Split = "validation") -> Evaluation:
        """The loss, the scores and the outputs on a whole ``split``."""
        if split not in self._data:
            raise InputError(f"This task has no {split} set.")
        data, parts = self._data[split], []
        self.model.eval()
        for start in range(0, len(data), self.batch_size):
            report(Phase.EVALUATING, start / len(data))
            parts.append(self._answer(data[start : start + self.batch_size][0]))
        outputs = torch.cat(parts)
        pair = data.scored(outputs), data.targets
        return Evaluation(float(self._loss(*pair)), self.task.scores(*pair), outputs.cpu().numpy())

    @_within_memory()
    def snapshot(self) -> Snapshot:
        """Where the run stands, freshly evaluated. Not for use while another thread trains."""
        return self._snapshot(None, self.evaluate())

    def state_dict(self, *, copy: bool = True) -> dict[str, Any]:
        """All that a new trainer with this task and these settings needs to carry on. Without
        ``copy`` its tensors are the trainer's own, which the next step changes."""
        with self.weights_lock:
            state = {"model": self.model.state_dict(), "optimizer": self.optimizer.state_dict()}
            fixed = {"early_stopping": self._stopping.state_dict(), "schedule": self._factors}
            position = {"step": self.step, "seconds": self.seconds}
            return {**(deepcopy(state) if copy else state), **fixed, **position}

    @_within_memory("Use another device.")
    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Carry on from a ``state`` that `state_dict` gave, under its schedule if this has none."""
        if self._factors is None and (factors := state.get("schedule")) is not None:
            if len(factors) != self.total_steps:
                raise InputError("The run has a schedule. To change its epochs, give that again.")
            self._factors = factors
        self.model.load_state_dict(state["model"])
        self.optimizer.load_state_dict(deepcopy(state["optimizer"]))
        self._stopping.load_state_dict(state.get("referee") or state["early_stopping"])
        self.step, self.seconds = state["step"], state["seconds"]

    def _answer(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.model(inputs.to(self._dtype))
        return outputs[None] if inputs.is_sparse_csr else outputs  # such a matrix is one sample

    def _rng(self, purpose: int, count: int) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, purpose, count])

    def _stream(self) -> Iterator[Snapshot]:
        if self.status not in ("ready", "paused"):
            return
        steps = 0 if self.status == "ready" else self.report_every
        self.status = "running"
        try:
            while self.status == "running":
                try:
                    with serial_if_small(self._step_bytes), _within_memory():
                        snapshot = self._advance(steps)
                except OutOfMemory as problem:
                    self.optimizer.zero_grad()
                    snapshot = self._fail(str(problem))
                for observer in self.observers:
                    observer(self, snapshot)
                yield snapshot
                steps = self.report_every
        finally:
            if self.status == "running":  # the caller left its loop, or was interrupted
                self.status = "paused"

    def _advance(self, steps: int) -> Snapshot:
        """Train up to the next multiple of ``steps``, and say where the run then stands."""
        started, stopping = time.perf_counter(), self._stopping
        goal = min((self.step // steps + 1) * steps, self.total_steps) if steps else self.step
        try:
            losses, validation = self._train_to(goal)
            ended = self.step >= self.total_steps or stopping.stopped_early
            with self.weights_lock:
                if ended and stopping.restore_best(self.model):
                    validation = None
            # A run that pauses or stops says how good the model is that it leaves.
            if validation is None and (ended or self._request or self._validates()):
                validation = self.evaluate()
            test = self.evaluate("test") if ended and "test" in self._data else None
        finally:
            self.seconds += time.perf_counter() - started
        if cause := stopping.divergence(losses, validation):
            return self._fail(
                f"Training diverged by step {self.step:,}: {cause}. Lower the learning rate."
            )
        loss = sum(losses) / len(losses) if losses else None
        if validation and loss is not None:
            stopping.warning = stopping.plateau_warning(self.step, ended, loss, validation)
        self.status = "finished" if ended else self._request or "running"
        message = "Stopped early, as the validation loss rose." if stopping.stopped_early else ""
        snapshot = self._snapshot(loss, validation)
        return replace(snapshot, test=test, message=message, warning=stopping.warning)

    def _train_to(self, goal: int) -> tuple[list[float], Evaluation | None]:
        """The loss of each step taken, and the validation of the last, if it ended an epoch."""
        losses, validation = [], None
        while self.step < goal and not self._request and not self._stopping.stopped_early:
            with self.weights_lock:
                self._stopping.restore_last(self.model)
                losses.append(self.train_step())
                epoch, into = divmod(self.step, self.steps_per_epoch)
                validation = self.evaluate() if self._stopping.needs_epochs and not into else None
                if validation:
                    self._stopping.end_epoch(epoch, validation.loss, self._penalty(), self.model)
        return torch.stack(losses).tolist() if losses else [], validation

    @torch.no_grad()
    def _penalty(self) -> float:
        groups = [group for group in self.optimizer.param_groups if group["weight_decay"]]
        squares = (weight.square().sum() for group in groups for weight in group["params"])
        return self.settings.weight_decay / 2 * float(sum(squares))

    def _fail(self, message: str) -> Snapshot:
        self.status = "failed"
        return replace(self._position(), message=message)

    def _position(self) -> Snapshot:
        epoch = self.step / self.steps_per_epoch
        return Snapshot(self.status, self.step, self.total_steps, epoch, self.seconds)

    def _snapshot(self, loss: float | None, validation: Evaluation | None) -> Snapshot:
        snapshot = replace(self._position(), loss=loss, validation=validation)
        if not self.filters:
            return snapshot
        if self.task.level is Level.NODE:
            features = self._data["train"].inputs
            self._embedding = embedding(self.model, features.to(self._dtype), self._embedding)
            return replace(snapshot, embedding=self._embedding)
        return with_filters(snapshot, self.model, self.probe)

    def _validates(self) -> bool:
        """At reports 0, 1, 2, 4, …, while things change fast; then about once an epoch."""
        count, early = divmod(self.step, self.report_every)
        period = -(-self.steps_per_epoch // self.report_every)
        due = count % period == 0 or (count < period and count.bit_count() == 1)
        return due and not early


def _factors(schedule: Callable[[int, int], float], steps: int) -> Tensor:
    factors = torch.tensor([schedule(step, steps) for step in range(steps)], dtype=torch.float64)
    if not (factors.isfinite() & (factors >= 0)).all():
        raise InputError("The schedule must give a number of 0 or more for each step.")
    return factors
