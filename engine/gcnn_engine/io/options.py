"""The choices that decide how a file, or another library's object, becomes a graph."""

from dataclasses import dataclass
from typing import Literal, get_args

from gcnn_engine.base.errors import check_choice
from gcnn_engine.graphs.edges import BadWeights, Symmetrize
from gcnn_engine.graphs.neighbours.points import Metric

TableKind = Literal["edges", "matrix", "points"]


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keywords of `read_graph`. None leaves a choice to the file."""

    #: What a table or an array holds.
    kind: TableKind | None = None
    #: The columns that hold the two ends of each edge.
    source: str | None = None
    target: str | None = None
    #: The column that holds the weights, or False to ignore them.
    weight: str | Literal[False] | None = None
    #: True turns distances d into similarities exp(−d²/σ²); False uses them as they are.
    distances: bool | None = None
    #: False reads every edge as running both ways.
    directed: bool | None = None
    symmetrize: Symmetrize = "max"
    bad_weights: BadWeights = "refuse"
    #: For points: how many neighbours each is joined to, and by which distance.
    k: int = 8
    metric: Metric | None = None
    #: The array to read from a .mat or .npz file.
    variable: str | None = None
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    node_sheet: str | None = None
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        if self.kind is not None:
            check_choice("kind", self.kind, get_args(TableKind))
