"""What is on screen as the query of a URL, and back. A link can only name embedded examples."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import param

from gcnn_engine.base.errors import check_choice
from gcnn_engine.coarsening import METHODS
from gcnn_engine.io.examples import EXAMPLES
from viz_gcnn.state.workspace import MAX_K, Workspace

#: Each key's tab ("" for the explorer itself, None for the workspace) and parameter.
FIELDS: dict[str, tuple[str | None, str]] = {
    "tab": ("", "tab"),
    "K": (None, "K"),
    "signal": (None, "signal"),
    "method": (None, "method"),
    "levels": (None, "levels"),
    "look": ("Filter", "mode"),
    "filter": ("Filter", "preset"),
    "cut": ("Filter", "cut"),
    "gains": ("Filter", "gains"),
    "theta": ("Filter", "theta"),
    "laplacian": ("Filter", "laplacian"),
    "tight": ("Filter", "tight"),
    "show": ("Filter", "show"),
    "term": ("Filter", "term"),
    "alone": ("Filter", "alone"),
    "rings": ("Filter", "on_rings"),
    "spectrum": ("Spectrum", "page"),
    "mode": ("Spectrum", "mode"),
    "spectrum-filter": ("Spectrum", "preset"),
    "spectrum-cut": ("Spectrum", "cut"),
    "spectrum-gains": ("Spectrum", "gains"),
    "spectrum-theta": ("Spectrum", "theta"),
    "spectrum-laplacian": ("Spectrum", "laplacian"),
    "spectrum-tight": ("Spectrum", "tight"),
    "coarsening": ("Coarsening", "mode"),
    "seed": ("Coarsening", "seed"),
    "level": ("Coarsening", "level"),
    "decision": ("Coarsening", "decision"),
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
    if key == "method":
        check_choice(key, text, METHODS)
        return text
    numbers = [float(part) for part in text.split(",")]
    if not all(math.fabs(number) < 1e30 for number in numbers):
        raise ValueError(text)
    if not isinstance(parameter, param.List):
        [number] = numbers
        return number
    if not 1 + (parameter.name == "gains") <= len(numbers) <= MAX_K:
        raise ValueError(text)
    return numbers
