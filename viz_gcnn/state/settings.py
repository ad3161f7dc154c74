"""Which parameters are the user's choices, as opposed to results."""

from enum import StrEnum
from typing import Any, ClassVar

import param


class Settable(param.Parameterized):
    #: Parameters that hold plain values and yet are no part of what a link or a snippet restores.
    transient: ClassVar[frozenset[str]] = frozenset({"name", "active", "node", "stale", "problem"})

    def settings(self) -> dict[str, Any]:
        """The choices that differ from the defaults."""
        return {
            name: str(value) if isinstance(value, StrEnum) else value
            for name, value in self.param.values().items()
            if name not in self.transient
            and not self.param[name].constant
            and _is_plain(value)
            and value != self._default(name)
        }

    def _default(self, name: str) -> Any:
        parameter = self.param[name]
        if isinstance(parameter, param.ListSelector):
            return parameter.default
        if isinstance(parameter, param.Selector) and parameter.default not in parameter.objects:
            return next(iter(parameter.objects), None)  # its choices came with the graph
        return parameter.default


def label_of(choice: Any, value: object) -> str:
    """The label under which the selector ``choice`` lists ``value``."""
    return str(next(label for label, each in choice.names.items() if each == value))


def _is_plain(value: object) -> bool:
    if isinstance(value, list | tuple | dict):
        return all(map(_is_plain, value.items() if isinstance(value, dict) else value))
    return value is None or type(value) in (bool, int, float, str) or isinstance(value, StrEnum)
