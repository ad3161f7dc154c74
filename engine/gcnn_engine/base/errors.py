"""The one error that means "the input is wrong", its parts, and the checks that raise it."""

import json
from collections.abc import Callable, Collection
from difflib import get_close_matches
from numbers import Integral
from typing import Any, NamedTuple, Self


class Remedy(NamedTuple):
    """A way on: to do ``action``, such as "drop those edges", set ``option`` to ``value``."""

    action: str
    option: str
    value: Any

    def keyword(self) -> str:
        """As Python would read it back, with text in double quotes."""
        value = self.value
        text = json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)
        return f"{self.option}={text}"


class Message(str):
    """The ``cause`` of an error or a notice, and the ``remedies`` that answer it.

    As a string it is worded for Python. The command line and the page word it their own way.

    >>> Message("A weight is negative.", Remedy("drop its edge", "bad_weights", "drop"))
    'A weight is negative. To drop its edge, pass bad_weights="drop".'
    """

    cause: str
    remedies: tuple[Remedy, ...]

    def __new__(cls, cause: str, *remedies: Remedy) -> Self:
        message = super().__new__(cls, cls._join(cause, remedies, Remedy.keyword, "pass"))
        message.cause, message.remedies = cause, remedies
        return message

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.cause, *self.remedies

    def worded(self, spell: Callable[[Remedy], str], verb: str = "pass") -> str:
        """The text, with each remedy as ``verb`` followed by what ``spell`` makes of it."""
        return self._join(self.cause, self.remedies, spell, verb)

    @staticmethod
    def _join(
        cause: str, remedies: tuple[Remedy, ...], spell: Callable[[Remedy], str], verb: str
    ) -> str:
        return " ".join([cause, *(f"To {way.action}, {verb} {spell(way)}." for way in remedies)])


class InputError(ValueError):
    """The input cannot be used. ``message`` holds what is wrong, and what to do about it.

    ``cause`` is text, or a whole `Message`. It names no keyword: those go in ``remedies``.
    """

    def __init__(self, cause: str, *remedies: Remedy) -> None:
        self.message = cause if isinstance(cause, Message) else Message(cause, *remedies)
        super().__init__(self.message)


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
