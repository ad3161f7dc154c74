"""The one training loop."""

import math
import time
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gcnn_engine.errors import InputError, check_integer
from gcnn_engine.nn.base import Weighted
from gcnn_engine.nn.dense import Dense, Dropout
from gcnn_engine.nn.network import Network, build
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
        self, task: Task, settings: Settings | None = None, *, report_every: int = 10
    ) -> None:
        self.task, self.settings = task, settings or Settings()
        self.report_every = check_integer("report_every", report_every, 1)
        self.device = choose_device(self.settings.device)
        inputs = task.splits["train"][0]
        self.batch_size = min(self.settings.batch_size, len(inputs))
        self.steps_per_epoch = -(-len(inputs) // self.batch_size)
        self.total_steps = self.steps_per_epoch * self.settings.epochs

        self.model = _new_model(task, self.settings)
        self.model.check_batch(self.batch_size)
        self.model.to(self.device)
        self.optimizer = _new_optimizer(self.model, self.settings)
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
        for layer in self.model.train().layers:
            if isinstance(layer, Dropout):
                layer.generator = self._masks
        for group in self.optimizer.param_groups:
            group["lr"] = self.settings.rate_in(epoch)
        with torch.enable_grad():
            loss = self.task.loss(self.model(inputs.index_select(0, chosen)), targets[chosen])
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        self.step += 1
        return loss.detach()

    @torch.no_grad()
    def evaluate(self, split: Split = "validation") -> Evaluation:
        inputs, targets = self._data[split]
        self.model.eval()
        outputs = torch.cat([self.model(batch) for batch in inputs.split(self.batch_size)])
        return Evaluation(
            float(self.task.loss(outputs, targets)), self.task.score(outputs, targets)
        )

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
        loss = validation = responses = None
        message = ""
        try:
            while self.step < goal and not self._request:
                losses.append(self.train_step())
            loss = float(torch.stack(losses).mean()) if losses else None
            if (losses or not steps) and self._validates():
                validation = self.evaluate()
            if math.isfinite((loss or 0) + (validation.loss if validation else 0)):
                responses = self._responses()
            else:
                loss = validation = None
                message = (
                    f"Training diverged by step {self.step:,}: the loss is no longer a number. "
                    "Lower the learning rate."
                )
        except (MemoryError, RuntimeError) as error:
            if not is_out_of_memory(error):
                raise
            self.optimizer.zero_grad()
            message = "The run ran out of memory. Use a smaller batch or a smaller network."
        self.seconds += time.perf_counter() - started
        finished = self.step == self.total_steps
        self.status = (
            "failed" if message else "finished" if finished else self._request or "running"
        )
        return Snapshot(
            self.status,
            self.step,
            self.total_steps,
            self.step / self.steps_per_epoch,
            self.seconds,
            loss,
            validation,
            responses,
            message,
        )

    def _validates(self) -> bool:
        """At reports 0, 1, 2, 4, …, while things change fast; then about once an epoch."""
        report, early = divmod(self.step, self.report_every)
        period = -(-self.steps_per_epoch // self.report_every)
        due = report % period == 0 or (report < period and report.bit_count() == 1)
        return self.step == self.total_steps or (due and not early)

    @torch.no_grad()
    def _responses(self) -> Responses | None:
        layers = self.model.convolutions
        found = layers[0].responses() if layers else None
        if found is None:
            return None
        frequencies, gains = found
        return Responses(frequencies.numpy(), gains.flatten(1).T[:MAX_FILTERS].cpu().numpy().copy())


def choose_device(name: str) -> torch.device:
    """``"auto"`` is CUDA when there is one."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    found = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if {"cuda": "cuda:0"}.get(name, name) not in found:
        raise InputError(f"There is no device {name!r} here. Use auto or {' or '.join(found)}.")
    return torch.device(name)


def is_out_of_memory(error: BaseException) -> bool:
    # torch's CPU allocator raises a plain RuntimeError.
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or "t allocate" in str(error)


def _new_model(task: Task, settings: Settings) -> Network:
    model = build(
        settings.architecture,
        task.graph,
        task.n_outputs,
        settings.K,
        in_channels=task.splits["train"][0].shape[2],
        family=settings.family,
        kind=settings.kind,
        dropout=settings.dropout,
        per_node=task.per_node,
        seed=settings.seed,
    )
    if settings.init == "paper":
        rng = torch.Generator().manual_seed(settings.seed)
        for layer in model.layers:
            if isinstance(layer, Weighted) and layer.bias is not None:
                torch.nn.init.trunc_normal_(layer.weight, 0, 0.1, -0.2, 0.2, generator=rng)
                torch.nn.init.constant_(layer.bias, 0.1)
    return model


def _new_optimizer(model: Network, settings: Settings) -> torch.optim.Optimizer:
    groups = [
        {"params": parameters, "weight_decay": settings.weight_decay * isinstance(layer, Dense)}
        for layer in model.layers
        if (parameters := list(layer.parameters()))
    ]
    if settings.optimizer == "adam":
        return torch.optim.Adam(groups, settings.learning_rate, fused=True)
    return torch.optim.SGD(groups, settings.learning_rate, settings.momentum, fused=True)
