"""What is on screen as the query of a URL, and back. A link can only name embedded examples."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import param

from gcnn_engine.base.errors import check_choice
from gcnn_engine.io.examples import EXAMPLES
from viz_gcnn.state.explorer import Tab
from viz_gcnn.state.filter.design import DESIGN
from viz_gcnn.state.workspace import MAX_K, Workspace

_DESIGN = {"filter" if name == "preset" else name: name for name in DESIGN}
#: Each key's tab ("" for the explorer itself, None for the workspace) and parameter.
FIELDS: dict[str, tuple[str | None, str]] = {
    "tab": ("", "tab"),
    **{name: (None, name) for name in ("K", "signal", "method", "levels")},
    "look": (Tab.FILTER, "mode"),
    **{key: (Tab.FILTER, name) for key, name in _DESIGN.items()},
    **{name: (Tab.FILTER, name) for name in ("show", "term", "alone")},
    "rings": (Tab.FILTER, "on_rings"),
    "spectrum": (Tab.SPECTRUM, "page"),
    "mode": (Tab.SPECTRUM, "mode"),
    **{f"spectrum-{key}": (Tab.SPECTRUM, name) for key, name in _DESIGN.items()},
    "coarsening": (Tab.COARSENING, "mode"),
    **{name: (Tab.COARSENING, name) for name in ("seed", "level", "decision")},
}


def follow(
    query: Mapping[str, str], workspace: Workspace, state_of: Callable[[str], Any]
) -> list[str]:
    """Set what ``query`` names. Returns the parts that were bad; each is skipped by itself."""
    bad = []
    for key in ("example", "node", *FIELDS):
        if key not in query:
            continue
        text = query[key]
        try:
            if key == "example":
                check_choice("example", text, EXAMPLES)
                workspace.open(text)
                workspace.jobs.wait()
            elif key == "node":
                workspace.node_name = text
            else:
                tab, name = FIELDS[key]
                owner = workspace if tab is None else state_of(tab)
                setattr(owner, name, _parsed(key, text, owner.param[name], workspace))
        except ValueError, KeyError:
            bad.append(f"{key}={text[:40]}")
    return bad


def describe(
    workspace: Workspace, states: Mapping[str, Any], start: Mapping[str, str]
) -> dict[str, str]:
    """The query that leads back here once the query ``start`` has been followed.

    It leaves out what ``start`` or the defaults already give. ``states`` are those that exist.
    """
    query = {"example": workspace.example} if workspace.example else {}
    query["node"] = str(workspace.node_name)
    for key, (tab, name) in FIELDS.items():
        owner = workspace if tab is None else states.get(tab)
        if owner is None:
            continue
        value = getattr(owner, name)
        text = ",".join(f"{number:.6g}" for number in value) if type(value) is list else str(value)
        if key in start:
            differs = text.casefold() != start[key].casefold()
        else:
            differs = name in owner.settings()
        if differs:
            query[key] = text
    return query


def _parsed(key: str, text: str, parameter: param.Parameter[Any], workspace: Workspace) -> Any:
    if text == "None" and parameter.default is None and isinstance(parameter, param.Number):
        return None
    if isinstance(parameter, param.Selector):
        return {str(choice).casefold(): choice for choice in parameter.objects}[text.casefold()]
    if isinstance(parameter, param.Boolean):
        return {"true": True, "false": False}[text.casefold()]
    if isinstance(parameter, param.Integer):
        if int(text) > (workspace.levels if key == "level" else 2**63 - 1):
            raise ValueError(text)
        return int(text)
    numbers = [float(part) for part in text.split(",")]
    if not all(math.fabs(number) < 1e30 for number in numbers):
        raise ValueError(text)
    if not isinstance(parameter, param.List):
        [number] = numbers
        return number
    if not 1 + (parameter.name == "gains") <= len(numbers) <= MAX_K:
        raise ValueError(text)
    return numbers
