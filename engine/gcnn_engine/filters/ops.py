"""The Chebyshev recurrences as torch operators, on any device.

Each takes a constant symmetric matrix M as its three CSR arrays: see `Operator`. The symmetry makes
`chebyshev_terms` and `chebyshev_sum` each other's derivative, and `chebyshev_series` its own.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import torch
from scipy import sparse
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from gcnn_engine.backends.base import Backend
from gcnn_engine.backends.ops import check_rows, custom_op
from gcnn_engine.backends.registry import backend_for
from gcnn_engine.backends.tensors import Constant
from gcnn_engine.base.foreign import check_compressed
from gcnn_engine.base.progress import report
from gcnn_engine.filters.recurrence import Step, clenshaw, fill_terms

type Csr = tuple[Tensor, Tensor, Tensor]


class Operator:
    """A constant symmetric sparse matrix. Copies share it, and its tensors are not saved."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        self.matrix, self.n_nodes = matrix, matrix.shape[0]
        self._parts = Constant(matrix.indptr), Constant(matrix.indices), Constant(matrix.data)

    def like(self, x: Tensor) -> Csr:
        """Its row starts, columns and values, with the device and precision of ``x``."""
        starts, columns, values = self._parts
        return starts.like(x, torch.int32), columns.like(x, torch.int32), values.like(x)

    def __deepcopy__(self, memo: object) -> "Operator":
        return self


_operators: WeakKeyDictionary[object, dict[int, Operator]] = WeakKeyDictionary()
_steps = WeakIdKeyDictionary()


def shared_operator(owner: object, matrix: sparse.csr_array) -> Operator:
    """The one `Operator` of ``matrix``, for as long as ``owner`` (a graph or Laplacian) lives."""
    known = _operators.setdefault(owner, {})
    return known.get(id(matrix)) or known.setdefault(id(matrix), Operator(matrix))


def step_of(backend: Backend, starts: Tensor, columns: Tensor, values: Tensor) -> Step[Any]:
    """The back end's step with this matrix, which is checked and prepared once."""
    known: tuple[Backend, Step[Any]] | None = _steps.get(values)
    if known is None or known[0] is not backend:
        check_compressed(starts, columns, len(values), (len(starts) - 1,) * 2)
        known = _steps[values] = backend, backend.step(starts, columns, values.detach())
    return known[1]


def _linear[F: Callable[..., Tensor]](
    fake: Callable[..., Tensor], adjoint: str
) -> Callable[[F], F]:
    """An operator that is linear in its first argument. ``adjoint`` names its transpose."""

    def save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.rest = inputs[1:]

    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return globals()[adjoint](gradient, *ctx.rest), None, None, None, None

    return custom_op(fake, backward, save)


def _blocks(backend: Backend, stack: Tensor) -> Any:
    K, nodes, batch, channels = stack.shape
    return backend.array(stack).reshape(K, nodes, batch * channels)


def _as_matrix(terms: Tensor, backend: Backend | None = None) -> Tensor:
    """From (K, nodes, batch, c) to (nodes · batch, K · c). With one channel, nothing is moved."""
    K, nodes, batch, channels = terms.shape
    if channels == 1:
        return terms.as_strided((nodes * batch, K), (1, nodes * batch))
    shape = (nodes * batch, K * channels)
    matrix = backend.empty(shape, terms.dtype) if backend else terms.new_empty(shape)
    matrix.view(nodes, batch, K, channels).copy_(terms.permute(1, 2, 0, 3))
    return matrix


@_linear(lambda x, K, *matrix: _as_matrix(x.new_empty(K, *x.shape)), adjoint="chebyshev_sum")
def chebyshev_terms(x: Tensor, K: int, starts: Tensor, columns: Tensor, values: Tensor) -> Tensor:
    """x ↦ [T_0(M)x, …, T_{K−1}(M)x], from (nodes, batch, c) to (nodes · batch, K · c)."""
    check_rows(x, starts.shape[0] - 1)
    backend = backend_for(x.device)
    terms = backend.empty((K, *x.shape), x.dtype)
    terms[0] = x
    fill_terms(step_of(backend, starts, columns, values), _blocks(backend, terms))
    return _as_matrix(terms, backend)


def _sum_shape(z: Tensor, K: int, starts: Tensor) -> tuple[int, int, int]:
    nodes = starts.shape[0] - 1
    return nodes, z.shape[0] // nodes, z.shape[1] // K


@_linear(lambda z, *rest: z.new_empty(_sum_shape(z, *rest[:2])), adjoint="chebyshev_terms")
def chebyshev_sum(z: Tensor, K: int, starts: Tensor, columns: Tensor, values: Tensor) -> Tensor:
    """[z_0, …, z_{K−1}] ↦ Σ_k T_k(M)z_k, from (nodes · batch, K · c) to (nodes, batch, c)."""
    backend, shape = backend_for(z.device), _sum_shape(z, K, starts)
    addends = backend.empty((K, *shape), z.dtype)
    addends.copy_(z.view(*shape[:2], K, shape[2]).permute(2, 0, 1, 3))
    blocks = _blocks(backend, addends)
    total = clenshaw(step_of(backend, starts, columns, values), lambda k: (1.0, blocks[k]), K)
    return backend.tensor(total.reshape(shape))


@_linear(lambda x, *rest: x.new_empty(x.shape), adjoint="chebyshev_series")
def chebyshev_series(
    x: Tensor, theta: Sequence[float], starts: Tensor, columns: Tensor, values: Tensor
) -> Tensor:
    """Σ_k θ_k T_k(M)x, for ``x`` of shape (nodes, …)."""
    check_rows(x, starts.shape[0] - 1)
    backend = backend_for(x.device)
    block = backend.array(x.contiguous()).reshape(x.shape[0], math.prod(x.shape[1:]))

    def addend(k: int) -> tuple[float, Any]:
        if len(theta) > 2:  # one hop, as in a GCN's layer, is no stage of the work
            report("Filtering", 1 - k / len(theta))
        return theta[k], block

    total = clenshaw(step_of(backend, starts, columns, values), addend, len(theta))
    return backend.tensor(total.reshape(x.shape))
