"""The motifs, numbered as in Benson, Gleich and Leskovec (2016)."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError
from gcnn_engine.graphs.graph import Graph


@dataclass(frozen=True)
class Motif:
    name: str
    description: str
    #: Arcs between nodes a, b, c, d, as in "ab bc ca".
    pattern: str
    #: Whether the directions of the arcs matter.
    directed: bool = True

    @property
    def arcs(self) -> list[tuple[int, int]]:
        return [("abcd".index(arc[0]), "abcd".index(arc[1])) for arc in self.pattern.split()]

    @property
    def n_nodes(self) -> int:
        return max(map(max, self.arcs)) + 1

    def instances(self, weighted: Graph) -> int:
        """How many instances went into this motif's graph. Each adds 1 to all its pairs."""
        return round(float(weighted.weights.data.sum()) / (self.n_nodes * (self.n_nodes - 1)))

    def table(self) -> Floats:
        """For a three-node motif: 1 at the codes of (ij, ik, jk) that make i, j, k an instance.

        The code of a pair is 0 for no arc, 1 for an arc forwards, 2 for backwards and 3 for both.
        """
        table = np.zeros((4, 4, 4))
        if not self.directed:
            table[1:, 1:, 1:] = 1
        for i, j, k in permutations(range(3)):
            pairs = (i, j), (i, k), (j, k)
            table[tuple((p in self.arcs) + 2 * (p[::-1] in self.arcs) for p in pairs)] = 1
        return table


MOTIFS = {
    motif.name: motif
    for motif in (
        Motif("M1", "a cycle", "ab bc ca"),
        Motif("M2", "a cycle with one mutual pair", "ab ba bc ca"),
        Motif("M3", "a cycle with two mutual pairs", "ab ba bc cb ca"),
        Motif("M4", "three mutual pairs", "ab ba bc cb ca ac"),
        Motif("M5", "a feed-forward loop", "ab bc ac"),
        Motif("M6", "a mutual pair with a common source", "ab ba ca cb"),
        Motif("M7", "a mutual pair with a common target", "ab ba ac bc"),
        Motif("M8", "one source, two targets", "ab ac"),
        Motif("M9", "a chain", "ab bc"),
        Motif("M10", "two sources, one target", "ba ca"),
        Motif("M11", "a mutual pair and an arc out", "ab ba ac"),
        Motif("M12", "a mutual pair and an arc in", "ab ba ca"),
        Motif("M13", "a chain of two mutual pairs", "ab ba ac ca"),
        Motif("bi-fan", "two sources with two common targets", "ac ad bc bd"),
        Motif("triangle", "three linked nodes, in any direction", "ab bc ca", directed=False),
        Motif("edge", "two linked nodes, in any direction", "ab", directed=False),
    )
}


def motif_named(name: str) -> Motif:
    """The motif with this name, in any letter case; the hyphen in bi-fan is optional."""
    for motif in MOTIFS.values():
        if str(name).lower().replace("-", "") == motif.name.lower().replace("-", ""):
            return motif
    raise InputError(f"There is no motif {name!r}. Choose M1 to M13, bi-fan, triangle or edge.")
