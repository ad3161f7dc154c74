"""Which settings make a difference to a run.

`Settings` holds a value for each, as a form does, so GCN too has a K. Whatever takes settings from
a user refuses those that would do nothing, and whatever shows them leaves those out.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict

from gcnn_engine.base.errors import InputError, Message, Remedy
from gcnn_engine.base.settings import declared
from gcnn_engine.nn.architecture import WEIGHTED, family_of, levels_needed, parse
from gcnn_engine.nn.families import FAMILIES
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.tasks.schema import Level, Objective, Schema
from gcnn_engine.training.tasks.task import Task

#: Values that ask for nothing, and so hold whether or not their setting applies.
_OFF = {"dropout": 0, "weight_decay": 0, "class_weights": "none"}


def unused(settings: Settings, task: Task | Schema) -> dict[str, Message]:
    """The ``settings`` that make no difference on ``task``, by name, each with the reason.

    >>> from gcnn_engine.training import karate_task
    >>> unused(Settings("GC4", family="gcn"), karate_task())["K"].cause
    'the family GCN has no K'
    """
    found: dict[str, Message] = {}
    for names, cause, *remedies in _reasons(settings, task):
        found = dict.fromkeys(names, Message(cause, *remedies)) | found
    return found


def in_effect(settings: Settings, task: Task | Schema) -> dict[str, object]:
    """The values of the ``settings`` that are not `unused` on ``task``, by name."""
    idle = unused(settings, task)
    return {name: value for name, value in asdict(settings).items() if name not in idle}


def described(settings: Settings, task: Task | Schema) -> str:
    """The network of ``settings`` in a few words, with its family and K if those count on ``task``.

    >>> from gcnn_engine.training import karate_task
    >>> [described(Settings("GC4", 3, name), karate_task()) for name in ("chebyshev", "gcn")]
    ['GC4 (Chebyshev, K=3)', 'GC4 (GCN)']
    """
    idle = unused(settings, task)
    parts = {"family": FAMILIES[settings.family].label, "K": f"K={settings.K}"}
    details = ", ".join(text for name, text in parts.items() if name not in idle)
    return f"{settings.architecture} ({details})" if details else settings.architecture


def check_used(names: Iterable[str], variants: Sequence[Settings], task: Task | Schema) -> None:
    """Refuse any of the settings ``names`` that is `unused` by all the ``variants`` on ``task``."""
    idle = [unused(settings, task) for settings in variants]
    for name in names:
        value, label = getattr(variants[0], name), declared(Settings)[name].label
        if all(name in each for each in idle) and (name, value) not in _OFF.items():
            why = idle[0][name]
            cause = f"The setting “{label}” would have no effect: {why.cause}. Leave it out."
            raise InputError(cause, *why.remedies)


def balances_classes(settings: Settings, task: Task | Schema) -> bool:
    """Whether ``settings`` weight the classes of ``task``."""
    return settings.class_weights == "balanced" and task.objective is not Objective.QUANTITIES


type _Reason = tuple[Iterable[str], str, *tuple[Remedy, ...]]


def _reasons(settings: Settings, task: Task | Schema) -> Iterator[_Reason]:
    """Names of settings, why they do nothing, and what would change that. The first one counts."""
    layers, network = parse(settings.architecture), settings.architecture
    kinds, per_node = [layer.kind for layer in layers], task.level.per_node
    ends_dense = not layers or [kind for kind in kinds if kind in WEIGHTED][-1:] == ["FC"]
    output_convolves = per_node and not ends_dense and settings.readout != "dense"
    convolves = output_convolves or "GC" in kinds or "C" in kinds
    yield from _of_the_family(settings, convolves, pools=levels_needed(layers) > 0)

    if not {"GC", "C", "FC"} & {*kinds}:
        yield ["activation"], f"{network} has no GC, C or FC layer for it to follow"
    if not per_node:
        yield ["readout"], "this task does not answer for each node"
    elif ends_dense:
        yield ["readout"], f"{network} ends in a dense layer already"
    if placed := [layer for layer in layers if layer.kind == "D"]:
        if all(layer.size for layer in placed):
            yield ["dropout"], f"each D of {network} has its own share"
    elif not per_node and "FC" not in kinds:
        yield ["dropout"], f"{network} has no FC layer for it to follow, and no D"
    if not settings.weight_decay:
        yield ["decay_on"], "the weight decay is 0"
    if settings.decay_on == "dense" and output_convolves and not {"FC", "L"} & {*kinds}:
        cause = f"it falls on dense layers, and {network} has none"
        yield ["weight_decay"], cause, Remedy("decay every weight", "decay_on", "all")
    if settings.optimizer != "sgd":
        yield ["momentum"], "only SGD takes it", Remedy("use SGD", "optimizer", "sgd")
    if task.level is Level.NODE:
        yield ["batch_size"], "every step takes the whole graph"
    if task.objective is Objective.QUANTITIES:
        yield ["class_weights"], "a regression has no classes"


def _of_the_family(settings: Settings, convolves: bool, pools: bool) -> Iterator[_Reason]:
    network, family = settings.architecture, family_of(settings.architecture, settings.family)
    takers = {name: key for key, each in FAMILIES.items() for name in each.options.values()}
    if family is not FAMILIES[settings.family]:
        yield ["family"], f"the C layers of {network} are ordinary convolutions"
    if not convolves:
        names = ["K", "kind", "lmax", "bias", *takers]
        yield names if pools else [*names, "family"], f"{network} has no convolution"
    if not pools:
        yield ["method"], f"{network} does not pool"
    elif family.pooling:
        yield ["method"], f"the family {family.label} pools in its own way"
    if not family.k_counts:
        ways = [] if family.on_pixels else [Remedy("use K terms", "family", "chebyshev")]
        yield ["K"], f"the family {family.label} has no K", *ways
    yield family.ignores, f"the family {family.label} does not depend on it"
    for name in sorted(takers.keys() - family.options.values()):
        way = Remedy("use one that does", "family", takers[name])
        yield [name], f"the family {family.label} does not take it", way
    if settings.kind != "normalized":
        yield ["lmax"], "the combinatorial Laplacian always has its own"
