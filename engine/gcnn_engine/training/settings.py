"""Everything that decides a run, apart from its data."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Literal, get_args

from gcnn_engine.base.errors import InputError, check_choice, check_integer
from gcnn_engine.base.limits import MAX_TERMS
from gcnn_engine.coarsening import METHODS
from gcnn_engine.filters.spectral import Over
from gcnn_engine.graphs.laplacian import Kind
from gcnn_engine.nn.architecture import FAMILIES, PAPER, parse

Optimizer = Literal["adam", "sgd"]
Init = Literal["faint", "glorot", "paper"]
Activation = Literal["relu", "tanh"]
Readout = Literal["graph", "dense"]
DecayOn = Literal["dense", "first", "all"]
Keep = Literal["last", "best"]

MAX_EPOCHS = 10_000


@dataclass(frozen=True)
class Settings:
    """A network and the recipe that trains it. Vary one with `dataclasses.replace`.

    >>> Settings(learning_rate=0.1, decay=0.5).rate_in(epoch=2)
    0.025
    """

    architecture: str = PAPER
    K: int = 25
    family: str = "chebyshev"
    kind: Kind = "normalized"
    #: How the graph is coarsened for pooling.
    method: str = "graclus"
    optimizer: Optimizer = "adam"
    learning_rate: float = 0.002
    #: Used by SGD only.
    momentum: float = 0.9
    #: What the learning rate is multiplied by after each epoch.
    decay: float = 0.95
    #: The loss gains weight_decay · ½‖w‖² over the parameters that ``decay_on`` names.
    weight_decay: float = 5e-4
    dropout: float = 0.5
    #: "faint" is Glorot's with a weak first convolution, so that its filters show what was learnt
    #: and not the random start. "paper": weights of deviation 0.1, cut off at 0.2; biases of 0.1.
    init: Init = "faint"
    batch_size: int = 100
    epochs: int = 10
    seed: int = 0
    #: "auto" is CUDA when there is one.
    device: str = "auto"
    #: Whether the convolutions have biases.
    bias: bool = True
    activation: Activation = "relu"
    #: The last layer of a network that labels nodes: one more convolution, or a linear map.
    readout: Readout = "graph"
    #: None is 2 for the normalised Laplacian; "estimate" is the graph's own largest eigenvalue.
    lmax: Literal["estimate"] | None = None
    #: What the weight decay falls on: the dense layers, the first layer's weights, or everything.
    decay_on: DecayOn = "dense"
    #: Stop when the validation loss is above its mean over this many epochs; 0 never stops early.
    patience: int = 0
    #: The weights that a finished run keeps: the last, or those of lowest validation loss.
    keep: Keep = "last"
    #: For Non-Param and Spline: how many of the lowest Fourier modes to use; None is all.
    modes: int | None = None
    #: For Spline: whether its points are spread over the modes' "index" or "eigenvalue".
    spline_over: Over = "index"
    #: For Chebyshev by interpolation: whether all channels share one filter.
    shared: bool = False

    def __post_init__(self) -> None:
        parse(self.architecture)
        check_choice("family", self.family, FAMILIES)
        check_choice("kind", self.kind, get_args(Kind))
        check_choice("method", self.method, METHODS)
        check_choice("optimizer", self.optimizer, get_args(Optimizer))
        check_choice("init", self.init, get_args(Init))
        check_choice("activation", self.activation, get_args(Activation))
        check_choice("readout", self.readout, get_args(Readout))
        check_choice("decay_on", self.decay_on, get_args(DecayOn))
        check_choice("keep", self.keep, get_args(Keep))
        check_choice("spline_over", self.spline_over, get_args(Over))
        check_choice("lmax", self.lmax or "estimate", ["estimate"])
        check_integer("The patience", self.patience, 0, MAX_EPOCHS)
        check_integer("The number of modes", 1 if self.modes is None else self.modes, 1)
        check_integer("K", self.K, 1, MAX_TERMS)
        check_integer("The batch size", self.batch_size, 1)
        check_integer("The number of epochs", self.epochs, 1, MAX_EPOCHS)
        check_integer("The seed", self.seed, 0, 2**63 - 1)
        _check("The learning rate", self.learning_rate, "above 0", lambda v: 0 < v < math.inf)
        _check("The momentum", self.momentum, "from 0 to below 1", lambda v: 0 <= v < 1)
        _check("The dropout", self.dropout, "from 0 to below 1", lambda v: 0 <= v < 1)
        _check("The decay", self.decay, "above 0 and at most 1", lambda v: 0 < v <= 1)
        _check("The weight decay", self.weight_decay, "of 0 or more", lambda v: 0 <= v < math.inf)

    def rate_in(self, epoch: int) -> float:
        return self.learning_rate * self.decay**epoch


def _check(name: str, value: object, span: str, within: Callable[[float], bool]) -> None:
    if not isinstance(value, Real) or not within(float(value)):
        raise InputError(f"{name} must be a number {span}, not {value}.")


#: The MNIST recipe of the ChebNet authors' notebook.
PAPER_PROTOCOL = Settings(optimizer="sgd", learning_rate=0.02, init="paper", epochs=20)

#: The recipe of Kipf and Welling's citation experiments.
GCN_PROTOCOL = Settings(
    "GC16",
    K=3,
    family="gcn",
    learning_rate=0.01,
    decay=1.0,
    init="glorot",
    epochs=200,
    bias=False,
    decay_on="first",
    patience=10,
)
