"""The controls that every comparison has: no graph, a rewired one, and a linear model."""

from dataclasses import replace
from enum import Enum

from gcnn_engine.nn.architecture import parse
from gcnn_engine.nn.families import FAMILIES
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.tasks.task import Task


class Control(Enum):
    """Each has the ``label`` of its row, and the ``phrase`` for it in a sentence."""

    NO_GRAPH = "No graph", "a network with no graph"
    REWIRED = "Rewired graph", "a rewired graph"
    LINEAR = "Linear model", "a linear model with no graph"

    def __init__(self, label: str, phrase: str) -> None:
        self.label, self.phrase = label, phrase


def uses_edges(settings: Settings) -> bool:
    """Whether the network of these ``settings`` has a convolution that follows the graph."""
    convolves = any(layer.kind == "GC" for layer in parse(settings.architecture))
    return convolves and FAMILIES[settings.family].uses_edges


def without_graph(task: Task, settings: Settings, parameters: int) -> Settings:
    """The network nearest to ``settings`` that knows nothing of the edges, and so does not pool.

    If the ``task`` answers for each node, it is the same layers with no propagation. Otherwise it
    is the dense layers alone or, if there are none, one with about so many ``parameters``.
    """
    layers = parse(settings.architecture)
    if task.per_node:
        # P1 and U1 merge no nodes, and keep the skip connections.
        words = [str(replace(layer, size=1) if layer.levels else layer) for layer in layers]
    else:
        width = parameters // (task.graph.n_nodes * task.channels + task.n_outputs)
        words = [f"FC{layer.size}" for layer in layers if layer.kind == "FC"]
        words = words or [f"FC{min(max(width, 16), 2048)}"]
    return replace(settings, architecture="-".join(words), family="perceptron")
