"""Whether targets are classes, several labels or quantities, and the strata to split them by."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gcnn_engine.base.arrays import Ints
from gcnn_engine.base.errors import InputError, Message, Remedy, check_choice
from gcnn_engine.io.questions import Ambiguous, Question
from gcnn_engine.io.samples.ids import words
from gcnn_engine.io.samples.matching import listed
from gcnn_engine.training.tasks.objective import Objective
from gcnn_engine.training.tasks.parts import quantile_strata

MAX_CLASSES = 1_000
#: Whole numbers with more values than this are taken for a quantity, not for classes.
FEW_VALUES = 20
_CLASS_WORDS = {"class", "classes", "category", "community", "cluster", "type", "group"}


@dataclass(frozen=True, eq=False)
class Targets:
    """The (labelled[, outputs]) ``values`` of the rows at the positions ``labelled``."""

    values: Any
    labelled: Ints
    objective: Objective
    #: Of the labels or quantities, if they have any.
    names: list[str] | None
    notices: list[str]

    @property
    def strata(self) -> Ints:
        if self.objective is Objective.QUANTITIES:
            return quantile_strata(self.objective.as_numbers(self.values)[0][:, 0])
        if self.objective is Objective.CLASSES:
            return np.asarray(pd.factorize(self.values, sort=True)[0])
        # Each row goes by its rarest label, which has the most need of being spread.
        rarity = self.values / np.maximum(self.values.sum(axis=0), 1)
        return np.where(self.values.any(axis=1), rarity.argmax(axis=1) + 1, 0)

    def of(self, rows: Ints) -> Any:
        """The values of these labelled ``rows``."""
        return self.values[np.searchsorted(self.labelled, rows)]


def read_targets(
    table: pd.DataFrame,
    objective: str | None,
    fold_case: bool | None,
    remedies: dict[Objective, tuple[str, str]],
    ordinal: bool | None = None,
    least_classes: int = 0,
) -> Targets:
    """The targets in the columns of ``table``. A row with a blank in any has none.

    ``objective`` is the user's choice, if any, and ``remedies`` has the option and value that
    choose each. ``ordinal`` is other evidence of whether whole numbers are a quantity. So many
    classes as ``least_classes`` are allowed, however few the rows.
    """
    blank = table.isna()
    for name, column in table.items():
        if column.dtype.kind in "OU":
            blank[name] |= column.astype(str).str.strip() == ""
    labelled = np.flatnonzero(~blank.any(axis=1))
    if not len(labelled):
        raise InputError("No row has a target, so there is nothing to learn from.")
    names = None if isinstance(table.columns, pd.RangeIndex) else list(map(str, table.columns))
    known = table.iloc[labelled].infer_objects()
    numeric = all(kind.kind in "biuf" for kind in known.dtypes)
    y = known.to_numpy(np.float64 if numeric and known.dtypes.nunique() > 1 else None)
    if numeric and y.dtype == object:  # pandas's types that allow gaps
        y = np.array(y.tolist())
    y = y[:, 0] if y.shape[1] == 1 else y
    notices: list[str] = []
    flags = numeric and y.ndim == 2 and bool(np.isin(y, (0, 1)).all())
    if objective is not None:
        check_choice("The objective", objective, list(Objective))
        found = Objective(objective)
    elif flags or y.dtype.kind not in "iuf":
        found = Objective.CLASSES
    else:
        found = _suggested(y, names, ordinal, least_classes, remedies, notices)
    if found is Objective.CLASSES and flags and (y.sum(axis=1) != 1).any():
        found = Objective.LABELS
        notices.append(f"Any of the {y.shape[1]:,} labels may hold, so each is predicted apart.")
    if found is Objective.CLASSES:
        y = y.argmax(axis=1) if flags else y
        y = _as_classes(y, fold_case, remedies[Objective.QUANTITIES], least_classes)
    elif found is Objective.LABELS:
        y = found.as_numbers(y)[0]
    elif not numeric:
        y = known.apply(pd.to_numeric, errors="coerce").to_numpy(np.float64)
        if np.isnan(y).any():
            raise InputError(
                f"A quantity must be a number, unlike {listed(known.to_numpy()[np.isnan(y)], 2)}."
            )
    return Targets(y, labelled, found, names, notices)


def _suggested(
    y: Any,
    names: list[str] | None,
    ordinal: bool | None,
    least: int,
    remedies: dict[Objective, tuple[str, str]],
    notices: list[str],
) -> Objective:
    distinct = np.unique(y)
    if y.ndim == 2 or not np.isfinite(distinct).all():
        return Objective.QUANTITIES
    if len(distinct) <= 2 or (distinct % 1).any():
        return Objective.CLASSES if len(distinct) <= 2 else Objective.QUANTITIES
    repeat = len(distinct) <= max(len(y) // 3, least // 2)
    named = names is not None and not _CLASS_WORDS.isdisjoint(words(names[0])[-1:])
    classes = repeat and (
        named or (len(distinct) <= FEW_VALUES if ordinal is None else not ordinal)
    )
    taken, verb = ("classes", "regress") if classes else ("a quantity", "classify")
    found, other = (Objective.CLASSES, Objective.QUANTITIES)[:: 1 if classes else -1]
    cause = f"Took the target's {len(distinct):,} whole numbers for {taken}."
    notices.append(Message(cause, Remedy(f"{verb} them instead", *remedies[other])))
    return found


def _as_classes(y: Any, fold_case: bool | None, regress: tuple[str, str], least: int) -> Any:
    if y.ndim != 1:
        raise InputError(
            "Classification takes one target, or several of 0s and 1s. Others can be regressed."
        )
    if y.dtype.kind == "f" and np.isfinite(y).all() and not (y % 1).any():
        y = y.astype(np.int64)
    codes, classes = pd.factorize(y)
    if len(classes) > min(MAX_CLASSES, max(least, len(y) // 2)):
        raise InputError(
            f"The target has {len(classes):,} different values in {len(y):,} rows, so it is not "
            "a class. Choose another target.",
            Remedy("take it for a quantity", *regress),
        )
    spellings = pd.Series(classes).astype(str)
    folded = spellings.str.normalize("NFKC").str.casefold().str.strip(" .")
    if folded.is_unique or fold_case is False:
        return y
    if fold_case is None:
        alike = spellings[folded == folded[folded.duplicated()].iloc[0]]
        text = f"The labels {listed(alike)} differ only in letter case or the like."
        raise Ambiguous(Question(text, "fold_case", {"One class": True, "Different": False}))
    return spellings.groupby(folded).transform("first").to_numpy()[codes]
