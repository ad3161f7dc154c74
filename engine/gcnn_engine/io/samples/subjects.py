"""Which column says whose rows these are: a patient, an animal, a machine, a recording."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.io.options import NONE
from gcnn_engine.io.questions import Ambiguous, Question
from gcnn_engine.io.samples.ids import (
    ID_WORDS,
    NUMBER_WORDS,
    has_id_name,
    is_numeric,
    is_whole,
    known_numbers,
    words,
)
from gcnn_engine.io.samples.times import CALENDAR

_SUBJECTS = frozenset(
    """subject subjects subj participant patient proband individual donor volunteer respondent
    speaker sujet sujeto sujeito soggetto paciente paziente patiënt pacjent participante teilnehmer
    versuchsperson proefpersoon пациент испытуемый 受试者 患者 被験者""".split()  # noqa: SIM905
)
#: These head counts and other readings too, so a column of numbers needs more than the name.
_OWNERS = frozenset(
    """person user customer client animal mouse rat case family household student player author
    writer driver device machine unit session recording sub vp""".split()  # noqa: SIM905
)
#: With fewer values a column is a property, such as sex, unless its rows show otherwise.
_MANY = 10
_FEW = 5


def has_subject_name(name: object, among: frozenset[str] = _SUBJECTS) -> bool:
    """Whether a name is a word for a subject, with at most a word for a number beside it.

    >>> [has_subject_name(name) for name in ("Patient No.", "subjectid", "patient_age")]
    [True, True, False]
    """
    rest = "".join(word for word in words(name) if word not in ID_WORDS | NUMBER_WORDS)
    return any(rest.removesuffix(tail) in among for tail in ("", "id", "no", "nr", "ennummer"))


def group_codes(column: pd.Series) -> Ints:
    """A number for each value, ascending if the values are numbers. Each blank has its own."""
    if not is_numeric(column):
        column = column.astype("string").str.strip().str.casefold().replace("", None)
    codes: Ints = pd.factorize(column, sort=is_numeric(column))[0]
    codes[codes < 0] = codes.max() + 1 + np.arange((codes < 0).sum())
    return codes


def _moments(codes: Ints, values: Floats) -> tuple[Floats, Floats, Floats]:
    """For each group: its size, its means, and its sum of squares about them."""
    sizes = np.bincount(codes).astype(float)
    means = np.column_stack([np.bincount(codes, column) for column in values.T]) / sizes[:, None]
    return sizes, means, np.bincount(codes, np.square(values - means[codes]).sum(axis=1))


@dataclass(eq=False)
class Candidate:
    """A ``column`` that may name subjects, and what speaks for that.

    ``signals`` gives other columns, standardised and less their class's mean, and ``targets`` has a
    column for each class or quantity. ``spare`` says that the column is no node in any case.
    """

    column: pd.Series
    signals: Callable[[], Floats]
    targets: Floats
    spare: bool

    @cached_property
    def codes(self) -> Ints:
        return group_codes(self.column)

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes)

    @cached_property
    def likeness(self) -> float:
        """The intraclass correlation of the signals, or 0 if chance or a trend explains it.

        Rows with one value of a real reading are alike too, but hardly more than those with the
        next value. So each group is compared with the mean of its two neighbours.
        """
        if not (signals := self.signals()).size:
            return 0.0
        sizes, means, squares = (each[self.sizes > 1] for each in _moments(self.codes, signals))
        if len(sizes) < 3:
            return 0.0
        jumps = np.square(np.diff(means, 2, axis=0)).sum(axis=1) / 6
        within = np.convolve(squares, [1, 1, 1], "valid") / np.convolve(sizes - 1, [1] * 3, "valid")
        chance = within * np.convolve(1 / sizes, [1, 4, 1], "valid") / 6 + 1e-12
        needed = 1 + 8 / np.sqrt(len(jumps) * min(signals.shape[1], 4))
        if np.median(jumps / chance) < needed or np.median(jumps) < 0.3 * means.var(axis=0).sum():
            return 0.0
        between = np.median(jumps - chance)
        share = float(between / (between + np.median(within)))
        return share if share > 0.05 else 0.0

    @cached_property
    def fixes_target(self) -> bool:
        """Whether the rows of a group have one target."""
        repeats = len(self.codes) - len(self.sizes)
        within = _moments(self.codes, self.targets)[2].sum() / max(repeats, 1)
        return repeats >= _MANY and bool(within < 0.05 * self.targets.var(axis=0).sum())

    @property
    def is_erratic(self) -> bool:
        """Whether the target jumps about from one value to the next, as with no real reading."""
        means = _moments(self.codes, self.targets)[1]
        return bool(np.square(np.diff(means, axis=0)).mean() > means.var(axis=0).mean())

    @property
    def is_even(self) -> bool:
        """Whether the groups are closer in size than chance would leave them."""
        return len(self.sizes) >= _FEW and bool(self.sizes.var() < 0.1 * (self.sizes.mean() - 1))

    @property
    def in_blocks(self) -> bool:
        return bool(np.count_nonzero(np.diff(self.codes)) == len(self.sizes) - 1)

    @cached_property
    def is_counted(self) -> bool:
        """Whether the values are numbers with few or none skipped."""
        if not is_numeric(self.column):
            return False
        return bool((np.diff(np.unique(known_numbers(self.column))) == 1).mean() >= 0.8)

    @cached_property
    def is_named(self) -> bool:
        name = self.column.name
        if has_subject_name(name):
            return True
        if not has_subject_name(name, _OWNERS) or len(self.sizes) < _FEW:
            return False
        return self.spare or len(words(name)) > 1 or self.is_even or self.in_blocks

    @cached_property
    def is_subject(self) -> bool | None:
        """None if it is unclear."""
        count, rows = len(self.sizes), len(self.codes)
        if not 3 <= count < rows or CALENDAR.issuperset(words(self.column.name) or [""]):
            return False
        if count <= self.targets.shape[1] and self.fixes_target:  # the target in other words
            return False
        if self.is_named:
            return True
        if 2 * self.sizes.max() > rows:
            return False
        coded = not is_numeric(self.column) or has_id_name(self.column.name)
        if count < _FEW:
            return None if coded and self.fixes_target and self.likeness > 0.3 else False
        if coded:
            return count >= _MANY or self.likeness > 0
        numbered = self.in_blocks and self.is_counted
        if self.likeness or (count >= _MANY and self.fixes_target and self.is_erratic):
            if self.spare or self.is_even or self.in_blocks:
                return True
            if self.fixes_target or self.likeness > 0.3:
                return (self.is_counted and self.likeness > 0.3 and count >= _MANY) or None
        if count >= _MANY and numbered and (self.is_even or 2 * count > rows):
            return True
        from_one = numbered and self.column.min() % 100 in (0, 1)  # unlike a sensor that rises
        if count >= _MANY and (from_one or self.is_even):
            return self.spare or (None if self.fixes_target else False)
        return False

    def holds(self, other: "Candidate") -> bool:
        """Whether each group of the ``other`` lies within one of these."""
        return len(np.unique(other.codes * len(self.sizes) + self.codes)) == len(other.sizes)


def can_repeat(column: pd.Series) -> bool:
    return not is_numeric(column) or is_whole(known_numbers(column))


def choose_subject(candidates: list[Candidate], ask: bool) -> Candidate | None:
    """The column to keep rows together by. With ``ask``, a doubt that matters is a question."""
    sure = [each for each in candidates if each.is_subject]
    doubtful = [each for each in candidates if each.is_subject is None]
    telling = [each for each in sure if each.likeness or each.fixes_target]
    pool = [each for each in sure if each.is_named] or telling or sure
    best = None
    if pool:
        most = max(each.likeness for each in pool)
        pool = [each for each in pool if each.is_named or each.likeness >= 0.6 * most]
        # Sessions lie within subjects, so the coarsest is safe. Ages are coarser, but are readings.
        best = min(pool, key=lambda each: (not (each.spare or each.is_counted), len(each.sizes)))
        if best.is_named and (best.likeness or best.fixes_target):
            return best
        doubtful = [
            each
            for each in doubtful + telling
            if not (each.holds(best) or best.holds(each))
            and (each.likeness > best.likeness / 2 or each.fixes_target > best.fixes_target)
        ]
    if ask and doubtful:
        names = [str(each.column.name) for each in ([best] if best else []) + doubtful][:6]
        text = (
            f"Rows with the same {' or '.join(map(repr, names))} may come from one subject. If so "
            "they must stay in one split, or the score will flatter. Which column names subjects?"
        )
        raise Ambiguous(Question(text, "group", {name: name for name in names} | {"None": NONE}))
    return best
