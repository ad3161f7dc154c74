"""The one training loop."""

import math
import time
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gcnn_engine.arrays import Floats
from gcnn_engine.coarsening import Tree
from gcnn_engine.errors import InputError, check_integer
from gcnn_engine.nn.base import GraphConv
from gcnn_engine.nn.dense import Dropout
from gcnn_engine.nn.network import Network
from gcnn_engine.progress import report
from gcnn_engine.training.devices import choose_device, is_out_of_memory
from gcnn_engine.training.recipe import new_model, new_optimizer
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.snapshot import Evaluation, Responses, Snapshot, Status
from gcnn_engine.training.tasks import Split, Task

#: The most filters that a snapshot carries.
MAX_FILTERS = 64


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

    def __init__(
        self,
        task: Task,
        settings: Settings | None = None,
        *,
        model: torch.nn.Module | None = None,
        tree: Tree | None = None,
        report_every: int = 10,
        probe: int | None = None,
    ) -> None:
        """A ``model`` of your own takes the place of the one that ``settings`` describe, and is
        trained in place; a ``tree`` takes the place of their coarsening. ``probe`` is a node at
        which snapshots show the first layer's kernels."""
        self.task, self.settings, self.probe = task, settings or Settings(), probe
        self.report_every = check_integer("report_every", report_every, 1)
        self.device = choose_device(self.settings.device)
        inputs = task.splits["train"][0]
        self.batch_size = min(self.settings.batch_size, len(inputs))
        self.steps_per_epoch = -(-len(inputs) // self.batch_size)
        self.total_steps = self.steps_per_epoch * self.settings.epochs

        self.model = new_model(task, self.settings, tree) if model is None else model
        if isinstance(self.model, Network):
            self.model.check_batch(self.batch_size)
        self.optimizer = new_optimizer(self.model.to(self.device), self.settings)
        self._dtype = next(self.model.parameters()).dtype
        self._masks = torch.Generator(self.device)
        self._data = {
            split: [torch.from_numpy(array).to(self.device) for array in arrays]
            for split, arrays in task.splits.items()
        }
        self._order: tuple[int, Tensor] | None = None
        self._request: Status | None = None
        self.status: Status = "ready"
        self.step, self.seconds = 0, 0.0

    def run(self) -> Iterator[Snapshot]:
        """Train from the present step. The last snapshot's status says why the stream ended."""
        if self.status == "running":
            raise InputError("This run is already in progress.")
        if self._request == "paused":
            self._request = None
        return self._stream()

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
        inputs, targets = self._data["train"]
        if self._order is None or self._order[0] != epoch:
            order = self._rng(0, epoch).permutation(len(inputs))
            self._order = epoch, torch.from_numpy(order).to(self.device)
        chosen = self._order[1][index * self.batch_size :][: self.batch_size]
        self._masks.manual_seed(int(self._rng(1, self.step).integers(2**63)))
        for layer in self.model.train().modules():
            if isinstance(layer, Dropout):
                layer.generator = self._masks
        for group in self.optimizer.param_groups:
            group["lr"] = self.settings.rate_in(epoch)
        with torch.enable_grad():
            outputs = self.model(inputs.index_select(0, chosen).to(self._dtype))
            loss = self.task.loss(outputs, targets[chosen])
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        self.step += 1
        return loss.detach()

    @torch.no_grad()
    def evaluate(self, split: Split = "validation") -> Evaluation:
        inputs, targets = self._data[split]
        self.model.eval()
        parts: list[Tensor] = []
        for batch in inputs.split(self.batch_size):
            report("Evaluating the network", len(parts) * self.batch_size / len(inputs))
            parts.append(self.model(batch.to(self._dtype)))
        outputs = torch.cat(parts)
        loss, score = self.task.loss(outputs, targets), self.task.score(outputs, targets)
        return Evaluation(float(loss), score, outputs.cpu().numpy())

    def snapshot(self) -> Snapshot:
        """Where the run stands, freshly evaluated. Not for use while another thread trains."""
        return self._snapshot(None, self.evaluate())

    def state_dict(self) -> dict[str, Any]:
        """All that a new trainer with this task and these settings needs to carry on."""
        parts = {"model": self.model.state_dict(), "optimizer": self.optimizer.state_dict()}
        return deepcopy(parts) | {"step": self.step, "seconds": self.seconds}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["model"])
        self.optimizer.load_state_dict(deepcopy(state["optimizer"]))
        self.step, self.seconds = state["step"], state["seconds"]

    def _rng(self, purpose: int, count: int) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, purpose, count])

    def _stream(self) -> Iterator[Snapshot]:
        if self.status not in ("ready", "paused"):
            return
        steps = 0 if self.status == "ready" else self.report_every
        self.status = "running"
        try:
            while self.status == "running":
                yield self._advance(steps)
                steps = self.report_every
        finally:
            if self.status == "running":  # the caller left its loop, or was interrupted
                self.status = "paused"

    def _advance(self, steps: int) -> Snapshot:
        """Train up to the next multiple of ``steps``, and say where the run then stands."""
        started, losses = time.perf_counter(), []
        goal = min((self.step // steps + 1) * steps, self.total_steps) if steps else self.step
        try:
            while self.step < goal and not self._request:
                losses.append(self.train_step())
            loss = float(torch.stack(losses).mean()) if losses else None
            # A run that pauses or stops says how good the model is that it leaves.
            validation = self.evaluate() if self._request or self._validates() else None
        except (MemoryError, RuntimeError) as error:
            if not is_out_of_memory(error):
                raise
            self.optimizer.zero_grad()
            return self._fail("The run ran out of memory. Use a smaller batch or network.")
        finally:
            self.seconds += time.perf_counter() - started
        if not math.isfinite((loss or 0) + (validation.loss if validation else 0)):
            return self._fail(
                f"Training diverged by step {self.step:,}: the loss is no longer a number. "
                "Lower the learning rate."
            )
        self.status = "finished" if self.step >= self.total_steps else self._request or "running"
        return self._snapshot(loss, validation)

    def _fail(self, message: str) -> Snapshot:
        self.status = "failed"
        return replace(self._position(), message=message)

    def _position(self) -> Snapshot:
        epoch = self.step / self.steps_per_epoch
        return Snapshot(self.status, self.step, self.total_steps, epoch, self.seconds)

    @torch.no_grad()
    def _snapshot(self, loss: float | None, validation: Evaluation | None) -> Snapshot:
        snapshot = replace(self._position(), loss=loss, validation=validation)
        first = next((m for m in self.model.modules() if isinstance(m, GraphConv)), None)
        if first is not None and (found := first.responses()):
            snapshot = replace(snapshot, responses=Responses(found[0].numpy(), _rows(found[1])))
        if first is not None and self.probe is not None:
            snapshot = replace(snapshot, kernels=_rows(first.kernels(self.probe)))
        return snapshot

    def _validates(self) -> bool:
        """At reports 0, 1, 2, 4, …, while things change fast; then about once an epoch."""
        count, early = divmod(self.step, self.report_every)
        period = -(-self.steps_per_epoch // self.report_every)
        due = count % period == 0 or (count < period and count.bit_count() == 1)
        return self.step == self.total_steps or (due and not early)


def _rows(filters: Tensor) -> Floats:
    """From (points, in, out) to a copy with one row for each of the first filters."""
    return np.array(filters.detach().flatten(1).T[:MAX_FILTERS].cpu().numpy())
