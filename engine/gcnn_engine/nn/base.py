"""What the layers have in common: the tensors they take, and the structure they save."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from typing import Any

import torch
from torch import Tensor

from gcnn_engine.base.errors import InputError, check_integer
from gcnn_engine.base.foreign import check_indices
from gcnn_engine.base.limits import check_memory


class Structured(torch.nn.Module):
    """A module whose weights mean something only with some structure, which is saved with them."""

    def structure(self) -> dict[str, Tensor]:
        """The extra entries of the ``state_dict``."""
        return {}

    def load_structure(self, saved: dict[str, Tensor]) -> None:
        """Take on a ``saved`` structure that differs from this module's, or raise `InputError`."""
        raise InputError(f"These weights were saved with another {' or '.join(saved)}.")

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        super()._save_to_state_dict(destination, prefix, keep_vars)
        destination.update({prefix + name: value for name, value in self.structure().items()})

    def _load_from_state_dict(self, state_dict: Any, prefix: str, *rest: Any) -> None:
        own = self.structure()
        missing_keys = rest[2]
        missing_keys += [prefix + name for name in own if prefix + name not in state_dict]
        saved = {name: state_dict.pop(prefix + name, value).cpu() for name, value in own.items()}
        if not all(torch.equal(saved[name], value) for name, value in own.items()):
            self.load_structure(saved)
        super()._load_from_state_dict(state_dict, prefix, *rest)


def check_tensor(x: object, n_nodes: int) -> None:
    if not isinstance(x, Tensor) or x.ndim not in (2, 3) or x.shape[-2] != n_nodes:
        given = tuple(x.shape) if isinstance(x, Tensor) else f"a {type(x).__name__}"
        raise InputError(
            f"Expected a tensor of shape (batch, {n_nodes}, channels) or ({n_nodes}, channels), "
            f"not {given}."
        )
    if x.is_complex():
        raise InputError("The input must be real.")
    check_indices(x)


def node_major(compute: Callable[[Tensor], Tensor], x: Tensor, n_nodes: int) -> Tensor:
    """Run ``compute``, which works on (nodes, batch, channels), on a tensor as users give it.

    As with torch's ``channels_last``, the result is laid out as the input is. A network therefore
    turns its input node-major once, and no layer after that has to move anything.
    """
    check_tensor(x, n_nodes)
    x = x.to_dense()
    if x.ndim == 2:
        return compute(x.unsqueeze(1)).squeeze(1)
    y = compute(x.transpose(0, 1)).transpose(0, 1)
    return y if x.transpose(0, 1).is_contiguous() else y.contiguous()


def own_precision(x: Tensor) -> AbstractContextManager[Any]:
    """A block that autocast leaves alone."""
    kind = x.device.type
    return torch.autocast(kind, enabled=False) if torch.is_autocast_enabled(kind) else nullcontext()


class Weighted(Structured):
    """A layer with a ``weight``, drawn uniformly as Glorot and Bengio advise, and a zero bias."""

    def __init__(
        self,
        shape: tuple[int, ...],
        n_in: int,
        fans: tuple[float, int],
        bias: bool,
        generator: torch.Generator | None,
    ) -> None:
        super().__init__()
        check_memory(4 * math.prod(shape), "The layer's weights", "Use fewer channels or terms.")
        self._bound = math.sqrt(6 / sum(fans))
        self.in_channels = n_in
        self.weight = torch.nn.Parameter(torch.empty(shape))
        self.bias = torch.nn.Parameter(torch.empty(fans[1])) if bias else None
        Weighted.reset_parameters(self, generator)

    def reset_parameters(self, generator: torch.Generator | None = None) -> None:
        """Draw the weights again, with ``generator`` or else with torch's global one."""
        torch.nn.init.uniform_(self.weight, -self._bound, self._bound, generator=generator)
        if self.bias is not None:
            torch.nn.init.zeros_(self.bias)

    def checked(self, x: Tensor) -> Tensor:
        """``x`` in the precision of the weights. Integers, and halves under autocast, convert."""
        if x.shape[-1] != self.in_channels:
            raise InputError(
                f"The layer has in_channels={self.in_channels}, but the input has {x.shape[-1]}."
            )
        dtype, device = self.weight.dtype, self.weight.device
        if dtype not in (torch.float32, torch.float64):
            raise InputError(
                f"The layer's weights are {dtype}, too coarse for these layers. Keep them in "
                "float32 or float64; under torch.autocast the layer stays in that precision."
            )
        converts = not x.is_floating_point() or torch.is_autocast_enabled(device.type)
        if x.device != device or (x.dtype != dtype and not converts):
            raise InputError(
                f"The input is {x.dtype} on {x.device}, but the layer is {dtype} on {device}. "
                "Convert one of them with .to()."
            )
        return x.to(dtype)


class GraphConv(Weighted):
    """A convolution on a fixed graph of ``n_nodes``. A subclass defines `convolve`.

    It maps (batch, nodes, ``in_channels``) to (batch, nodes, ``out_channels``), and adds a ``bias``
    if asked. ``generator`` draws ``weight``, which is (``taps``, in, out), or (in, out) for None.
    Its scale suits outputs that add up ``reach`` values of each input channel.
    """

    #: The most hops that a kernel spans, if there is such a limit.
    hops: int | None = None

    def __init__(
        self,
        n_nodes: int,
        in_channels: int,
        out_channels: int,
        *,
        taps: int | None,
        reach: float,
        bias: bool,
        generator: torch.Generator | None,
    ) -> None:
        n_in = check_integer("in_channels", in_channels, 1)
        n_out = check_integer("out_channels", out_channels, 1)
        shape = (n_in, n_out) if taps is None else (taps, n_in, n_out)
        super().__init__(shape, n_in, (reach * n_in, n_out), bias, generator)
        self.n_nodes, self.out_channels = n_nodes, n_out

    def forward(self, x: Tensor) -> Tensor:
        """From (batch, nodes, in) ``x`` to (batch, nodes, out), or from (nodes, in), sparse too."""
        check_tensor(x, self.n_nodes)
        x = self.checked(x)
        with own_precision(x):
            return node_major(self.convolve, x, self.n_nodes)

    def convolve(self, x: Tensor) -> Tensor:
        """From a checked (nodes, batch, in) ``x`` to (nodes, batch, out), bias included."""
        raise NotImplementedError

    def kernels(self, node: int, sources: slice = slice(None)) -> Tensor:
        """The (nodes, in, out) answers, without bias, to an impulse at ``node`` in each of the
        input channels ``sources``."""
        channels = torch.arange(self.in_channels)[sources]
        impulses = self.weight.new_zeros(self.n_nodes, len(channels), self.in_channels)
        node = check_integer("The node", node, 0, self.n_nodes - 1)
        impulses[node, torch.arange(len(channels)), channels] = 1
        unbiased = copy(self)  # subtracting the bias afterwards would round small values
        unbiased._parameters = self._parameters | {"bias": None}
        return unbiased.convolve(impulses)

    def responses(self) -> tuple[Tensor, Tensor] | None:
        """Ascending frequencies, and the (frequencies, in, out) gains of the filters at them.

        None for a layer that is not a function of one symmetric operator.
        """
        return None

    def extra_repr(self) -> str:
        return f"{self.in_channels}, {self.out_channels}, nodes={self.n_nodes}"
