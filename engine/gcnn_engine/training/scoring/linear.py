"""The linear baseline: logistic or ridge regression on the same inputs, with no graph."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy import sparse

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.progress import Phase, report
from gcnn_engine.training.tasks.schema import Level, Objective, Split
from gcnn_engine.training.tasks.task import Task

#: The weights of ½‖w‖² beside the summed loss, strongest first, for rows of unit length.
PENALTIES = (100, 10, 1, 0.1, 0.01, 0.001, 0.0001)
#: The most numbers, and the most rows, that are held at once.
_MAX_VALUES, _MAX_ROWS = 2**24, 100_000
#: The most weights. The solver keeps about 25 float64 numbers for each.
_MAX_WEIGHTS = 2**20
#: Inputs with a smaller share of non-zeros are multiplied as a sparse matrix.
_SPARSE = 0.1
#: The products that one penalty may cost, and the fewest and most iterations whatever they cost.
_WORK, _ITERATIONS = 10**9, (20, 200)


class Inputs:
    """A ``split`` of a ``task`` with a row for each answer: a whole sample, or a node's channels.

    Only the rows that are asked for are copied, so windows over a series stay views.
    """

    def __init__(self, task: Task, split: Split) -> None:
        self._task, self._split, self._inputs = task, split, task.splits[split][0]
        _, nodes, channels = self._inputs.shape
        self.width: int = channels if task.per_node else nodes * channels
        each = nodes if task.level is Level.SAMPLE_NODE else 1
        self.count: int = each * len(targets := task.targets(split))
        wide = () if task.objective is Objective.CLASSES else (task.n_outputs,)
        self._targets, self._each, self._wide = targets, each, wide

    def take(self, rows: Ints) -> Any:
        """(rows, width) inputs, which are sparse if the task's are."""
        if self._task.level is Level.NODE:
            return self._inputs[0][self._task.rows.parts[self._split][rows]]
        if self._task.level is Level.SAMPLE_NODE:
            return self._inputs[divmod(rows, self._each)]
        return self._inputs[rows].reshape(len(rows), -1)

    def targets(self, rows: Ints) -> Any:
        """(rows,) classes, or else (rows, outputs) values."""
        at = divmod(rows, self._each) if self._task.level is Level.SAMPLE_NODE else rows
        return self._targets[at].reshape(len(rows), *self._wide)

    def pieces(self, rows: Ints) -> Iterator[Any]:
        """`take`, a few megabytes at a time."""
        dense = not sparse.issparse(self.take(rows[:1]))
        size = max(1, 2**21 // self.width) if dense else 10_000
        for start in range(0, len(rows), size):
            report(Phase.EVALUATING)
            yield self.take(rows[start : start + size])

    def sample(self, most: int) -> Ints:
        """All the rows, or at ``most`` so many, drawn at random."""
        if self.count <= most:
            return np.arange(self.count)
        return np.sort(np.random.default_rng(0).choice(self.count, most, replace=False))


@dataclass(frozen=True, eq=False)
class LinearModel:
    """Outputs like a network's: the inputs' ``columns``, less ``offset``, times ``weights``."""

    columns: Ints
    offset: Floats | None
    #: (columns, outputs), and (outputs,).
    weights: Floats
    bias: Floats
    #: How it was fitted, as a sentence.
    detail: str = ""

    def outputs(self, inputs: Inputs, rows: Ints | None = None) -> Floats:
        """(rows, outputs) for these ``rows`` of the ``inputs``, or for all."""
        found = []
        for piece in inputs.pieces(np.arange(inputs.count) if rows is None else rows):
            x = piece[:, self.columns] if len(self.columns) < inputs.width else piece
            found.append((x if self.offset is None else x - self.offset) @ self.weights + self.bias)
        return np.concatenate(found, dtype=np.float32)


def fit_linear(task: Task) -> LinearModel:
    """Fit on the ``task``'s training rows, under its class weights. The penalty falls through
    `PENALTIES` for as long as the validation loss does. Large data is fitted on a random part."""
    train, held = Inputs(task, "train"), Inputs(task, "validation")
    x, rows = _training_matrix(train, task.n_outputs)
    x, columns, offset, scale = _standardised(x, _MAX_WEIGHTS // task.n_outputs)
    checked = held.sample(max(len(rows), 1_000))
    truth = torch.tensor(held.targets(checked))
    kind = "Ridge" if task.objective is Objective.QUANTITIES else "Logistic"
    part = f"{len(rows):,} of the " if len(rows) < train.count else "the "
    fitted = f"{kind} regression on {part}{train.count:,} training rows"
    best, lowest = None, np.inf
    for penalty, (weights, bias) in zip(
        PENALTIES, _path(task, x, train.targets(rows)), strict=True
    ):
        detail = f"{fitted}, with the penalty {penalty:g}, chosen on validation."
        weights = (weights / scale[:, None]).astype(np.float32)
        model = LinearModel(columns, offset, weights, bias, detail)
        outputs = torch.from_numpy(model.outputs(held, checked))
        loss = float(task.objective.loss(outputs, truth, task.class_weights))
        if best and not loss < lowest:
            break
        best, lowest = model, loss
    assert best
    return best


def _training_matrix(train: Inputs, n_outputs: int) -> tuple[Any, Ints]:
    """As many rows as the limits allow, and which they are."""
    seen = train.sample(100)
    filled = sum(int((piece != 0).sum()) for piece in train.pieces(seen)) / len(seen)
    thin = filled < _SPARSE * train.width or sparse.issparse(train.take(seen[:1]))
    # A sparse entry has an index too, and the solver keeps a few numbers for each output.
    most = int(_MAX_VALUES / ((3 * filled if thin else train.width) + 8 * n_outputs))
    rows = train.sample(int(np.clip(most, 200, _MAX_ROWS)))
    if thin:
        return sparse.vstack([*map(sparse.csr_array, train.pieces(rows))], format="csr"), rows
    return train.take(rows), rows


def _standardised(x: Any, most: int) -> tuple[Any, Ints, Floats | None, Floats]:
    """``x`` with at ``most`` so many columns, of equal range if it is dense, and rows of about
    unit length, so that a penalty means the same on any data. Also those columns, their offset and
    their scale."""
    offset = None
    if sparse.issparse(x):  # centring would fill it, and equal ranges would blow up rare words
        scale = np.ones(x.shape[1])
        squares = x.astype(np.float64).power(2).sum(axis=0)
    else:
        x -= (offset := x.mean(axis=0, dtype=np.float64).astype(np.float32))
        scale, squares = np.ptp(x, axis=0), np.einsum("ij,ij->j", x, x, dtype=np.float64)
    squares = np.where(scale > 0, squares, 0) / np.where(scale > 0, scale, 1).astype(float) ** 2
    count = max(1, min(most, np.count_nonzero(squares)))
    columns = np.sort(np.argsort(-squares, kind="stable")[:count])
    scale = scale[columns] * np.sqrt(squares[columns].sum() / x.shape[0])
    scale[scale == 0] = 1
    x = x[:, columns] if count < x.shape[1] else x
    if offset is None:
        return x @ sparse.diags_array(1 / scale), columns, None, scale
    x /= scale.astype(np.float32)
    return x, columns, offset[columns], scale


def _path(task: Task, x: Any, y: Any) -> Iterator[tuple[Floats, Floats]]:
    """For each penalty in turn, the (columns, outputs) weights and the (outputs,) bias."""
    from sklearn.linear_model import Ridge

    if task.objective is Objective.QUANTITIES:
        x = x.astype(np.float64)
        for penalty in PENALTIES:
            fitted = Ridge(penalty).fit(x, y)
            yield fitted.coef_.reshape(task.n_outputs, -1).T, np.ravel(fitted.intercept_)
    elif task.objective is Objective.CLASSES:
        yield from _logistic_path(x, y, task.n_outputs, task.class_weights is not None)
    else:
        paths = [_logistic_path(x, c.astype(int), 2, task.class_weights is not None) for c in y.T]
        for labels in zip(*paths, strict=True):
            weights, biases = zip(*labels, strict=True)
            yield np.diff(weights)[..., 0].T, np.diff(biases)[:, 0]


def _logistic_path(
    x: Any, y: Ints, n_classes: int, balanced: bool
) -> Iterator[tuple[Floats, Floats]]:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    iterations = int(np.clip(_WORK / max(1, x.size * n_classes), *_ITERATIONS))
    model = LogisticRegression(
        class_weight="balanced" if balanced else None, max_iter=iterations, warm_start=True
    )
    taught = np.unique(y)
    for penalty in PENALTIES:
        report(Phase.EVALUATING)
        # A class with no training row is never the answer, but its loss stays finite.
        weights, bias = np.zeros((x.shape[1], n_classes)), np.full(n_classes, -20.0)
        bias[taught] = 0
        if len(taught) > 1:
            with warnings.catch_warnings():  # stopping early only adds to the penalty
                warnings.simplefilter("ignore", ConvergenceWarning)
                # The same as a penalty, whose keyword differs between scikit-learn's releases.
                model.fit(x, y, sample_weight=np.full(len(y), 1 / penalty))
            learnt = taught[-len(model.coef_) :]  # of two classes, the first has no weights
            weights[:, learnt], bias[learnt] = model.coef_.T, model.intercept_
        yield weights, bias
