"""The settings of the next run, as parameters."""

from collections.abc import Callable
from dataclasses import fields, replace
from functools import partial
from typing import Any

import param

from gcnn_engine.nn.families import FAMILIES
from gcnn_engine.training.protocols import PAPER_PROTOCOL
from gcnn_engine.training.settings import MAX_EPOCHS, Settings
from viz_gcnn.state.base import TabState
from viz_gcnn.state.workspace import MAX_K, Workspace

#: The coarsening method is the workspace's.
SETTINGS = [field.name for field in fields(Settings) if field.name != "method"]
_PAPERS_RECIPE = (
    "optimizer learning_rate momentum decay weight_decay dropout init batch_size epochs"
)
_DEFAULT = Settings()


def choice(doc: str, objects: dict[str, Any], **options: Any) -> Any:
    return param.Selector(objects=objects, doc=doc, **options)


class SettingsState(TabState):
    """Each is described in `Settings`. They change the next run, never one that has begun.

    Bounds are soft, so that a bad number is refused in words, when the network is built.
    """

    architecture = param.String(
        _DEFAULT.architecture,
        doc="GC is a graph convolution, P a pooling and FC a dense layer; each has its size.",
    )
    K = param.Integer(_DEFAULT.K, bounds=(1, MAX_K), doc="Terms of each filter.")
    family = choice("What kind of filter GC means.", {f.label: n for n, f in FAMILIES.items()})
    kind = choice(
        "The Laplacian that the filters are polynomials of.",
        {"Normalised": "normalized", "Combinatorial": "combinatorial"},
    )
    optimizer = choice(
        "How a gradient becomes a step.", {"Adam": "adam", "SGD with momentum": "sgd"}
    )
    learning_rate = param.Number(_DEFAULT.learning_rate, step=0.001, doc="The size of a step.")
    momentum = param.Number(_DEFAULT.momentum, step=0.05, doc="What SGD keeps of its last step.")
    decay = param.Number(_DEFAULT.decay, step=0.01, doc="Multiplies the rate after each epoch.")
    weight_decay = param.Number(
        _DEFAULT.weight_decay, step=0.0001, doc="The cost of large weights."
    )
    dropout = param.Number(_DEFAULT.dropout, step=0.1, doc="The share of units left out of a step.")
    init = choice(
        "Faint filters show what was learnt, and not the random start.",
        {"Faint filters": "faint", "Glorot": "glorot", "The paper's": "paper"},
    )
    batch_size = param.Integer(
        _DEFAULT.batch_size, softbounds=(1, None), doc="Samples in each step."
    )
    epochs = param.Integer(
        _DEFAULT.epochs, softbounds=(1, MAX_EPOCHS), doc="Passes through the training data."
    )
    seed = param.Integer(
        _DEFAULT.seed, softbounds=(0, None), doc="Decides the weights, batches and coarsening."
    )
    keep = choice(
        "The weights that a finished run keeps.", {"The last": "last", "Best on validation": "best"}
    )
    patience = param.Integer(
        0,
        softbounds=(0, MAX_EPOCHS),
        doc="Stop when the validation loss passes its mean over so many epochs; 0 never does.",
    )
    activation = choice("What follows each hidden layer.", {"ReLU": "relu", "tanh": "tanh"})
    device = param.String(_DEFAULT.device)
    bias = param.Boolean(_DEFAULT.bias)
    readout = param.String(_DEFAULT.readout)
    lmax = param.Parameter(_DEFAULT.lmax)
    decay_on = param.String(_DEFAULT.decay_on)
    modes = param.Parameter(_DEFAULT.modes)
    spline_over = param.String(_DEFAULT.spline_over)
    shared = param.Boolean(_DEFAULT.shared)

    def __init__(self, workspace: Workspace, **settings: Any) -> None:
        super().__init__(workspace, **settings)
        #: What the data calls for, and what was asked for before any data had loaded.
        self._usual, self._asked = _DEFAULT, set(settings)
        self._asking: Any = self.param.watch(
            lambda *events: self._asked.update(event.name for event in events),
            SETTINGS,
            onlychanged=False,
        )

    def next_settings(self) -> Settings:
        return self._chosen()()

    def _chosen(self) -> Callable[[], Settings]:
        """For a job to call, so that a bad value becomes a notice on the page."""
        values = {name: getattr(self, name) for name in SETTINGS}
        return partial(Settings, method=self.workspace.method, **values)

    def use_paper_protocol(self) -> None:
        """Take the optimiser settings of the ChebNet authors' MNIST notebook."""
        self.param.update({name: getattr(PAPER_PROTOCOL, name) for name in _PAPERS_RECIPE.split()})

    def _suggest(self, usual: Settings, K: int | None = None) -> None:
        """Take the settings that suit newly loaded data, with ``K`` if one was advised."""
        asked, self._asked = self._asked, set()
        if self._asking:
            self.param.unwatch(self._asking)
            self._asking = None
        if usual != self._usual:
            self._usual = usual
            self._take(replace(usual, K=K or usual.K), but=asked)

    def _take(self, settings: Settings, but: set[str] | None = None) -> None:
        names = set(SETTINGS) - {"device"} - (but or set())
        values = {name: getattr(settings, name) for name in names}
        self.param.update(values | ({"K": min(settings.K, MAX_K)} if "K" in names else {}))

    def _default(self, name: str) -> Any:
        return getattr(self._usual, name) if name in SETTINGS else super()._default(name)
