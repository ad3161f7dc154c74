"""Scores that know their name and their direction."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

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
        return format(value, ".1%" if self.share else ".3f" if self.unitless else ".4g")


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


ACCURACY = Metric("accuracy", "accuracy", _accuracy, share=True, unitless=True)
F1 = Metric("f1", "micro-F1", _micro_f1, share=True, unitless=True)
R2 = Metric("r2", "R²", _r2, unitless=True)
RMSE = Metric("rmse", "RMSE", _rmse, higher_is_better=False)
MAE = Metric("mae", "MAE", _mae, higher_is_better=False)
