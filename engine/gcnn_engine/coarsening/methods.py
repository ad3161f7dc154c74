"""The coarsening methods. Their code, and numba, load on first use."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gcnn_engine import coarsening

if TYPE_CHECKING:
    from numpy.random import Generator


@dataclass(frozen=True)
class Method:
    """A way to match. ``start(rng)`` makes the `Planner` of one hierarchy."""

    label: str
    summary: str
    #: The score of the edge from i to j, in LaTeX.
    formula: str
    start: "Callable[[Generator], coarsening.planners.Planner]"
    #: Whether leftover nodes that share a neighbour pair up too.
    two_hop: bool = False


CUT_SCORE = r"W_{ij}\,(1/d_i+1/d_j)"

DEFAULT_METHOD = "graclus"
METHODS = {
    DEFAULT_METHOD: Method(
        "Graclus",
        "The paper's rule: take the neighbour that most lowers the normalised cut.",
        CUT_SCORE,
        lambda rng: coarsening.planners.graclus(rng),
    ),
    "two-hop": Method(
        "Two-hop",
        "Graclus, and leftover nodes that share a neighbour pair up too, so hubs shrink.",
        CUT_SCORE,
        lambda rng: coarsening.planners.graclus(rng),
        two_hop=True,
    ),
    "heavy-edge": Method(
        "Heavy edge",
        "Take the neighbour on the heaviest edge, whatever the degrees.",
        "W_{ij}",
        lambda rng: coarsening.planners.heavy_edge(rng),
    ),
    "algebraic": Method(
        "Algebraic distance",
        "Smooth some random signals x, then take the neighbour on which they agree best.",
        r"1\,/\,\lVert x_i-x_j\rVert",
        lambda rng: coarsening.planners.algebraic(rng),
    ),
    "variation": Method(
        "Local variation",
        "Merge first the edges that least disturb the smoothest eigenvectors, a.",
        r"2\,/\,\big((d_i+d_j)\lVert a_i-a_j\rVert^2\big)",
        lambda rng: coarsening.planners.variation(rng),
    ),
}
