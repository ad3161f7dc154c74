"""Early stopping, and the signs of divergence and of a plateau. None of this sees the test set."""

import math
from copy import deepcopy
from statistics import fmean
from typing import Any

import torch

from gcnn_engine.training.settings import Settings
from gcnn_engine.training.snapshot import Evaluation
from gcnn_engine.training.tasks.metrics import R2
from gcnn_engine.training.tasks.task import Task

#: A training loss this many times its first value will not come back.
_BLOWN_UP = 1_000
#: Steps after which a network that does no better than the baseline gets a warning.
_WARM_UP_STEPS = 150
_SAVED = ("_first_loss", "_recent", "_best_loss", "_best", "_last", "stopped_early", "warning")


class EarlyStopping:
    """Watches the losses of one run."""

    def __init__(self, task: Task, settings: Settings) -> None:
        self._settings, self._metric, self._baseline = settings, task.metric, task.baselines()[0]
        self._held_out, self._weighted = (
            len(task.targets("validation")),
            task.class_weights is not None,
        )
        self._first_loss: float | None = None
        self._recent: list[float] = []
        self._best_loss: float | None = None
        self._best: dict[str, Any] = {}
        self._last: dict[str, Any] = {}
        #: Set while the network does no better than the baseline.
        self.warning = ""
        self.stopped_early = False

    @property
    def needs_epochs(self) -> bool:
        return bool(self._settings.patience) or self._settings.keep == "best"

    def end_epoch(self, epoch: int, loss: float, penalty: float, model: torch.nn.Module) -> None:
        """Take an epoch's validation loss. As in GCN's code, the run ends once that, with the
        weight penalty, is above its mean over the ``patience`` epochs before."""
        if self._settings.keep == "best" and (self._best_loss is None or loss < self._best_loss):
            self._best_loss, self._best = loss, deepcopy(model.state_dict())
        if patience := self._settings.patience:
            self.stopped_early = epoch > patience + 1 and loss + penalty > fmean(self._recent)
            self._recent = [*self._recent, loss + penalty][-patience:]

    def divergence(self, losses: list[float], validation: Evaluation | None) -> str:
        """Why these training losses show that the run has diverged; empty if they do not."""
        if not math.isfinite(sum(losses) + (validation.loss if validation else 0)):
            return "the loss is no longer a number"
        if losses:
            self._first_loss = self._first_loss or max(losses[0], self._baseline.loss)
            if min(losses) > _BLOWN_UP * self._first_loss:
                return f"the loss grew from {self._first_loss:.3g} to {losses[-1]:.3g}"
        return ""

    def plateau_warning(self, step: int, ended: bool, loss: float, validation: Evaluation) -> str:
        """A warning if the network does no better on held-out data than the baseline."""
        metric, (name, base_loss, base) = self._metric, self._baseline
        margin = 0.05 if metric.unitless else 0.05 * abs(base)
        if metric == R2:  # a lead counts from 0, which the held-out rows' own mean scores
            margin -= min(base, 0)
        if metric.share:
            margin = 2 * math.sqrt(base * (1 - base) / self._held_out)
        lead = validation.score - base if metric.higher_is_better else base - validation.score
        better = lead > margin or validation.loss < 0.9 * base_loss
        against = f"{name} ({metric.label} {metric.format(base)})"
        if self._weighted:  # such a network gives up accuracy on purpose, so only its loss tells
            better, against = validation.loss < 0.97 * base_loss, "a constant guess"
        if better or (step < _WARM_UP_STEPS and not ended):
            return ""
        if loss < 0.7 * base_loss:
            cause = (
                "It does fit the training data, so it is memorising: use more samples or a smaller "
                "network, and check that the target depends on the inputs."
            )
        elif step < _WARM_UP_STEPS:
            cause = f"It has taken only {step:,} steps: train for more epochs."
        else:
            cause = "Nor does it fit the training data: try another learning rate or network."
        return f"Not learning: on held-out data it is no better than {against}. {cause}"

    def restore_best(self, model: torch.nn.Module) -> bool:
        """At the end, give the model its best weights if those are kept. Says if they are."""
        if self._best:
            self._last = self._last or deepcopy(model.state_dict())
            model.load_state_dict(self._best)
        return bool(self._best)

    def restore_last(self, model: torch.nn.Module) -> None:
        """Undo `restore_best`, so that a run given more epochs goes on as an unbroken one would."""
        if self._last:
            model.load_state_dict(self._last)
            self._last = {}

    def state_dict(self) -> dict[str, Any]:
        return {name.lstrip("_"): getattr(self, name) for name in _SAVED}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name in _SAVED:
            setattr(self, name, state[name.lstrip("_")])
