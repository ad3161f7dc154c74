"""The guided tour. Each step is a link to a state of the live views, with a few words on it.

A step starts from the defaults of its tab, whatever the visitor has tried before.
"""

from dataclasses import dataclass
from urllib.parse import parse_qsl

_FILTER = "tab=Filter&K=8"
_PAPER = "tab=Coarsening&example=paper&node=0&levels=2"


@dataclass(frozen=True)
class TourStep:
    title: str
    link: str
    look: str
    attempt: str
    #: The keys of what is turned on for this step only, and off again after it.
    aids: tuple[str, ...] = ()

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.link))


STEPS = (
    TourStep(
        "Convolution on a grid",
        f"{_FILTER}&example=grid&node=406",
        "An image is a graph whose nodes are pixels. A convolution replaces each pixel by a "
        "weighted sum of those nearby, and the colours are the weights: the kernel.",
        "Click another pixel. The same pattern moves with you.",
    ),
    TourStep(
        "The same filter on an irregular graph",
        f"{_FILTER}&example=sensor",
        "Here no two neighbourhoods are alike, so there is no pattern to slide. The same eight "
        "coefficients still give a kernel at every node, shaped by the edges around it.",
        "Click a node in a crowd, then a lonely one. The coefficients do not change.",
    ),
    TourStep(
        "Why K terms reach K−1 hops",
        f"{_FILTER}&rings=true&example=sensor&term=2&alone=true",
        "The nodes now sit on rings, by their hops from the centre. Term 0 is the signal itself, "
        "and each further term multiplies by the Laplacian once, which passes values along one "
        "edge.",
        "Press ▶ under “The recurrence” and watch one more ring light up with each term.",
        aids=("rings", "term", "alone"),
    ),
    TourStep(
        "Frequencies",
        "tab=Spectrum&example=sensor&mode=2",
        "A graph has waves too: the eigenvectors of its Laplacian, from smooth to rough. Any "
        "signal is a sum of them, and a filter multiplies each by a gain: its frequency response.",
        "Drag the slider under “Mode” to the right, and watch neighbours come to disagree.",
    ),
    TourStep(
        "Why Chebyshev",
        f"{_FILTER}&look=families&example=sensor",
        "A free gain for every wave takes 300 parameters and smears the kernel over the whole "
        "graph (left). A polynomial takes 8, is exactly local, and never computes a wave (right).",
        "Under “Look at”, pick “Two ways to break a filter”. Then raise K: plain powers of λ lose "
        "their digits, and Chebyshev's polynomials do not.",
    ),
    TourStep(
        "Matching",
        f"{_PAPER}&decision=0",
        "To pool, a network needs a smaller graph. Graclus visits each free node and merges it "
        "with the free neighbour of highest score; a node with none left stays a singleton.",
        "Press the → key, or Next on the left, to see each visit. Why is node 4 left alone?",
    ),
    TourStep(
        "The tree and its fake nodes",
        f"{_PAPER}&coarsening=pooling",
        "Each singleton gets a fake sibling, so that the merges form a full binary tree. In the "
        "tree's order, pooling a graph is pooling a row of numbers, and a fake node never wins.",
        "Switch between Max and Mean, and follow one value up the tree.",
    ),
    TourStep(
        "Training",
        "tab=Training&example=grid",
        "A ChebNet alternates these filters with this pooling, and learns the coefficients. This "
        "is the paper's network, on handwritten digits that it sees only as signals on a graph.",
        "Press Start, and watch the frequency responses take shape.",
    ),
)
