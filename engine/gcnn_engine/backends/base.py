"""What a back end supplies, written in torch's own operations so that any device can start here."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor

from gcnn_engine.backends.cpu_step import LONG_ROW
from gcnn_engine.base.limits import host_budget


class Differentiable(torch.autograd.Function):
    """An operation with a hand-written derivative. torch leaves ``apply`` without a type."""

    apply: Callable[..., Tensor]


@dataclass(frozen=True)
class RouteCosts:
    """What `routes.choose_route` weighs, in dense multiply-adds. These were measured on a CPU."""

    #: A sparse multiply-add, and moving one number through memory.
    sparse: float = 6
    memory: float = 30
    #: A layer with less work is quick either way, and keeps the recurrence's exact zeros.
    small_work: float = 50_000_000
    #: With more nodes, finding the eigenvectors takes longer than a short run gains from them.
    max_eigenbasis_nodes: int = 1_200


class TensorStep:
    """A `Step` by torch's sparse product, and a second one in float64 for any long rows."""

    def __init__(self, starts: Tensor, columns: Tensor, values: Tensor) -> None:
        n, lengths = len(starts) - 1, starts.diff()
        long = (lengths > LONG_ROW) & (values.dtype == torch.float32)
        self._long_rows = long.nonzero()[:, 0]
        if len(self._long_rows):
            theirs = long.repeat_interleave(lengths)
            self._long = _csr(lengths[long], columns[theirs], values[theirs].double(), n)
            lengths, columns, values = lengths * ~long, columns[~theirs], values[~theirs]
        self._matrix = _csr(lengths, columns, values, n)

    def __call__(
        self,
        out: Tensor,
        a: float,
        x: Tensor,
        minus: Tensor | None = None,
        plus: tuple[float, Tensor] | None = None,
    ) -> None:
        start = out.zero_() if minus is None else minus
        torch.addmm(start, self._matrix, x, beta=-1, alpha=a, out=out)
        if len(self._long_rows):
            out.index_add_(0, self._long_rows, (self._long @ x.double()).float(), alpha=a)
        if plus is not None:
            out.add_(plus[1], alpha=plus[0])

    def scaled(self, c: float, z: Tensor) -> Tensor:
        return z * c

    empty_like = staticmethod(torch.empty_like)


def _csr(lengths: Tensor, columns: Tensor, values: Tensor, n: int) -> Tensor:
    starts = torch.nn.functional.pad(lengths.cumsum(0, dtype=columns.dtype), (1, 0))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
        shape = (len(lengths), n)
        return torch.sparse_csr_tensor(starts, columns, values, shape, check_invariants=False)


def plain_matmul(a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    """``a @ b + bias`` for two matrices, of which ``a`` may be sparse."""
    if bias is None:
        return a @ b
    return torch.addmm(bias, a, b) if a.layout == torch.strided else a @ b + bias


class Backend:
    """The work on one ``device``. A subclass replaces what its device does better."""

    #: From a tensor to the kind of array that `step` works on, and back, without a copy.
    array: Callable[[Tensor], Any] = staticmethod(Tensor.detach)
    tensor: Callable[[Any], Tensor] = staticmethod(Tensor.detach)
    matmul = staticmethod(plain_matmul)
    costs: ClassVar[RouteCosts] = RouteCosts()

    def __init__(self, device: torch.device) -> None:
        self.device = device

    def why_unavailable(self) -> str | None:
        """Why nothing can run on the device, as a sentence; None if it works."""
        return None

    @property
    def memory_budget(self) -> int:
        """The bytes that one computation may need."""
        return host_budget()

    def step(self, starts: Tensor, columns: Tensor, values: Tensor) -> Any:
        """The recurrence's `Step` with the square matrix that these CSR arrays describe."""
        return TensorStep(starts, columns, values)

    def empty(self, shape: tuple[int, ...], dtype: torch.dtype) -> Tensor:
        return torch.empty(shape, dtype=dtype, device=self.device)

    def max_pool(self, x: Tensor, starts: Tensor, members: Tensor) -> tuple[Tensor, Tensor]:
        """Each cluster's max of (nodes, width) ``x``, and as int32 the first node that holds it.

        Cluster c has the nodes ``members[starts[c] : starts[c + 1]]``. A NaN always wins.
        """
        in_order = torch.repeat_interleave(starts.diff(), output_size=len(x)).long()
        clusters = torch.empty_like(in_order).index_put_((members,), in_order)
        index, shape = clusters[:, None].expand_as(x), (len(starts) - 1, x.shape[1])
        best = x.new_empty(shape).scatter_reduce(0, index, x, "amax", include_self=False)
        nodes = torch.arange(len(x), dtype=torch.int32, device=x.device)[:, None]
        holders = torch.where((x == best[clusters]) | x.isnan(), nodes, len(x))
        winners = nodes.new_full(shape, len(x)).scatter_reduce(0, index, holders, "amin")
        return x.gather(0, winners.long()), winners

    def max_unpool(self, y: Tensor, winners: Tensor, starts: Tensor, members: Tensor) -> Tensor:
        """(nodes, width) zeros, but for each of the (clusters, width) ``y`` at its winner."""
        return y.new_zeros(len(members), y.shape[1]).scatter_(0, winners.long(), y)
