"""Everything that decides a run, apart from its data.

The command line's help is made from this module, so it imports no numerical library.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from gcnn_engine.base.limits import MAX_TERMS
from gcnn_engine.base.settings import setting, validate
from gcnn_engine.coarsening import DEFAULT_METHOD, METHODS
from gcnn_engine.nn.architecture import PAPER, parse
from gcnn_engine.nn.families import FAMILIES

if TYPE_CHECKING:
    from gcnn_engine.filters.spectral import Over
    from gcnn_engine.graphs.laplacian import Kind

MAX_EPOCHS = 10_000


def _labels(registry: Mapping[str, Any]) -> Callable[[], dict[str, str]]:
    return lambda: {name: entry.label for name, entry in registry.items()}


@dataclass(frozen=True)
class Settings:
    """A network and how it is trained. Vary one with `dataclasses.replace`.

    Each field is declared with its label, its meaning, and its range or choices.

    >>> Settings(learning_rate=0.1, decay=0.5).rate_in(epoch=2)
    0.025
    """

    architecture: str = setting(
        PAPER,
        "Architecture",
        "GC is a graph convolution, P a pooling and FC a dense layer; each has its size.",
    )
    K: int = setting(25, "K", "Terms of each filter, which reach K−1 hops.", bounds=(1, MAX_TERMS))
    family: str = setting(
        "chebyshev",
        "Filter family",
        "The kind of filter that GC stands for.",
        choices=_labels(FAMILIES),
    )
    kind: "Kind" = setting(
        "normalized",
        "Laplacian",
        "The Laplacian that the filters are polynomials of.",
        choices={"normalized": "Normalised", "combinatorial": "Combinatorial"},
    )
    method: str = setting(
        DEFAULT_METHOD,
        "Coarsening method",
        "How the graph is coarsened for pooling.",
        choices=_labels(METHODS),
    )
    optimizer: str = setting(
        "adam",
        "Optimiser",
        "How a gradient becomes a step.",
        choices={"adam": "Adam", "sgd": "SGD with momentum"},
    )
    learning_rate: float = setting(
        0.002, "Learning rate", "The size of a step.", bounds=(0, None), open="low", step=0.001
    )
    momentum: float = setting(
        0.9, "Momentum", "What SGD keeps of its last step.", bounds=(0, 1), open="high", step=0.05
    )
    decay: float = setting(
        0.95, "Rate decay", "Multiplies the rate each epoch.", bounds=(0, 1), open="low", step=0.01
    )
    weight_decay: float = setting(
        5e-4, "Weight decay", "The loss gains this much of ½‖w‖².", bounds=(0, None), step=1e-4
    )
    dropout: float = setting(
        0.5, "Dropout", "The share of units left out.", bounds=(0, 1), open="high", step=0.1
    )
    init: Literal["faint", "glorot", "paper"] = setting(
        "faint",
        "Initial weights",
        "Faint is Glorot's with a weak first convolution, so that its filters show what was "
        "learnt. The paper's have a deviation of 0.1.",
        choices={"faint": "Faint filters", "glorot": "Glorot", "paper": "The paper's"},
    )
    batch_size: int = setting(100, "Batch size", "Samples in each step.", bounds=(1, None))
    epochs: int = setting(10, "Epochs", "Passes through the training data.", bounds=(1, MAX_EPOCHS))
    seed: int = setting(
        0, "Seed", "Decides the weights, batches and coarsening.", bounds=(0, 2**63 - 1)
    )
    device: str = setting("auto", "Device", "cpu, cuda, or auto, which is CUDA when there is one.")
    bias: bool = setting(True, "Bias", "Whether the convolutions have biases.")
    activation: Literal["relu", "tanh"] = setting(
        "relu", "Activation", "Follows each hidden layer.", choices={"relu": "ReLU", "tanh": "tanh"}
    )
    readout: Literal["graph", "dense"] = setting(
        "graph",
        "Readout",
        "The last layer of a network that answers for each node.",
        choices={"graph": "One more convolution", "dense": "A linear map"},
    )
    lmax: Literal["estimate"] | None = setting(
        None,
        "Largest eigenvalue",
        "Use the graph's own, in place of 2, for the normalised Laplacian.",
        choices={"estimate": "The graph's own"},
    )
    decay_on: str = setting(
        "dense",
        "Weight decay on",
        "The weights that the weight decay falls on.",
        choices={"dense": "The dense layers", "first": "The first layer", "all": "Everything"},
    )
    patience: int = setting(
        0,
        "Patience",
        "Stop when the validation loss passes its mean over so many epochs; 0 never does.",
        bounds=(0, MAX_EPOCHS),
    )
    keep: str = setting(
        "last",
        "Weights to keep",
        "Those of the last step, or those of the lowest validation loss.",
        choices={"last": "The last", "best": "Best on validation"},
    )
    modes: int | None = setting(
        None, "Fourier modes", "For spectral families: only the lowest so many.", bounds=(1, None)
    )
    spline_over: "Over" = setting(
        "index",
        "Spline over",
        "For Spline: what its points are spread evenly over.",
        choices={"index": "The modes' index", "eigenvalue": "The eigenvalues"},
    )
    shared: bool = setting(
        False, "Shared filter", "For Chebyshev by interpolation: all channels share one filter."
    )

    class_weights: Literal["none", "balanced"] = setting(
        "none",
        "Class weights",
        "Balanced makes a rare class weigh as much in the loss as a common one.",
        choices={"none": "Every row the same", "balanced": "Balanced"},
    )

    def __post_init__(self) -> None:
        parse(self.architecture)
        validate(self)

    def rate_in(self, epoch: int) -> float:
        """The learning rate in ``epoch``, counted from 0."""
        return self.learning_rate * self.decay**epoch
