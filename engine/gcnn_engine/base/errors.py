"""The one error that means "the input is wrong", and the checks that raise it."""

from collections.abc import Collection
from difflib import get_close_matches
from numbers import Integral
from typing import Any


class InputError(ValueError):
    """The input cannot be used. The message says what is wrong and what to do about it."""


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A count with its noun, for messages.

    >>> counted(1, "edge"), counted(1200, "edge"), counted(2, "vertex", "vertices")
    ('1 edge', '1,200 edges', '2 vertices')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def check_integer(name: str, value: Any, low: int, high: int | None = None) -> int:
    """``value`` as an int, provided that it is a whole number from ``low`` to ``high``."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or value < low or (high is not None and value > high):
        span = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
        raise InputError(f"{name} must be a whole number {span}, not {value}.")
    return int(value)


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse a ``value`` that is not one of ``choices``, and suggest the nearest."""
    if not isinstance(value, str) or value not in choices:
        folded = {choice.casefold(): choice for choice in choices}
        near = get_close_matches(value.casefold(), folded, 1) if isinstance(value, str) else []
        hint = f" Did you mean {folded[near[0]]!r}?" if near else ""
        listing = ", ".join(map(repr, choices))
        raise InputError(f"{name} must be one of {listing}, not {value!r}.{hint}")
