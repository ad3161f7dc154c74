"""A network's shapes and what it would cost, before anything is built. This needs no torch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal

from gcnn_engine.base.errors import InputError, check_integer, counted
from gcnn_engine.base.limits import MAX_TERMS
from gcnn_engine.coarsening import Tree
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.laplacian import Kind
from gcnn_engine.nn.architecture import WEIGHTED, LayerSpec, family_of, levels_needed, parse
from gcnn_engine.nn.families import ConvSpec, Cost, Family

#: Bytes for the libraries' buffers, and for freed blocks that the allocator keeps.
_WORKSPACE = 128 * 2**20


@dataclass(frozen=True)
class Stage:
    """A layer in its place. It maps ``n_in`` channels to (nodes, channels) on ``level``."""

    layer: LayerSpec
    graph: Graph
    level: int
    n_in: int
    nodes: int
    channels: int
    cost: Cost

    @property
    def parameters(self) -> int:
        return self.cost.weights + (self.channels if self.layer.kind in WEIGHTED else 0)


@dataclass(frozen=True)
class Footprint:
    """The numbers that a network holds, counted from its shapes."""

    stages: tuple[Stage, ...]
    #: In one sample's input.
    inputs: int

    @property
    def parameters(self) -> int:
        return sum(stage.parameters for stage in self.stages)

    @property
    def model_bytes(self) -> int:
        """The weights and constants, in float32."""
        return 4 * (self.parameters + sum(stage.cost.constants for stage in self.stages))

    def step_bytes(self, batch_size: int) -> int:
        """What a step touches, with gradients for everything and Adam's two averages."""
        kept = self.inputs + sum(s.cost.activations + s.nodes * s.channels for s in self.stages)
        return self.model_bytes + 4 * (3 * self.parameters + 2 * kept * batch_size)

    @property
    def state_bytes(self) -> int:
        """One copy of the ``state_dict``."""
        return 4 * (self.parameters + sum(stage.cost.saved for stage in self.stages))

    def trainer_bytes(self, batch_size: int) -> int:
        """A step, and the best and the last state that early stopping holds."""
        return self.step_bytes(batch_size) + 2 * self.state_bytes

    def training_bytes(self, batch_size: int) -> int:
        """A run's peak, erring high: saving may copy the state and Adam's averages, and a copy of
        the state is made in passing."""
        spare = self.step_bytes(batch_size) // 4 + _WORKSPACE
        return self.trainer_bytes(batch_size) + 4 * self.state_bytes + spare


@dataclass(frozen=True)
class Blueprint:
    """Everything but the graph and its hierarchy that decides a network. See `build`."""

    layers: tuple[LayerSpec, ...]
    n_classes: int
    K: int
    in_channels: int
    family: Family
    per_node: bool = False
    kind: Kind = "normalized"
    lmax: float | Literal["estimate"] | None = None
    dropout: float = 0.0
    seed: int = 0
    activation: str = "relu"
    dense_output: bool = False
    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_integer("K", self.K, 1, MAX_TERMS)
        check_integer("in_channels", self.in_channels, 1)
        check_integer("n_classes", self.n_classes, 1)
        if not isinstance(share := self.dropout, Real) or not 0 <= share < 1:
            raise InputError(f"dropout is the share of units to drop, from 0 to below 1: {share}.")
        if self.per_node and any(layer.kind == "GAP" for layer in self.layers):
            raise InputError("A network that answers for every node cannot pool globally (GAP).")
        if self.per_node and sum(layer.levels for layer in self.layers):
            raise InputError(
                "A network that answers for every node cannot pool without unpooling: remove its "
                "P layers, or undo each with a U, as in GC16-P4-GC32-U4-GC16."
            )

    @property
    def output(self) -> LayerSpec:
        """The last layer: for nodes a convolution, unless a dense layer leads to it."""
        kinds = [layer.kind for layer in self.layers if layer.kind in WEIGHTED]
        convolves = self.per_node and self.layers and not self.dense_output and kinds[-1:] != ["FC"]
        return LayerSpec("GC" if convolves else "FC", int(self.n_classes))

    def spec(self, graph: Graph, n_in: int, n_out: int) -> ConvSpec:
        return ConvSpec(graph, n_in, n_out, int(self.K), self.kind, self.lmax)

    def footprint(self, graph: Graph, pool: Callable[[Graph, int, LayerSpec], Graph]) -> Footprint:
        """Follow a sample from ``graph``. ``pool(graph, level, layer)`` is where a P leads."""
        nodes, width, level, block_width = graph.n_nodes, int(self.in_channels), 0, 0
        inputs, stages, skips = nodes * width, [], []
        for layer in (*self.layers, self.output):
            if layer.kind == "FC" and not self.per_node:
                nodes, width = 1, nodes * width
            n_in, block_width = width, width if layer.opens else block_width
            cost = Cost(0, nodes * width)
            match layer.kind:
                case "GC" | "C":
                    cost, width = self.family.cost(self.spec(graph, n_in, layer.size)), layer.size
                case "FC" | "L":
                    cost, width = Cost(n_in * layer.size), layer.size
                case "P":
                    skips.append((graph, width))
                    graph = pool(graph, level, layer)
                    nodes, cost = graph.n_nodes, Cost(0, graph.n_nodes * width)
                case "U":
                    graph, skipped = skips.pop()
                    nodes, width = graph.n_nodes, n_in + skipped
                    cost = Cost(0, nodes * n_in)
                case "GAP":
                    nodes = 1
                case "LN" if width == 1:
                    raise InputError("LN would make a single channel constant. Move it, or use BN.")
                case "LN" | "BN":
                    cost = Cost(2 * width, nodes * width)
            if layer.closes and width != block_width:
                raise InputError(
                    f"The block that ends in {layer} takes {counted(block_width, 'channel')}"
                    f" but gives {width:,}. Make them equal, or put L{width} before it."
                )
            level += layer.levels
            stages.append(Stage(layer, graph, level, n_in, nodes, width, cost))
        return Footprint(tuple(stages), inputs)


def check_depth(layers: Sequence[LayerSpec], tree: Tree | None) -> None:
    """Refuse a ``tree`` that has too few levels for the poolings among ``layers``."""
    needed, held = levels_needed(layers), tree.levels if tree else 0
    if needed > held:
        raise InputError(
            f"The pooling layers use {counted(needed, 'level')}, but the tree has {held}. "
            f"Coarsen with levels={needed}."
        )


def estimate_memory(
    architecture: str,
    graph: Graph,
    tree: Tree | None = None,
    *,
    K: int = 25,
    batch_size: int = 100,
    in_channels: int = 1,
    n_classes: int = 10,
    family: str = "chebyshev",
    per_node: bool = False,
) -> int:
    """The bytes that training on batches of ``batch_size`` would need at its peak, erring high.

    Nothing is built. ``architecture``, ``graph``, ``K``, ``in_channels``, ``n_classes``, ``family``
    and ``per_node`` describe the network as for `build`, but pooling needs a ``tree``.

    >>> from gcnn_engine import grid_graph
    >>> round(estimate_memory("GC32", grid_graph(28)) / 2**20)
    182
    """
    layers, graphs = parse(architecture), tree.graphs if tree else [graph]
    check_depth(layers, tree)
    plan = Blueprint(layers, n_classes, K, in_channels, family_of(architecture, family), per_node)
    counts = plan.footprint(graph, lambda _, level, layer: graphs[level + layer.levels])
    return counts.training_bytes(check_integer("batch_size", batch_size, 1))
