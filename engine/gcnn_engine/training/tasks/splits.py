"""Dividing rows into training, validation and test, so that no row gives another away."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import InputError, Message, Remedy, check_integer, counted
from gcnn_engine.io.options import NONE
from gcnn_engine.io.samples.roles import Roles
from gcnn_engine.io.samples.subjects import group_codes
from gcnn_engine.io.samples.times import as_numbers
from gcnn_engine.training.tasks.options import SplitOptions
from gcnn_engine.training.tasks.parts import drawn, drawn_folds, in_order, ordered_folds
from gcnn_engine.training.tasks.rows import Rows, SplitMethod
from gcnn_engine.training.tasks.schema import Split

SPLITS: tuple[Split, ...] = ("train", "validation", "test")
SHARES = (0.7, 0.15, 0.15)
#: Guesses get four subjects all right one time in sixteen. So by default the test has this many,
#: as far as that takes no more than this share.
_TESTED = 10
_MOST_TESTED = 1 / 3
#: With fewer different times, the rows of one time may be parted.
_MANY_TIMES = 10

type Parts = list[Ints]


@dataclass(eq=False)
class Splitter:
    """Splits the ``labelled`` rows, which have the ``strata`` and ``copies``, as ``options`` say.

    A split that the data brings is used, unless the options ask for another. Otherwise subjects
    stay together, and a series stays in order. Equal rows stay together, except in a ``legacy``
    split, or one that is asked to be random: those take every row to be independent.
    """

    roles: Roles
    labelled: Ints
    #: For each labelled row, its class or the quantile of its target.
    strata: Ints
    #: Whether the strata are classes, each of which should be trained on and tested.
    classes: bool
    options: SplitOptions
    seed: int
    #: For each labelled row, a number that equal rows share.
    copies: Ints | None = None
    legacy: bool = False

    def __post_init__(self) -> None:
        check_integer("The seed of the split", self.seed, 0)
        self.notices: list[str] = []
        self.shares = SHARES if self.options.shares is None else tuple(self.options.shares)
        roles, asked = self.roles, self.options.split
        if self.legacy or asked == "random":
            self.copies = None
        keeps = roles.groups_asked or not asked
        if roles.series and not (roles.groups_matter or roles.groups_asked):
            keeps = False  # a column such as the weather repeats too, but the times matter more
        self.groups = roles.groups if keeps else None
        if self._subjects is not None and self.options.shares is None and not self.options.folds:
            test = min(max(_TESTED / len(np.unique(self._subjects)), SHARES[2]), _MOST_TESTED)
            self.shares = 1 - SHARES[1] - test, SHARES[1], test

    def folds(self) -> list[Rows]:
        """The split of each fold, or the one split."""
        roles, asked = self.roles, self.options.split
        if given := self._given():
            several = len(roles.splits) > 1 and len(given) == 1
            which = f"the first of its {len(roles.splits)} splits" if several else "its own split"
            return self._rows(given, SplitMethod.GIVEN, f"The data brings {which}, which is used.")
        self._warn_of_leaks()
        name = None if self.groups is None else str(self.groups.name)
        if asked == "time" or (roles.series and not asked and self._subjects_follow_on()):
            parts = self._by_time()
            if asked or name is None or all(map(self._has_all_classes, parts)):
                by = "the order of the rows" if roles.times is None else repr(roles.times.name)
                text = f"Split by time, as {by} gives it: the latest rows are the test."
                if roles.times is None and not asked:
                    cause = "Each row resembles the one before, as in a time series."
                    self.notices.append(Message(cause, Remedy("draw rows", "split", "random")))
                whole = f" No {name!r} is parted." if name else ""
                return self._rows(parts, SplitMethod.TIME, text + whole)
        units, folds = self._units, self.options.folds
        self._check_count(units)
        parts = (
            drawn_folds(self.strata, self.shares, self.seed, units, folds)
            if folds
            else [drawn(self.strata, self.shares, self.seed, units)]
        )
        if name is None or self._subjects is None:
            equal = "" if units is None else " Equal rows stay together."
            return self._rows(parts, SplitMethod.RANDOM, f"Split at random.{equal}")
        count = len(np.unique(self._subjects))
        text = f"Split by {name!r}: the rows of each of its {count:,} values stay together."
        if not roles.groups_asked:
            text = Message(text, Remedy("part them", "group", NONE))
        return self._rows(parts, SplitMethod.GROUP, text)

    @cached_property
    def _subjects(self) -> Ints | None:
        return None if self.groups is None else group_codes(self.groups)[self.labelled]

    @cached_property
    def _units(self) -> Ints | None:
        return _joined(self._subjects, self.copies)

    @cached_property
    def _clock(self) -> Floats:
        """Each labelled row's place in time. Rows of one time keep the direction of the table."""
        if self.roles.times is None:
            return self.labelled.astype(np.float64)
        times = as_numbers(self.roles.times)[self.labelled]
        if len(np.unique(times)) >= _MANY_TIMES:
            return times
        rows = np.arange(len(times))
        return np.lexsort((rows if times[0] <= times[-1] else -rows, times)).argsort() * 1.0

    def _given(self) -> list[Parts]:
        """The data's own splits, or none if the options set them aside."""
        options, splits = self.options, [each[self.labelled] for each in self.roles.splits]
        if not splits:
            return []
        against = {
            "split": options.split,
            "folds": len(splits) < (options.folds or 0),
            "shares": options.shares is not None and "validation" in splits[0] and not self.legacy,
            "group": self.roles.groups_asked and _straddling(self._subjects, splits[0]),
        }
        reasons = [name for name, holds in against.items() if holds]
        if self.roles.split_asked and options.folds:
            raise InputError("Give a split for each row, or a number of folds, but not both.")
        if reasons and not self.roles.split_asked:
            self.notices.append(f"Set aside the data's own split, for the {reasons[0]} asked for.")
            return []
        if not self.legacy:
            for codes, what in (self._subjects, "subjects"), (self.copies, "sets of equal rows"):
                if count := _straddling(codes, splits[0]):
                    self.notices.append(
                        f"The data's own split parts {count:,} {what}, so the score may flatter."
                    )
        if unused := int((splits[0] == "").sum()):
            self.notices.append(f"The data's split leaves {counted(unused, 'row')} unused.")
        return [self._completed(each) for each in splits[: options.folds or 1]]

    def _completed(self, names: np.ndarray) -> Parts:
        """If no row is said to validate, some training rows do."""
        train, validation, test = (np.flatnonzero(names == split) for split in SPLITS)
        if not len(train):
            raise InputError("The data's split has no training row with a target.")
        if not len(validation):
            units = None if self._units is None else self._units[train]
            if self.roles.series and self.groups is None:
                halves = in_order(self._clock[train], self.shares[:2], units)
            else:
                halves = drawn(self.strata[train], self.shares[:2], self.seed, units)
            train, validation = (train[half] for half in halves)
        return [train, validation, test]

    def _subjects_follow_on(self) -> bool:
        """Whether each subject ends before the next begins, so that time need not part any."""
        if self._subjects is None:
            return True
        spans = pd.Series(self._clock).groupby(self._subjects).agg(["min", "max"])
        starts, ends = spans.sort_values("min").to_numpy().T
        return bool((starts[1:] > ends[:-1]).all())

    def _by_time(self) -> list[Parts]:
        clock, folds = self._clock, self.options.folds
        blocks = np.count_nonzero(np.diff(self.strata)) < 2 * (self.strata.max() + 1)
        if self.roles.times is None and self.classes and self.groups is None and blocks:
            # The table is sorted by class, so each class is a series of its own.
            clock = pd.Series(clock).groupby(self.strata).rank(pct=True).to_numpy()
        units = self._units
        if self.groups is None:
            units = _joined(pd.factorize(clock)[0], self.copies)
        self._check_count(units)
        if folds:
            return ordered_folds(clock, self.shares, units, folds)
        return [in_order(clock, self.shares, units)]

    def _has_all_classes(self, parts: Parts) -> bool:
        found = [len(np.unique(self.strata[part])) for part in parts]
        return not self.classes or (found[0] == len(np.unique(self.strata)) and min(found) > 1)

    def _check_count(self, units: Ints | None) -> None:
        count = len(self.strata if units is None else np.unique(units))
        folds = self.options.folds
        if count < max(3, folds or 0) and (folds or self.groups is not None):
            what = "rows" if self.groups is None else f"values of {self.groups.name!r}"
            goal = f"{folds} folds" if folds else "training, validation and test"
            raise InputError(f"There are only {count:,} {what}, which is too few for {goal}.")

    def _warn_of_leaks(self) -> None:
        roles, asked = self.roles, self.options.split
        if self.legacy or not asked:
            return
        if roles.groups is not None and self.groups is None and roles.groups_matter:
            name = str(roles.groups.name)
            cause = f"This split parts the rows of one {name!r}, so the score may flatter."
            self.notices.append(Message(cause, Remedy("keep them together", "group", name)))
        elif roles.series and asked == "random" and self.groups is None:
            self.notices.append("The rows are a time series, so a random split flatters the score.")

    def _rows(self, folds: list[Parts], method: SplitMethod, description: str) -> list[Rows]:
        roles, count = self.roles, len(self.roles.ids)
        units = None
        if self._units is not None:
            units = np.arange(count) + len(self._units)
            units[self.labelled] = self._units
        self.notices.insert(0, description)
        if self._subjects is not None and len(folds) == 1 and method is not SplitMethod.GIVEN:
            tested = len(np.unique(self._subjects[folds[0][2]]))
            if tested < _TESTED:
                cause = f"The test has only {counted(tested, 'subject')}, so its score is rough."
                every = Remedy("test them all", "folds", min(5, len(np.unique(self._subjects))))
                self.notices.append(Message(cause, every))
        if len(folds) > 1:
            self.notices.insert(1, f"There are {len(folds)} folds. The sizes are the first's.")
        found = Rows(
            roles.ids,
            {},
            np.setdiff1d(np.arange(count), self.labelled),
            method,
            getattr(description, "cause", description),
            self.groups,
            roles.times,
            units,
        )
        return [
            replace(
                found,
                parts={s: self.labelled[p] for s, p in zip(SPLITS, parts, strict=True) if len(p)},
            )
            for parts in folds
        ]


def _straddling(codes: Ints | None, names: np.ndarray) -> int:
    """How many of the sets that ``codes`` number lie in more than one split."""
    if codes is None:
        return 0
    used = names != ""
    return int((pd.Series(names[used]).groupby(codes[used]).nunique() > 1).sum())


def _joined(first: Ints | None, second: Ints | None) -> Ints | None:
    """Numbers that rows share if they share either. If that merges most of the ``first``, as rows
    of zeros may, it is the ``first`` alone."""
    if first is None or second is None:
        return second if first is None else first
    size, rows = len(first), np.arange(len(first))
    leaders = [pd.Series(rows).groupby(each).transform("first") for each in (first, second)]
    links = sparse.coo_array(
        (np.ones(2 * size), (np.tile(rows, 2), np.concat(leaders))), (size, size)
    )
    labels: Ints = connected_components(links, directed=False)[1]
    most = max(size / 4, int(np.bincount(first).max()))
    return first if np.bincount(labels).max() > most else labels
