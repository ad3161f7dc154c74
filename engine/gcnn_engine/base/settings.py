"""A setting is declared once, as a dataclass field. Checks, flags and widgets derive from that."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from numbers import Real
from operator import ge, gt, le, lt
from typing import Any, Literal, get_args

from gcnn_engine.base.errors import InputError, check_choice, check_integer


@dataclass(frozen=True)
class Setting:
    """What is known of one setting. It may be None if that is its default."""

    default: Any
    #: A few words, to stand beside a widget and in an error.
    label: str
    help: str
    #: The lowest and highest number, or None for no limit.
    bounds: tuple[Any, Any] = (None, None)
    #: The end of a float's bounds that is not itself allowed.
    open: Literal["low", "high"] | None = None
    #: What a widget's arrows add.
    step: float | None = None
    #: Each value with its label, or a function that reads them from a registry.
    choices: Mapping[str, str] | Callable[[], Mapping[str, str]] | None = None
    #: If it is several values, how many. The type and the bounds are those of each.
    length: int | None = None
    #: bool, int, float or str, from the field's annotation.
    type: Any = str

    def options(self) -> Mapping[str, str]:
        """The choices as they are now, each with its label. Empty if the setting has none."""
        return self.choices() if callable(self.choices) else self.choices or {}

    def check(self, value: Any) -> None:
        """Raise `InputError` if ``value`` is not one that this setting may take."""
        if value is None and self.default is None:
            return
        if self.length:
            if not isinstance(value, Collection) or len(value) != self.length:
                raise InputError(f"{self.label} must be {self.length} numbers, not {value}.")
            for each in value:
                replace(self, length=None, label=f"Each of the {self.label.lower()}").check(each)
        elif self.choices:
            check_choice(self.label, value, self.options())
        elif self.type is int:
            check_integer(self.label, value, *self.bounds)
        elif self.type is float:
            self._check_number(value)
        elif self.type is bool and value not in (True, False):
            raise InputError(f"{self.label} must be True or False, not {value!r}.")

    def _check_number(self, value: Any) -> None:
        low, high = self.bounds
        ends = [
            ("above", gt, low) if self.open == "low" else ("of at least", ge, low),
            ("below", lt, high) if self.open == "high" else ("at most", le, high),
        ]
        ends = [end for end in ends if end[2] is not None]
        finite = isinstance(value, Real) and math.isfinite(value)
        if not finite or not all(holds(value, end) for _, holds, end in ends):
            span = " and ".join(f"{words} {end:g}" for words, _, end in ends)
            raise InputError(f"{self.label} must be a number {span}, not {value}.")


def setting(default: Any, label: str, help: str, **more: Any) -> Any:
    """A dataclass field that carries a `Setting` made of these arguments."""
    return field(default=default, metadata={"setting": Setting(default, label, help, **more)})


@cache
def declared(owner: Any) -> dict[str, Setting]:
    """The settings of the dataclass ``owner``, by name and in order."""
    found = {}
    for each in fields(owner):
        types = get_args(each.type) or (each.type,)
        types = get_args(types[0]) if each.metadata["setting"].length else types
        kind = next((kind for kind in (bool, float, int) if kind in types), str)
        found[each.name] = replace(each.metadata["setting"], type=kind)
    return found


def validate(instance: Any) -> None:
    """Refuse a dataclass ``instance`` that holds a value which its settings do not allow."""
    for name, each in declared(instance.__class__).items():
        each.check(getattr(instance, name))
