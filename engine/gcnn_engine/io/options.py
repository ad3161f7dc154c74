"""The choices that decide how a file, or another library's object, becomes a graph.

The command line's help is made from this module, so it imports no numerical library.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from gcnn_engine.base.settings import setting, validate

if TYPE_CHECKING:
    from gcnn_engine.graphs.edges import BadWeights, Symmetrize
    from gcnn_engine.graphs.neighbours.points import Metric

#: As a group, it says that no column names subjects; as the features, that there are none.
NONE = "none"

TableKind = Literal["edges", "matrix", "points", "adjlist", "sif"]


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keywords of `read_graph`. None leaves a choice to the file."""

    kind: TableKind | None = setting(
        None,
        "Kind of table",
        "What a table or an array holds.",
        choices={
            "edges": "An edge list",
            "matrix": "An adjacency matrix",
            "points": "A table of points",
            "adjlist": "An adjacency list",
            "sif": "Cytoscape's SIF",
        },
    )
    source: str | None = setting(None, "Source", "The column where edges start.")
    target: str | None = setting(None, "Target", "The column where edges end.")
    #: False ignores the weights.
    weight: str | Literal[False] | None = setting(None, "Weight", "The column of the weights.")
    distances: bool | None = setting(
        None, "Distances", "The weights are distances d: turn them into similarities exp(−d²/σ²)."
    )
    directed: bool | None = setting(None, "Directed", "Whether an edge runs one way.")
    symmetrize: "Symmetrize" = setting(
        "max",
        "Weight of two directions",
        "How the two directions of an edge become one weight.",
        choices={"max": "The larger weight", "mean": "Their mean", "sum": "Their sum"},
    )
    bad_weights: "BadWeights" = setting(
        "refuse",
        "Negative or missing weights",
        "What to do with a weight that is negative, missing or infinite.",
        choices={"refuse": "Ask", "abs": "Take absolute values", "drop": "Drop those edges"},
    )
    k: int = setting(8, "Neighbours", "For points: how many each is joined to.", bounds=(1, None))
    metric: "Metric | None" = setting(
        None,
        "Metric",
        "For points: the distance by which neighbours are found.",
        choices={"euclidean": "Euclidean", "cosine": "Cosine", "great-circle": "Great circle"},
    )
    coordinates: Literal["latlon", "lonlat", "plane", "line"] | None = setting(
        None,
        "Coordinates",
        "For points: what two columns without names hold.",
        choices={
            "latlon": "Latitude, then longitude",
            "lonlat": "Longitude, then latitude",
            "plane": "x and y on a plane",
            "line": "A name, then a place on a line",
        },
    )
    variable: str | None = setting(None, "Variable", "The array of a mat, npz or HDF5 file.")
    header: bool | None = setting(None, "Header", "Whether the first row names the columns.")
    separator: str | None = setting(None, "Separator", "The character between the cells of a row.")
    decimal: str | None = setting(
        None, "Decimal mark", "A point or a comma.", choices={".": "A point", ",": "A comma"}
    )
    sheet: str | None = setting(None, "Sheet", "The sheet of a workbook.")
    node_sheet: str | None = setting(None, "Node sheet", "The sheet that holds the node table.")
    encoding: str = setting("utf-8", "Encoding", "The encoding of text files.")

    def __post_init__(self) -> None:
        validate(self)
