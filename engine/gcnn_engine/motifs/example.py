"""A small directed graph that edges cut one way and motifs another."""

import numpy as np

from gcnn_engine.graphs.edges import from_edges
from gcnn_engine.graphs.graph import Graph

# Four wheels, A and B above C and D. Node 0 is a hub; 1 to 6 go round from the east.
_WHEEL = "01 02 03 04 05 06 12 23 34 45 56 61"
# A few arcs join a wheel to the one below, and close feed-forward loops.
_DOWN = "53 52 62"
# More arcs join it to the one beside it, but close almost none.
_ACROSS = "23 41 65"
_OTHERS = "A1>B3 A2>E E>B2 D6>F F>C6 A4>A0 C4>C0 B2>B1 D1>D6"


def motif_example() -> Graph:
    """Four wheels: the fewest arcs part top from bottom, the fewest feed-forward loops (M5) left
    from right. Nodes E and F lie in no triangle.

    >>> motif_example()
    <Four wheels: 30 nodes, 65 edges>
    """
    centres = {"A": -1.8 + 1.5j, "B": 1.8 + 1.5j, "C": -1.8 - 1.5j, "D": 1.8 - 1.5j}
    spokes = [0, *np.exp(1j * np.pi / 3 * np.arange(6))]
    places = {f"{w}{i}": c + spoke for w, c in centres.items() for i, spoke in enumerate(spokes)}
    places |= {"E": 0.5 + 3.1j, "F": 0.5 - 3.1j}

    arcs = [(w + arc[0], w + arc[1]) for w in centres for arc in _WHEEL.split()]
    arcs += [(w[0] + arc[0], w[1] + arc[1]) for w in ("AC", "BD") for arc in _DOWN.split()]
    for w, v in ("AB", "CD"):
        for tail, head in map(tuple, _ACROSS.split()):
            arcs.append((v + tail, w + head) if tail == "4" else (w + tail, v + head))
    arcs += [(arc.split(">")[0], arc.split(">")[1]) for arc in _OTHERS.split()]

    names = list(places)
    sources, targets = np.array([[names.index(end) for end in arc] for arc in arcs]).T
    positions = [[place.real, place.imag] for place in places.values()]
    return from_edges(
        sources, targets, n_nodes=len(names), names=names, positions=positions, title="Four wheels"
    )
