"""What each column of a table of samples is: a reading, an id, a subject, a time or the split."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from gcnn_engine.base.arrays import Bools, Floats, Ints
from gcnn_engine.base.errors import InputError, Message, Remedy, counted
from gcnn_engine.base.foreign import detached
from gcnn_engine.io.names import find_loosely
from gcnn_engine.io.options import NONE
from gcnn_engine.io.questions import Ambiguous, Question
from gcnn_engine.io.samples import times
from gcnn_engine.io.samples.copies import equal_rows
from gcnn_engine.io.samples.given import given_splits, split_names
from gcnn_engine.io.samples.ids import (
    has_id_name,
    id_column,
    is_id,
    is_numeric,
    is_sorted,
    may_be_id,
)
from gcnn_engine.io.samples.matching import listed
from gcnn_engine.io.samples.subjects import (
    Candidate,
    can_repeat,
    choose_subject,
    group_codes,
    has_subject_name,
)

#: How many columns stand for all the signals, and how many at each end are tried as subjects.
_PROBED = 24
_ENDS = 8
#: The correlation of neighbouring rows that shows a series: in the order of dates, and of rows.
_BY_DATE = 0.3
_BY_ROW = 0.6


@dataclass(frozen=True, kw_only=True)
class Choices:
    """What the user said of the columns. See `read_samples`."""

    ignore: Sequence[object] = ()
    include: Sequence[object] = ()
    features: Sequence[object] | None = None
    group: object = None
    #: Whether to ask if a column names subjects. A split that was asked for makes that idle.
    ask: bool = True
    #: Look for nothing but a split, as for a run of release 0.1.0.
    legacy: bool = False


@dataclass
class Roles:
    """What is known of the rows, besides their signals and targets."""

    ids: pd.Index
    #: Each split that the data brings, as a word for each row.
    splits: list[np.ndarray] = field(default_factory=list)
    #: Whether the split is one that the user passed, which no other option sets aside.
    split_asked: bool = False
    groups: pd.Series | None = None
    #: Whether the user named the groups; and if not, whether their rows are known to be alike.
    groups_asked: bool = False
    groups_matter: bool = False
    times: pd.Series | None = None
    #: Whether the rows are a series: in the order of `times`, or of the table if there are none.
    series: bool = False
    #: The positions of the columns that gave any of this, or that a notice names.
    explained: set[int] = field(default_factory=set)
    notices: list[str] = field(default_factory=list)

    def take_split(self, given: Any) -> None:
        """Use the user's split, which is ``given`` for each row."""
        self.splits, self.split_asked = [split_names(detached(given))], True
        if len(self.splits[0]) != len(self.ids):
            raise InputError("The split must say train, validation or test for each row.")


def several(names: Any) -> list[Any]:
    """One name or several, as a list."""
    return [names] if isinstance(names, str) else [] if names is None else list(names)


def positions(frame: pd.DataFrame, names: Sequence[object]) -> list[int]:
    """Where the columns are that the user named."""
    found = find_loosely(wanted := pd.Index(list(dict.fromkeys(names)), object), frame.columns)
    if (found < 0).any():
        raise InputError(
            f"There is no column {listed(wanted[found < 0])} besides the target. "
            f"There are {listed(frame.columns, 8)}."
        )
    return [int(at) for at in found]


def find_roles(
    frame: pd.DataFrame,
    targets: pd.DataFrame,
    chosen: Choices,
    numbering: pd.Index,
    nodes: Collection[int] | None = None,
    labels: Collection[int] = (),
) -> tuple[list[int], Roles]:
    """The positions of the columns of ``frame`` that hold readings, and the roles of the others.

    ``nodes`` are the positions of the graph's nodes, if it has names, and ``labels`` those that are
    known to hold no readings. Rows with no id column take their ids from ``numbering``.
    """
    everything = range(frame.shape[1])
    ignored = set(positions(frame, chosen.ignore))
    asked = [] if chosen.group in (None, False, NONE) else positions(frame, [chosen.group])
    sure = {*positions(frame, [*chosen.include, *(chosen.features or ())]), *(nodes or ())}
    sure -= {*ignored, *asked}
    others = [at for at in everything if at not in sure and at not in asked]
    splits, marks = given_splits(frame, (at for at in others if at not in ignored))
    roles, unread = Roles(numbering, splits, explained={*asked, *marks}), {*ignored, *asked, *marks}
    others = [at for at in others if at in ignored or at not in unread]
    unread |= {at for at in others if at in labels or not is_numeric(frame.iloc[:, at])}
    if not chosen.legacy:
        closed = nodes is not None or chosen.features is not None
        columns = _Columns(frame, targets, sure, others, unread, closed)
        columns.find(roles, chosen, asked, ignored)
    if chosen.features is not None:
        return [at for at in positions(frame, chosen.features) if at in sure], roles
    return [at for at in everything if at not in unread], roles


def row_ids(frame: pd.DataFrame, numbering: pd.Index) -> pd.Index:
    """From columns that are no nodes: the rows' ids, or else their ``numbering``."""
    if (at := id_column(frame)) is None:
        return numbering
    column = frame.iloc[:, at]
    whole = column.dtype.kind == "f" and column.notna().all()
    return pd.Index(column.astype(np.int64) if whole else column, name=str(column.name))


@dataclass(eq=False)
class _Columns:
    """The search through the ``others``, the columns that are not ``sure`` to be readings.

    What it finds is added to ``unread``. If the nodes are ``closed``, none of them is one anyway.
    """

    frame: pd.DataFrame
    targets: pd.DataFrame
    sure: set[int]
    others: list[int]
    unread: set[int]
    closed: bool

    def find(self, roles: Roles, chosen: Choices, asked: list[int], ignored: set[int]) -> None:
        frame, before = self.frame, set(self.unread)
        dated = self._times([at for at in self.others if at not in ignored])
        rest = [at for at in self.others if at not in dated]
        self.unread |= {*dated, *(at for at in rest if self._is_id(at))}
        candidates = self._candidates([at for at in rest if at not in ignored or self._named(at)])
        ask = chosen.ask and chosen.group is None and not roles.splits
        found = choose_subject(list(candidates.values()), ask)
        self.unread |= {
            at
            for at, each in candidates.items()
            if each.is_subject and (each is found or each.is_named or each.is_counted)
        }
        if asked:
            roles.groups, roles.groups_asked = frame.iloc[:, asked[0]], True
        elif found and chosen.group is None:
            roles.groups = frame.iloc[:, next(at for at in candidates if candidates[at] is found)]
            roles.groups_matter = found.is_named or found.likeness > 0 or found.fixes_target
        elif two := [at for at in rest if self._named(at) and frame.iloc[:, at].nunique() == 2]:
            roles.notices.append(
                f"{listed(frame.columns[two])} has just two values, too few to hold out subjects. "
                "So the score does not say how a new subject would do."
            )
        if roles.groups is not None:
            dated |= self._within(group_codes(roles.groups))
        self._ask_about_ids()
        self._order(roles, list(dated.values()))
        naming = [at for at in sorted({*self.others, *asked} - set(dated)) if self._spare(at)]
        roles.ids = row_ids(frame.iloc[:, naming], roles.ids)
        used = {each.name for each in (roles.ids, roles.groups, roles.times) if each is not None}
        roles.explained |= {at for at in self.others if frame.columns[at] in used}
        if dropped := [] if self.closed else frame.columns[sorted(self.unread - before)].tolist():
            roles.explained |= self.unread - before
            what = f"{counted(len(dropped), 'column')} of ids, subjects, row numbers or times"
            cause = f"Left out {what}: {listed(dropped)}."
            roles.notices.append(Message(cause, Remedy("keep one", "include", str(dropped[0]))))

    def _spare(self, at: int) -> bool:
        return self.closed or at in self.unread

    def _named(self, at: int) -> bool:
        return has_subject_name(self.frame.columns[at])

    @cached_property
    def _readings(self) -> list[int]:
        found = self.sure | (set() if self.closed else set(self.others) - self.unread)
        return [at for at in sorted(found) if is_numeric(self.frame.iloc[:, at])]

    def _is_id(self, at: int) -> bool:
        column = self.frame.iloc[:, at]
        if at in self.unread:
            return False
        if self._named(at) and can_repeat(column):
            return True
        top = column.to_numpy(np.float64, na_value=np.nan)[:200]
        if len(np.unique(top)) < len(top) / 10 and not has_id_name(column.name):
            return False  # most columns of a wide table end here
        return is_id(column) or (bool(self._copies.any()) and is_id(column[~self._copies]))

    @cached_property
    def _copies(self) -> Bools:
        """The rows that repeat an earlier one. They would make any column look like a subject."""
        columns = sorted(self.sure | (set() if self.closed else set(self.others)))
        table = self.frame.iloc[:, columns[:: len(columns) // 256 + 1]]
        found = [pd.factorize(column)[0] for _, column in table.items() if is_numeric(column)]
        codes = equal_rows(np.column_stack(found)) if found else None
        return np.asarray(pd.Series(range(len(table)) if codes is None else codes).duplicated())

    def _times(self, columns: list[int]) -> dict[int, pd.Series]:
        found = {}
        for at in columns:
            column = self.frame.iloc[:, at]
            timed = is_numeric(column) and (times.has_time_name(column.name) or self._is_axis(at))
            if (dates := times.as_dates(column)) is not None:
                found[at] = dates
            elif timed and is_sorted(column.dropna().to_numpy()):  # otherwise it is a duration
                found[at] = column
        return found

    def _is_axis(self, at: int) -> bool:
        """Whether numbers that are no readings have fractions, which ids have not."""
        return at in self.unread and not can_repeat(self.frame.iloc[:, at])

    def _within(self, groups: Ints) -> dict[int, pd.Series]:
        """Leave out what counts the rows of each subject, and give those of them that are times."""
        order = groups.argsort(kind="stable")
        same, found = np.diff(groups[order]) == 0, {}
        for at in self.others if same.sum() >= 20 else ():
            column = self.frame.iloc[:, at]
            if at in self.unread:
                continue
            steps = np.diff(column.to_numpy(np.float64, na_value=np.nan)[order])[same]
            if times.has_time_name(column.name) and (steps > 0).all():
                found[at] = column
            if at in found or (steps == 1).all():
                self.unread.add(at)
        return found

    @cached_property
    def _answers(self) -> Floats:
        """(rows, classes or quantities), with 0 where there is no target."""
        first = self.targets.iloc[:, 0]
        if self._has_classes:
            return np.asarray(pd.get_dummies(first), dtype=np.float64)
        values = first.to_numpy(np.float64, na_value=np.nan) if is_numeric(first) else np.nan
        values = np.broadcast_to(np.where(np.isfinite(values), values, np.nan), len(first))
        ranks: Floats = pd.Series(values).rank(pct=True).to_numpy()
        return np.asarray(np.nan_to_num(ranks - 0.5))[:, None]

    @cached_property
    def _has_classes(self) -> bool:
        first = self.targets.iloc[:, 0]
        return bool(first.nunique() <= (20 if is_numeric(first) else min(200, len(first) / 2)))

    @cached_property
    def _probe(self) -> pd.DataFrame:
        """Some of the signals, standardised, less what the target explains."""
        columns = self._readings[:: -(-len(self._readings) // _PROBED) or 1]
        values = self.frame.iloc[:, columns].to_numpy(np.float64, na_value=np.nan)
        values = np.where(np.isfinite(values), values, 0)
        values = (values - values.mean(axis=0)) / np.where(np.ptp(values, 0), values.std(axis=0), 1)
        if self._has_classes or is_sorted(self._answers[:, 0]):
            basis = np.vander(self._answers[:, 0], 4) if not self._has_classes else self._answers
            values -= basis @ np.linalg.lstsq(basis, values)[0]
        return pd.DataFrame(values, columns=columns)

    def _without(self, at: int, rows: Ints) -> Floats:
        return np.asarray(self._probe.drop(columns=at, errors="ignore"))[rows]

    def _candidates(self, columns: list[int]) -> dict[int, Candidate]:
        """Among many columns of counts or pixels, only those at the ends are tried unprompted."""
        repeating = [at for at in columns if can_repeat(self.frame.iloc[:200, at])]
        ends = {*repeating[:_ENDS], *repeating[-_ENDS:]}
        labelled = self.targets.notna().all(axis=1).to_numpy()
        rows = np.flatnonzero(labelled & ~self._copies)
        found = {}
        for at in repeating if len(rows) else ():
            column = self.frame.iloc[:, at]
            likely = at in ends or at in self.unread or _in_runs(column[:500])
            if likely and can_repeat(column):
                spare = self.closed or not is_numeric(column)
                signals = partial(self._without, at, rows)
                found[at] = Candidate(column.iloc[rows], signals, self._answers[rows], spare)
        return found

    def _ask_about_ids(self) -> None:
        for at in () if self.closed else self.others:
            column = self.frame.iloc[:, at]
            if at in self.unread or not column[:50].is_unique:
                continue
            if may_be_id(column, self.targets.iloc[:, 0]):
                name = str(column.name)
                text = (
                    f"The column {name!r} has a different whole number in each row, and sorts the "
                    "rows by their target. Ids would give the answer away. Are they ids?"
                )
                keep = Remedy("Readings", "include", name)
                raise Ambiguous(Question(text, "ignore", {"Ids": name}, keep))

    def _order(self, roles: Roles, dated: list[pd.Series]) -> None:
        """Find the rows' times, and whether they are a series."""
        dated = sorted((each for each in dated if each.nunique() > 1), key=lambda e: -e.nunique())
        rising = [each for each in dated if is_sorted(each.dropna().to_numpy())]
        if rising:
            roles.times, roles.series = rising[0], True
            return
        probe = self._probe.drop(columns=list(self.unread), errors="ignore").to_numpy()
        fresh = ~self._copies & self.targets.notna().all(axis=1).to_numpy()
        by_row = times.continuity(probe[fresh])
        by_date = [
            times.continuity(probe[fresh][times.as_numbers(each)[fresh].argsort(kind="stable")])
            for each in dated
        ]
        if by_row > max([_BY_ROW, *by_date]) and not (roles.groups_matter or roles.groups_asked):
            roles.series = True
        elif dated:
            roles.times = dated[np.argmax(by_date)]
            nearly_rising = is_sorted(roles.times.dropna().to_numpy(), 0.9)
            roles.series = nearly_rising or max(by_date) > _BY_DATE


def _in_runs(column: pd.Series) -> bool:
    """Whether several values each fill one run of rows, or come round in turn."""
    values = column.to_numpy()
    count = len(pd.unique(values))
    return count > 2 and (
        np.count_nonzero(values[1:] != values[:-1]) == count - 1
        or bool((values[count:] == values[: len(values) - count]).all())
    )
