"""Columns of dates and times, and whether rows follow on from one another."""

import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from gcnn_engine.base.arrays import Floats
from gcnn_engine.io.samples.ids import is_numeric, is_sorted, is_whole, known_numbers, words

#: Parts of a date. Where one repeats, it is a reading or a time, but never a subject.
CALENDAR = frozenset(
    """minute hour day weekday dayofweek dow week month quarter season year stunde tag woche monat
    jahr heure jour semaine mois année hora día dia semana mes año ano""".split()  # noqa: SIM905
)
_TIMES = CALENDAR | frozenset(
    """time t date datetime timestamp ts epoch timestep second seconds datum zeit zeitstempel temps
    fecha tiempo data tempo tijd дата время 日期 时间 日付""".split()  # noqa: SIM905
)
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE = (
    r"\b\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|^\d{4}[-/]\d\d$|^\d\d?[-/]\d{4}$|\d:\d\d|^\d{8}T\d|^\d{4}-?Q\d$"
    rf"|(?:^|[^a-z])(?:{_MONTHS})[a-z]*\W*\d"
)
#: Seconds from 1970 to 1990 and to 2100.
_EPOCHS = 6.3e8, 4.1e9


def has_time_name(name: object) -> bool:
    return not _TIMES.isdisjoint(words(name)[:1] + words(name)[-1:])


def as_dates(column: pd.Series) -> pd.Series | None:
    """The column as dates, if it holds dates in any usual form; its name does not matter.

    >>> as_dates(pd.Series(["30/01/2020", "31/01/2020", "01/02/2020"])).dt.month.tolist()
    [1, 1, 2]
    """
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.start_time
    if column.dtype.kind in "mM":
        return column.dt.tz_convert(None) if getattr(column.dtype, "tz", None) else column
    if is_numeric(column):
        return _from_numbers(column)
    texts = column.astype("string").str.strip().replace("", None)
    top = texts.dropna()[:50]
    if not len(top) or top.str.contains(_DATE, case=False).mean() < 0.9:
        return None
    with warnings.catch_warnings(action="ignore"):  # pandas warns of each order that it tries
        guesses = [guess_datetime_format(top.iloc[0], dayfirst) for dayfirst in (False, True)]
        for forms in (["ISO8601"], filter(None, guesses), ["mixed"]):
            read = [pd.to_datetime(texts, format=f, errors="coerce", utc=True) for f in forms]
            if read := [each for each in read if each.count() >= 0.95 * texts.count()]:
                # Where day and month could be swapped, the right reading has the shortest steps.
                best = min(read, key=lambda each: (-each.count(), each.diff().abs().mean()))
                return best.dt.tz_convert(None)
    return None


def _from_numbers(column: pd.Series) -> pd.Series | None:
    """20200131, or the seconds or their fractions since 1970."""
    values = known_numbers(column)
    if len(values) < len(column) or values.min() < 190_001:
        return None
    telling = is_sorted(values) or has_time_name(column.name)
    for form, digits in (("%Y%m%d", 8), ("%Y%m", 6), ("%Y%m%d%H", 10), ("%Y%m%d%H%M", 12)):
        years = values // 10 ** (digits - 4)
        if is_whole(values) and years.min() >= 1900 and years.max() <= 2100:
            texts = column.astype(np.int64).astype(str)
            dates = pd.to_datetime(texts, format=form, errors="coerce")
            if dates.notna().all() and (telling or digits == 8):
                return dates
    for power in (0, 3, 6, 9):
        seconds = column / 10**power
        if telling and seconds.between(*_EPOCHS).all():
            return pd.to_datetime(seconds, unit="s")
    return None


def as_numbers(times: pd.Series) -> Floats:
    """Times as floats. A row with none takes that of the row above."""
    filled = times.ffill().bfill()
    return np.asarray(filled if is_numeric(times) else filled.astype(np.int64), dtype=np.float64)


def continuity(signals: Floats) -> float:
    """The correlation of each row with the next, in the median column of (rows, columns).

    It is 0 unless it is more than chance would give.

    >>> noise = np.random.default_rng(0).normal(size=(200, 5))
    >>> continuity(noise), continuity(noise.cumsum(axis=0)) > 0.9
    (0.0, True)
    """
    spread = signals.var(axis=0)
    if len(signals) < 20 or not (varied := spread > 1e-12).any():
        return 0.0
    steps = np.square(np.diff(signals[:, varied], axis=0)).mean(axis=0)
    found = float(np.quantile(1 - steps / (2 * spread[varied]), 0.5, method="lower"))
    return found if found > 3.5 / len(signals) ** 0.5 else 0.0
