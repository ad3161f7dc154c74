"""Scores that know their name and their direction."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from gcnn_engine.base.arrays import Floats

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Metric:
    """A score, reported under its ``key`` (``test_r2``) and shown under its ``label`` (R²)."""

    key: str
    label: str
    #: From (rows, outputs) and the rows' targets to a number. A saved run keeps all but this.
    compute: Callable[["Tensor", "Tensor"], Any] | None = field(default=None, compare=False)
    higher_is_better: bool = True
    #: Whether it runs from 0 to 1, and is shown as a percentage.
    share: bool = False
    #: Whether it has no unit. Otherwise quantities reach ``compute`` in the user's units.
    unitless: bool = False

    @property
    def heading(self) -> str:
        """The label for an axis or a column, with its unit and, if unusual, its direction."""
        label = f"{self.label}, %" if self.share else self.label
        return label if self.higher_is_better else f"{label} (lower is better)"

    def format(self, value: float) -> str:
        """A ``value`` of this metric as text."""
        return format(value, ".1%" if self.share else ".3f" if self.unitless else ".4g")

    def span(self, low: float, high: float) -> str:
        """The interval from ``low`` to ``high``, to stand after a score that has its unit."""
        return f"{self.format(low)} to {self.format(high)}".replace("%", "")

    def lead[T: (float, Floats)](self, ours: T, theirs: T) -> T:
        """How much better the score ``ours`` is than ``theirs``."""
        return ours - theirs if self.higher_is_better else theirs - ours


def _accuracy(outputs: "Tensor", targets: "Tensor") -> float:
    return int((outputs.argmax(1) == targets).sum()) / len(targets)


def _micro_f1(outputs: "Tensor", targets: "Tensor") -> float:
    return 2 * int(targets[outputs > 0].sum()) / max(1, int((outputs > 0).sum() + targets.sum()))


def _r2(outputs: "Tensor", targets: "Tensor") -> float:
    variance = targets.var(0, correction=0)
    # Held-out targets that happen to be equal are measured against the training variance.
    unexplained = (outputs - targets).square().mean(0) / variance.where(variance > 1e-12, 1)
    return 1 - float(unexplained.mean())


def _rmse(outputs: "Tensor", targets: "Tensor") -> "Tensor":
    return (outputs - targets).square().mean().sqrt()


def _mae(outputs: "Tensor", targets: "Tensor") -> "Tensor":
    return (outputs - targets).abs().mean()


def _balanced_accuracy(outputs: "Tensor", targets: "Tensor") -> float:
    from sklearn.metrics import recall_score

    # `balanced_accuracy_score` is the same, but warns of an answer that no held-out row has.
    truth, answers = targets.cpu().numpy(), outputs.argmax(1).cpu().numpy()
    return float(recall_score(truth, answers, labels=targets.unique().tolist(), average="macro"))


def _auc(outputs: "Tensor", targets: "Tensor") -> float:
    from sklearn.metrics import roc_auc_score

    if targets.min() == targets.max():
        return math.nan
    # The log odds rank the rows as the probabilities do, and never round to 0 or 1.
    odds = (outputs[:, 1] - outputs[:, 0]).detach()
    return float(roc_auc_score(targets.cpu().numpy(), odds.cpu().numpy()))


def _of_column(metric: Metric, column: int, outputs: "Tensor", targets: "Tensor") -> Any:
    assert metric.compute
    return metric.compute(outputs[:, [column]], targets[:, [column]])


def of_target(metric: Metric, column: int, name: object) -> Metric:
    """The ``metric`` of the one target in this ``column``, which is called ``name``."""
    key, label = f"{metric.key}_{name}", f"{metric.label} of {name}"
    return replace(metric, key=key, label=label, compute=partial(_of_column, metric, column))


ACCURACY = Metric("accuracy", "accuracy", _accuracy, share=True, unitless=True)
BALANCED_ACCURACY = Metric(
    "balanced_accuracy", "balanced accuracy", _balanced_accuracy, share=True, unitless=True
)
AUC = Metric("auc", "AUC", _auc, share=True, unitless=True)
F1 = Metric("f1", "micro-F1", _micro_f1, share=True, unitless=True)
R2 = Metric("r2", "R²", _r2, unitless=True)
RMSE = Metric("rmse", "RMSE", _rmse, higher_is_better=False)
MAE = Metric("mae", "MAE", _mae, higher_is_better=False)
