"""A setting's value as the text in a link, and back."""

import math
from typing import Any

import param

from viz_gcnn.state.settings import plain


def spelt(value: Any) -> str:
    """``value`` as text, without loss.

    >>> spelt(True), spelt([1.0, 0.25]), spelt({0: [4, 2], 1: [3]})
    ('true', '1,0.25', '0:4,2;1:3')
    """
    match value := plain(value):
        case bool():
            return str(value).lower()
        case float():
            return repr(value).removesuffix(".0")
        case list() | tuple():
            return ",".join(map(spelt, value))
        case dict():
            return ";".join(f"{key}:{spelt(each)}" for key, each in value.items())
    return str(value)


def parsed(text: str, parameter: Any) -> Any:
    """The value of ``parameter`` that ``text`` spells. If there is none, a `ValueError`.

    A dictionary holds only whole numbers, so that a link cannot pass a path as an option.
    """
    parts = text.split(",") if text else []
    match parameter:
        case param.ListSelector():
            return [_choice(part, parameter) for part in parts] if parameter.check_on_set else parts
        case param.Selector():
            return _choice(text, parameter)
        case _ if text == "None" and parameter.allow_None:
            return None
        case param.String():
            return text
        case param.Boolean():
            return bool(["false", "true"].index(text.casefold()))
        case param.Integer():
            return _whole(text)
        case param.Number():
            return _number(text)
        case param.List() if parameter.item_type is str:
            return parts
        case param.List():
            return [_whole(each) if parameter.item_type is int else _number(each) for each in parts]
        case param.NumericTuple() if len(parts) == parameter.length:
            return tuple(map(_number, parts))
        case param.Dict():
            entries = (entry.split(":") for entry in text.split(";") if text)
            return {_whole(key): list(map(_whole, each.split(","))) for key, each in entries}
    raise ValueError(text)


def _choice(text: str, selector: Any) -> Any:
    choices = {spelt(each): each for each in selector.objects}
    for spelling in (text, *(each for each in choices if each.casefold() == text.casefold())):
        if spelling in choices:
            return choices[spelling]
    raise ValueError(text)


def _whole(text: str) -> int:
    if abs(int(text)) >= 2**63:
        raise ValueError(text)
    return int(text)


def _number(text: str) -> float:
    if not math.fabs(float(text)) <= 1e30:
        raise ValueError(text)
    return float(text)
