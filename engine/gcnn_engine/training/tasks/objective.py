"""What kind of answer is wanted, and all that follows from that alone."""

from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.training.tasks.metrics import (
    ACCURACY,
    AUC,
    BALANCED_ACCURACY,
    F1,
    MAE,
    R2,
    RMSE,
    Metric,
    of_target,
)

if TYPE_CHECKING:
    from torch import Tensor

#: With more targets than this, only their joint errors are reported.
_FEW_TARGETS = 10


class Objective(StrEnum):
    """Outputs are (rows, outputs). Targets are (rows,) class numbers, or else like the outputs."""

    #: One of several classes.
    CLASSES = "classes"
    #: Any of several labels, each 0 or 1.
    LABELS = "labels"
    QUANTITIES = "quantities"

    @property
    def loss_name(self) -> str:
        return "mean squared error" if self is Objective.QUANTITIES else "cross-entropy"

    def metrics(self, n_outputs: int) -> tuple[Metric, ...]:
        if self is Objective.QUANTITIES:
            return (R2, RMSE) if n_outputs == 1 else (R2,)
        return (ACCURACY if self is Objective.CLASSES else F1,)

    def final_metrics(self, outputs: Sequence[object]) -> tuple[Metric, ...]:
        """What is reported of a finished run with these ``outputs``, beside its `metrics`."""
        if self is Objective.QUANTITIES:
            named = outputs if 1 < len(outputs) <= _FEW_TARGETS else ()
            return RMSE, MAE, *(of_target(RMSE, *each) for each in enumerate(named))
        if self is Objective.CLASSES:
            return (BALANCED_ACCURACY, AUC) if len(outputs) == 2 else (BALANCED_ACCURACY,)
        return ()

    def loss(self, outputs: "Tensor", targets: "Tensor", weights: Floats | None = None) -> "Tensor":
        """The mean over the rows. ``weights`` are as `balancing` gives them."""
        from torch.nn.functional import binary_cross_entropy_with_logits

        if self is Objective.QUANTITIES:
            return (outputs - targets).square().mean()
        weight = None if weights is None else outputs.new_tensor(weights)
        if self is Objective.CLASSES:
            logs = outputs.log_softmax(1)
            return -(logs if weight is None else logs * weight).gather(1, targets[:, None]).mean()
        weight = None if weight is None else weight[1].where(targets > 0, weight[0])
        return binary_cross_entropy_with_logits(outputs, targets.to(outputs.dtype), weight)

    def balancing(self, targets: Any, n_outputs: int) -> Floats:
        """Weights that give each class of ``targets`` the same total, and the rows a mean of 1.

        They are (outputs,) for classes, and (2, outputs) for the 0s and the 1s of labels.

        >>> Objective.CLASSES.balancing(np.array([0, 0, 0, 0, 1]), 2)
        array([0.625, 2.5  ])
        """
        if self is Objective.CLASSES:
            counts = np.bincount(targets.ravel(), minlength=n_outputs)
        else:
            rows = targets.reshape(-1, n_outputs)
            counts = np.stack([(rows == value).sum(axis=0) for value in (0, 1)])
        even = counts.sum(axis=0) / np.count_nonzero(counts, axis=0)
        return np.where(counts, even / np.maximum(counts, 1), 1)

    def constant(self, targets: Any, n_outputs: int) -> tuple[str, Floats]:
        """The (outputs,) answer that suits ``targets`` best, and its name."""
        if self is Objective.CLASSES:
            counts = np.bincount(targets.ravel(), minlength=n_outputs) + 0.5
            return "guessing the commonest class", np.log(counts / counts.sum())
        mean = targets.reshape(-1, n_outputs).mean(axis=0, dtype=np.float64)
        if self is Objective.LABELS:
            return "guessing the usual labels", np.log((mean + 1e-6) / (1 - mean + 1e-6))
        return "guessing the mean", mean

    def as_numbers(self, targets: Any) -> tuple[Any, Any]:
        """The user's (rows,) or (rows, outputs) ``targets`` as numbers, and the outputs' names."""
        if self is Objective.CLASSES:
            if targets.ndim != 1:
                raise InputError("There must be one label for each signal.")
            if missing := int(pd.isna(targets).sum()):
                raise InputError(f"Found {counted(missing, 'missing label')}. Drop those signals.")
            codes, classes = pd.factorize(targets, sort=True)
            if len(classes) < 2:
                raise InputError("All the labels are the same, so there is nothing to learn.")
            return np.asarray(codes, dtype=np.int64), classes
        if targets.dtype.kind not in "biuf" or targets.ndim not in (1, 2):
            raise InputError("The targets must be numbers: one or a row a sample.")
        values = np.asarray(targets, dtype=np.float64).reshape(len(targets), -1)
        if bad := int((~np.isfinite(values).all(axis=1)).sum()):
            raise InputError(f"Found {counted(bad, 'missing or infinite target')}. Drop them.")
        if self is Objective.LABELS and not np.isin(values, (0, 1)).all():
            raise InputError("Each of several labels must be 0 or 1.")
        names = [f"target {i + 1}" for i in range(values.shape[1])]
        return values, np.asarray(names if len(names) > 1 else ["target"])
