"""How to read a model's outputs, and how they compare with the truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.base.foreign import detached

#: Ranges that a regression's values are sorted into.
BINS = 8
MAX_CLASSES = 2_000


@dataclass(frozen=True, eq=False)
class ConfusionMatrix:
    """A confusion matrix. An *item* is a sample or, if the model answers for each node, a node of
    a sample: item = sample × nodes + node. For regression, the classes are ranges of values."""

    labels: tuple[str, ...]
    #: Each item's true class, or −1 if it is not counted.
    truth: Ints
    given: Ints
    #: The accuracy or, for regression, the root mean squared error.
    score: float

    @property
    def counts(self) -> Ints:
        """A row for each true class, and a column for each answer."""
        size, known = len(self.labels), self.truth >= 0
        cells = self.truth[known] * size + self.given[known]
        return np.bincount(cells, minlength=size * size).reshape(size, size)

    def members(self, row: int, column: int) -> Ints:
        return np.flatnonzero((self.truth == row) & (self.given == column))

    def worst_cell(self) -> tuple[int, int]:
        """The commonest mistake or, if there is none, the fullest cell."""
        counts = self.counts
        wrong = counts - np.diag(counts.diagonal())
        row, column = divmod(int((wrong if wrong.any() else counts).argmax()), len(counts))
        return row, column


class Head:
    """What the model's ``width`` outputs for each of ``items`` items mean.

    Whole numbers or text as ``targets`` mean classification, and fractions regression. One output
    for two classes is the logit of the second, or its probability if it is ``squashed``.
    """

    def __init__(
        self,
        items: int,
        width: int,
        targets: Any,
        classes: Sequence[Any] | None,
        units: tuple[Any, Any] | None,
        squashed: bool,
    ) -> None:
        self.width, self._squashed = width, squashed
        self.offset, self.scale = (
            np.broadcast_to(np.ravel(detached(v)), width) for v in units or (0, 1)
        )
        self.targets: Floats | Ints | None = None
        names = None if classes is None else list(classes)
        self.classifies = names is not None and units is None
        if targets is not None:
            values = np.asarray(targets)
            if values.size not in (items, items * width):
                raise InputError(
                    f"There are {counted(values.size, 'target')}, but the model gives "
                    f"{counted(items, 'answer')} for these inputs."
                )
            self.classifies = values.size == items and units is None and _are_labels(values, width)
            if self.classifies:
                self.targets, names = _codes(values.ravel(), names, max(width, 2))
            else:
                self.targets = values.astype(float).reshape(items, width)
        count = max(width, 2) if self.classifies else width
        if names is not None and len(names) != count:
            raise InputError(f"There are {len(names):,} classes for {counted(width, 'output')}.")
        unnamed = range(count) if self.classifies else (f"output {i}" for i in range(count))
        self.labels = tuple(map(str, unnamed if names is None else names))

    def read(self, outputs: Floats) -> Floats:
        """(items, width) outputs as each class's probability, or as values in the user's units."""
        if not self.classifies:
            return np.asarray(outputs * self.scale + self.offset)
        if self.width == 1:
            second = outputs if self._squashed else special.expit(outputs)
            return np.hstack([1 - second, second])
        if (outputs >= 0).all() and np.allclose(outputs.sum(axis=1), 1, atol=1e-5):
            return outputs
        return np.asarray(special.softmax(outputs, axis=1))  # right for log-probabilities too

    def direction(self, output: int) -> tuple[int, float]:
        """The column of the model's output, and its factor, that speaks for this label."""
        if self.classifies and self.width == 1:
            return 0, 1.0 if output else -1.0
        return output, float(self.scale[output])

    def compare(self, outputs: Floats, output: int = 0) -> ConfusionMatrix:
        """``output`` says which of a regression's outputs to judge."""
        if self.targets is None:
            raise InputError("Pass targets= to compare the model's answers with the truth.")
        if not np.isfinite(outputs).all():
            raise InputError("The model's answers hold NaN or infinite values.")
        if self.classifies:
            if len(self.labels) > MAX_CLASSES:
                raise InputError(f"A confusion matrix shows up to {MAX_CLASSES:,} classes.")
            truth, given = self.targets.astype(np.int64), self.read(outputs).argmax(axis=1)
            right = (truth == given).sum() / max((truth >= 0).sum(), 1)
            return ConfusionMatrix(self.labels, truth, given, float(right))
        wanted, values = self.targets[:, output], self.read(outputs)[:, output]
        known = np.isfinite(wanted)
        edges = np.histogram_bin_edges(wanted[known], BINS)
        digits = max(0, 1 - int(np.floor(np.log10(edges[1] - edges[0]))))
        marks = [f"{edge:,.{digits}f}" for edge in edges[1:-1]]
        labels = (f"< {marks[0]}", *map("{} to {}".format, marks, marks[1:]), f"≥ {marks[-1]}")
        truth, given = (np.digitize(each, edges[1:-1]) for each in (wanted, values))
        error = np.sqrt(np.square(values - wanted)[known].sum() / max(known.sum(), 1))
        return ConfusionMatrix(labels, np.where(known, truth, -1), given, float(error))


def _are_labels(values: Any, width: int) -> bool:
    if width > 1 or values.dtype.kind not in "iuf":
        return True
    return bool(np.isin(values, (-1, 0, 1) if values.dtype.kind != "f" else (0, 1)).all())


def _codes(values: Any, names: list[Any] | None, count: int) -> tuple[Ints, list[Any] | None]:
    """Each label's column, with −1 for a missing one, and the columns' names."""
    if values.dtype.kind in "biuf":
        numbers = np.nan_to_num(values.astype(float), nan=-1)
        if (numbers % 1).any() or numbers.max() >= count:
            raise InputError(
                f"The model scores {count:,} classes, so targets must be whole numbers from 0 to "
                f"{count - 1:,}, or negative where there is no label."
            )
        return np.maximum(numbers, -1).astype(np.int64), names
    missing = pd.isna(values)
    names = sorted(set(values[~missing])) if names is None else names
    codes = pd.Index(names).get_indexer(values)
    if len(strangers := values[(codes < 0) & ~missing]):
        raise InputError(f"The target {str(strangers[0])!r} is not one of the classes.")
    return codes, names
