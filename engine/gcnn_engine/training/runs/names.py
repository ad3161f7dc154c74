"""Names of nodes and classes as JSON, and back as the same values."""

import datetime as dt
from collections.abc import Callable, Hashable
from decimal import Decimal
from fractions import Fraction
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd


def _timestamp(text: str, zone: str | None, unit: Any) -> pd.Timestamp:
    moment = pd.Timestamp(text).as_unit(unit)
    return moment.tz_convert(zone) if zone else moment


#: For each type, what takes a value apart and what puts the parts together. Subclasses come first.
_TYPES: dict[type, tuple[Callable[[Any], Any], Callable[..., Hashable]]] = {
    pd.Timestamp: (lambda t: (t.isoformat(), getattr(t.tz, "key", None), t.unit), _timestamp),
    pd.Timedelta: (lambda span: (span.isoformat(),), pd.Timedelta),
    pd.Period: (lambda period: (str(period.start_time), period.freqstr), pd.Period),
    pd.Interval: (lambda span: (span.left, span.right, span.closed), pd.Interval),
    dt.timedelta: (lambda span: (span.days, span.seconds, span.microseconds), dt.timedelta),
    bytes: (lambda data: (data.hex(),), bytes.fromhex),
    frozenset: (tuple, lambda *members: frozenset(members)),
    Fraction: (Fraction.as_integer_ratio, Fraction),
    **{
        kind: (lambda value: (value.isoformat(),), kind.fromisoformat)
        for kind in (dt.datetime, dt.date, dt.time)
    },
    **{kind: (lambda value: (str(value),), kind) for kind in (Decimal, UUID, complex)},
}
_MAKERS = {kind.__name__: make for kind, (_, make) in _TYPES.items()}


def to_plain(name: object) -> Any:
    """``name`` in JSON's types. One of a type that is not listed above becomes its text.

    >>> to_plain(("Brest", dt.date(2020, 1, 31)))
    ['Brest', {'type': 'date', 'parts': ['2020-01-31']}]
    """
    if isinstance(name, np.generic):
        name = pd.Index([name]).tolist()[0] if name.dtype.kind in "mM" else name.item()
    if name is None or isinstance(name, str | int | float):
        return name
    if isinstance(name, tuple):
        return list(map(to_plain, name))
    for kind, (split, _) in _TYPES.items():
        if isinstance(name, kind):
            return {"type": kind.__name__, "parts": to_plain(split(name))}
    return str(name)


def from_plain(plain: Any) -> Any:
    """The name that `to_plain` was given."""
    if isinstance(plain, dict):
        return _MAKERS[plain["type"]](*from_plain(plain["parts"]))
    return tuple(map(from_plain, plain)) if isinstance(plain, list) else plain
