"""Which parameters are the user's choices, as opposed to results.

Links, the tour, Copy as Python and saved pages all derive from this.
"""

from copy import deepcopy
from enum import StrEnum
from functools import cache
from typing import Any, ClassVar

import numpy as np
import param

_PLAIN_KINDS = (
    param.Boolean,
    param.Number,
    param.String,
    param.Selector,
    param.List,
    param.Dict,
    param.Tuple,
)


class Local(StrEnum):
    """What exists only on one page, so that neither a link nor copied code can hold it."""

    GRAPH = "graph"
    SIGNAL = "signal"
    UPLOAD = "upload"
    OBJECT = "object"
    RUN = "run"
    INSIDE = "inside"


_WORDS: dict[str, str] = {
    Local.GRAPH: "the graph",
    Local.SIGNAL: "the painted signal",
    Local.UPLOAD: "the uploaded data",
    Local.OBJECT: "the objects given from Python",
    Local.RUN: "the training run",
    Local.INSIDE: "the place inside the network",
}


class Settable(param.Parameterized):
    """Each parameter for plain values is a setting, unless it is constant, transient or local."""

    #: Parameters that hold plain values and yet are no choice of the user's, or a passing one.
    transient: ClassVar[frozenset[str]] = frozenset({"name", "active", "node", "stale", "problem"})
    #: Parameters that the user fills with something that cannot be passed on.
    local: ClassVar[dict[str, Local]] = {}

    @classmethod
    @cache  # which also keeps out the results while `edit_constant` has them unlocked
    def setting_names(cls) -> list[str]:
        """The names of the settings, in the order in which to set them."""
        return [
            name
            for name, each in cls.param.objects(instance=False).items()
            if isinstance(each, _PLAIN_KINDS)
            and not (each.constant or isinstance(each, param.Event))
            and not (name in cls.transient or name in cls.local)
        ]

    def settings(self) -> dict[str, Any]:
        """The settings that differ from their defaults and can be passed on, as plain values."""
        omitted = self.omitted()
        values = {name: plain(getattr(self, name)) for name in self.setting_names()}
        return {k: v for k, v in values.items() if k not in omitted and v != self.default(k)}

    def omitted(self) -> dict[str, Local]:
        """What is in use now and cannot be passed on, by the parameter that holds it."""
        in_use = (name for name in self.local if getattr(self, name) != self.param[name].default)
        return {name: self.local[name] for name in in_use}

    def default(self, name: str) -> Any:
        """The value that the setting ``name`` has on a fresh page with the same graph and data."""
        parameter = self.param[name]
        if isinstance(parameter, param.ListSelector):
            return parameter.default
        if isinstance(parameter, param.Selector) and parameter.default not in parameter.objects:
            return next(iter(parameter.objects), None)  # its choices came with the graph
        return parameter.default

    def restore_defaults(self) -> None:
        """Put every setting back to its `default`."""
        for name in self.setting_names():
            if getattr(self, name) != self.default(name):
                setattr(self, name, deepcopy(self.default(name)))

    def accepts(self, name: str, value: Any) -> bool:
        """Whether a link may give the setting ``name`` this ``value``, which suits its type."""
        return True


def plain(value: Any) -> Any:
    """``value`` with Python's own numbers and text in place of numpy's and of enums."""
    match value:
        case StrEnum():
            return str(value)
        case np.generic() | np.ndarray():
            return value.tolist()
        case list() | tuple():
            return type(value)(map(plain, value))
        case dict():
            return {plain(key): plain(each) for key, each in value.items()}
    return value


def in_words(omitted: list[str]) -> str:
    """A list for a sentence. Each of ``omitted`` is a `Local`, or else the name of a setting.

    >>> in_words([Local.GRAPH, Local.RUN, "visit"])
    'the graph, the training run and “visit”'
    """
    *others, last = (_WORDS.get(each, f"“{each[:40]}”") for each in omitted)
    return f"{', '.join(others)} and {last}" if others else last


def label_of(choice: Any, value: object) -> str:
    """The label under which the selector ``choice`` lists ``value``."""
    return str(next(label for label, each in choice.names.items() if each == value))
