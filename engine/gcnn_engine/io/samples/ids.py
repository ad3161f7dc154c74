"""Columns that name or number the rows. In a sorted table they give the answer away."""

import re
from typing import Any

import numpy as np
import pandas as pd

from gcnn_engine.base.arrays import Floats

#: These mark an id whatever stands beside them.
ID_WORDS = frozenset({"id", "uid", "uuid", "guid", "pid", "eid", "mrn", "identifier", "rowid"})
#: These may also head a measurement, such as NO beside NO2, or a refractive index.
NUMBER_WORDS = frozenset(
    """no nr num number numero número numéro nummer n code key index idx row sample record seq
    serial name 编号 序号 番号 номер""".split()  # noqa: SIM905
)
#: Among measured whole numbers, two are equal half as often as they differ by 1.
_NEIGHBOURS = 14


def words(name: object) -> list[str]:
    """The words of a column's name, in lower case.

    >>> words("PatientID"), words("subject_no."), words("NO2"), words("lipid")
    (['patient', 'id'], ['subject', 'no'], ['no', '2'], ['lipid'])
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "biuf"


def known_numbers(column: pd.Series) -> Floats:
    values: Floats = column.to_numpy(np.float64, na_value=np.nan)
    return values[np.isfinite(values)]


def is_whole(values: Floats) -> bool:
    return not (values % 1).any()


def is_sorted(values: Any, share: float = 1) -> bool:
    """Whether at least this ``share`` of the steps that change the value go one way."""
    up, down = int((values[1:] > values[:-1]).sum()), int((values[1:] < values[:-1]).sum())
    return max(up, down) >= max(1, share * (up + down))


def has_id_name(name: object) -> bool:
    found = words(name)
    return bool(found) and (found[0] in ID_WORDS or found[-1] in ID_WORDS or found[0] == "unnamed")


def is_id(column: pd.Series) -> bool:
    """Whether a column of numbers can only be ids or row numbers. A name alone never decides.

    >>> [is_id(pd.Series(values, name="NO")) for values in (range(20), np.arange(20) ** 2 % 11)]
    [True, False]
    """
    values = known_numbers(column)
    if len(values) < 5:
        return False
    distinct, steps = np.unique(values), np.diff(values)
    unique, step = len(distinct) >= 0.95 * len(values), np.median(steps)
    # A count may skip some numbers, or start again for each class.
    if step and np.isclose(steps, step, rtol=0.01, atol=0).mean() >= (0.8 if unique else 0.97):
        return True
    if not is_whole(values):
        return False
    if has_id_name(column.name):
        return len(distinct) > 2 or words(column.name)[-1] in ID_WORDS
    if not unique:
        return False
    neighbours, ties = int((np.diff(distinct) == 1).sum()), len(values) - len(distinct)
    if is_sorted(values):  # a meter rises too, but in larger steps
        named = NUMBER_WORDS.intersection(words(column.name)[-1:] + words(column.name)[:1])
        return bool(named) or 2 * neighbours >= len(distinct)
    return neighbours >= min(_NEIGHBOURS, len(values) - 1) + 10 * ties


def may_be_id(column: pd.Series, targets: pd.Series) -> bool:
    """Whether a column could be ids or a meter's readings, and would give the ``targets`` away."""
    values = known_numbers(column)
    if len(values) < len(column) or not is_whole(values) or len(set(values)) < len(values):
        return False
    if not (is_sorted(values, 0.95) or NUMBER_WORDS.intersection(words(column.name)[-1:])):
        return False
    ordered = targets.iloc[values.argsort()].dropna().to_numpy()
    changes, classes = int((ordered[1:] != ordered[:-1]).sum()), len(set(ordered))
    return 1 < classes <= len(ordered) / 5 and changes < 2 * classes


def id_column(frame: pd.DataFrame) -> int | None:
    """Of columns that are no nodes, the position of the likeliest to name the rows."""
    found = {}
    for at, (name, column) in enumerate(frame.items()):
        unique = column.nunique() >= 0.95 * len(column)
        named = has_id_name(name) or bool(NUMBER_WORDS.intersection(words(name)[-1:]))
        if is_numeric(column):
            fits = is_whole(known_numbers(column)) and (is_id(column) or (named and unique))
        else:
            fits = column.dtype.kind not in "mM" and (unique or has_id_name(name))
        if fits:
            unnamed = words(name)[:1] in ([], ["unnamed"], ["column"])
            found[at] = (not unique, unnamed, not named)
    return min(found, key=found.__getitem__, default=None)
