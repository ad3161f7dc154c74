"""The ordinary CNN's layers, on the same (batch, nodes, channels) tensors as the graph layers."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from gcnn_engine.backends.tensors import Constant
from gcnn_engine.base.errors import InputError
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.nn.base import GraphConv
from gcnn_engine.nn.families import WINDOW


class GridConv(GraphConv):
    """A 5×5 convolution with zero padding, on the pixels of a ``graph`` from `grid_graph`.

    It maps (batch, pixels, ``in_channels``) to (batch, pixels, ``out_channels``), with a ``bias``
    if asked. ``generator`` draws ``weight``, which is (25, in, out) in reading order.
    """

    def __init__(
        self,
        graph: Graph,
        in_channels: int,
        out_channels: int,
        bias: bool = True,
        *,
        generator: torch.Generator | None = None,
    ) -> None:
        self.grid_shape = _grid_shape(graph)
        sizes = graph.n_nodes, in_channels, out_channels
        super().__init__(*sizes, taps=WINDOW**2, reach=WINDOW**2, bias=bias, generator=generator)

    def convolve(self, x: Tensor) -> Tensor:
        windows = self.weight.permute(2, 1, 0).unflatten(2, (WINDOW, WINDOW))
        windows = windows.clone(memory_format=torch.channels_last)
        images = x.permute(1, 2, 0).unflatten(2, self.grid_shape)
        maps = functional.conv2d(images, windows, self.bias, padding=WINDOW // 2)
        return maps.flatten(2).permute(2, 0, 1)


class GridPool(torch.nn.Module):
    """The max over blocks of ``size`` pixels of ``graph``: 2×2 for 4, and 1×2 for 2. It maps ``x``
    from (batch, pixels, channels) to (batch, blocks, channels), on the edgeless grid ``coarse``."""

    def __init__(self, graph: Graph, size: int) -> None:
        super().__init__()
        self.grid_shape = rows, columns = _grid_shape(graph)
        height = 1 << (size.bit_length() - 1) // 2
        self.block = min(height, rows), min(size // height, columns)
        shape = -(-rows // self.block[0]), -(-columns // self.block[1])
        self.coarse: Graph = Graph(sparse.csr_array((shape[0] * shape[1],) * 2), grid_shape=shape)
        row, column = np.indices(self.grid_shape).reshape(2, -1)
        self.clusters = Constant(row // self.block[0] * shape[1] + column // self.block[1])

    def forward(self, x: Tensor) -> Tensor:
        images = x.mT.unflatten(-1, self.grid_shape)
        return functional.max_pool2d(images, self.block, ceil_mode=True).flatten(-2).mT

    def extra_repr(self) -> str:
        return "{}×{}".format(*self.block)


def _grid_shape(graph: Graph) -> tuple[int, int]:
    if graph.grid_shape is None:
        raise InputError(
            "An ordinary convolution needs the pixels of an image, as grid_graph gives. "
            "On other graphs, use a graph convolution (GC)."
        )
    return graph.grid_shape
