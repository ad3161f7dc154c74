"""The graphs that a page has opened, each with what it was made from."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.limits import host_budget
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io.files import File
from gcnn_engine.io.options import Options
from gcnn_engine.io.questions import Question

MAX_GRAPHS = 12
#: The share of `host_budget` that the graphs of one page may hold.
_BUDGET_SHARE = 1 / 16
_HALF_LABEL = 25


@dataclass(frozen=True)
class Files:
    """An uploaded graph, its node table and the choices for reading both."""

    #: None for a node table that waits for its graph, or that goes with ``source``.
    file: File | None = None
    nodes: File | None = None
    options: Options = field(default_factory=Options)
    #: The graph that ``nodes`` was added to, if that came from no upload.
    source: Opened | None = None
    #: What the reader decided one safe way, and the user may decide the other.
    questions: tuple[Question, ...] = field(default=(), compare=False)

    def __str__(self) -> str:
        names = [each.name for each in (self.file, self.nodes) if each]
        return " with ".join([self.source.label, *names] if self.source else names)


class Derivation(Enum):
    """The ways in which the page itself makes a graph."""

    BUILD = auto()
    MOTIF = auto()
    EDIT = auto()


@dataclass(frozen=True)
class Derived:
    """A graph that ``step`` made with these ``settings``, from ``source`` if from any graph."""

    step: Derivation
    source: Opened | None
    settings: Any


@dataclass(frozen=True, eq=False)
class Opened:
    """A graph with its drawing, under a ``label`` that no other on the page has."""

    graph: Graph
    xy: Floats
    label: str
    #: None for an example, and for a graph that Python or the server's command line gave.
    origin: Files | Derived | None = None
    #: The name of the example, if it is one.
    example: str | None = None

    def made_by(self, step: Derivation) -> Derived | None:
        """Its `origin`, if that is this ``step``."""
        origin = self.origin
        return origin if isinstance(origin, Derived) and origin.step is step else None

    def before(self, step: Derivation) -> Opened:
        """The graph from which ``step`` made this one; itself if it was not made so."""
        derived = self.made_by(step)
        return (derived and derived.source) or self


def listed(
    graphs: tuple[Opened, ...], new: Opened, replaces: Opened | None = None
) -> tuple[Opened, ...]:
    """``graphs`` with ``new`` last, in place of ``replaces`` and of one with the same origin."""
    kept = [each for each in graphs if each is not replaces and each.origin != new.origin]
    taken = {each.label for each in kept}
    if new.label not in taken:
        return (*kept, new)
    label = next(label for n in count(2) if (label := f"{new.label} ({n})") not in taken)
    return (*kept, replace(new, label=label))


def labelled(graph: Graph, xy: Floats, origin: Files | Derived | None) -> Opened:
    """``graph``, drawn at ``xy`` and made from ``origin``, under its title.

    A title that extends that of its source extends the source's label, which tells namesakes apart.
    """
    label, source = graph.title, origin and origin.source
    if source and label.startswith(source.graph.title):
        label = source.label + label.removeprefix(source.graph.title)
    if len(label) > 2 * _HALF_LABEL:
        label = f"{label[:_HALF_LABEL]}…{label[1 - _HALF_LABEL :]}"
    return Opened(graph, xy, label, origin)


def surplus(graphs: tuple[Opened, ...], shared: Iterable[Graph]) -> list[Opened]:
    """The first of ``graphs``, which must go for the rest to fit. ``shared`` ones cost nothing.

    The last always stays, as does one with no origin, which the visitor could not bring back.
    """
    given = [each for each in graphs if each.origin is None]
    free, budget = {id(each) for each in (*shared, *given)}, host_budget() * _BUDGET_SHARE
    kept, closed = list(graphs), []
    for oldest in graphs[:-1]:
        if oldest.origin and (len(kept) > MAX_GRAPHS or _bytes(kept, set(free)) > budget):
            kept.remove(oldest)
            closed.append(oldest)
    return closed


def _bytes(thing: object, seen: set[int]) -> int:
    """The memory of the arrays and files under ``thing``, with what a graph remembers."""
    if id(thing) in seen:
        return 0
    seen.add(id(thing))
    if isinstance(thing, bytes):
        return len(thing)
    if isinstance(thing, np.ndarray | pd.Index):
        return int(thing.nbytes)
    if isinstance(thing, pd.DataFrame):
        return int(thing.memory_usage(index=False).sum())
    if hasattr(thing, "__dataclass_fields__") or sparse.issparse(thing):
        thing = getattr(thing, "__dict__", {})
    if isinstance(thing, dict):
        thing = list(thing.values())
    return sum(_bytes(part, seen) for part in thing) if isinstance(thing, tuple | list) else 0
