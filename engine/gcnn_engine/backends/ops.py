"""How the engine's torch operators (``torch.ops.gcnn``) are defined, and those of max pooling."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

import torch
from torch import Tensor
from torch.utils._python_dispatch import is_in_torch_dispatch_mode

from gcnn_engine.backends.registry import backend_for
from gcnn_engine.base.errors import InputError

# torch.library.custom_op costs more for each call, and its first call imports the compiler.
_library = torch.library.Library("gcnn", "FRAGMENT")


def custom_op[F: Callable[..., Any]](
    fake: Callable[..., Any], backward: Callable[..., Any], save: Callable[..., None]
) -> Callable[[F], F]:
    """Make a function an operator, with its shape rule (``fake``) and its gradient.

    ``save`` and ``backward`` are `torch.library.register_autograd`'s ``setup_context`` and formula.
    The dispatcher would add a fifth to a small layer's time, so a call goes through it only when
    something may trace it. Other calls run the same three functions directly.
    """

    def define(function: F) -> F:
        name = function.__name__
        _library.define(name + torch.library.infer_schema(function, mutates_args=()))
        _library.impl(name, function, "CompositeExplicitAutograd")
        torch.library.register_fake(f"gcnn::{name}", fake, lib=_library)
        torch.library.register_autograd(f"gcnn::{name}", backward, setup_context=save, lib=_library)
        registered = getattr(torch.ops.gcnn, name).default

        def forward(ctx: Any, *inputs: Any) -> Any:
            save(ctx, inputs, output := function(*inputs))
            return output

        methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
        direct: Any = type(name, (torch.autograd.Function,), methods)

        @wraps(function)
        def call(x: Tensor, *rest: Any) -> Any:
            traced = torch.compiler.is_compiling() or is_in_torch_dispatch_mode()
            plain = type(x) is Tensor and not x.is_meta and not traced
            return direct.apply(x, *rest) if plain else registered(x, *rest)

        return cast(F, call)

    return define


def _pooled(x: Tensor, starts: Tensor, members: Tensor) -> tuple[Tensor, Tensor]:
    shape = (starts.shape[0] - 1, x.shape[1])
    return x.new_empty(shape), x.new_empty(shape, dtype=torch.int32)


def _save_winners(ctx: Any, inputs: tuple[Tensor, ...], output: tuple[Tensor, Tensor]) -> None:
    ctx.save_for_backward(output[1], *inputs[1:])
    ctx.set_materialize_grads(False)  # or each backward pass would fill zeros for the winners


def _pool_gradient(ctx: Any, dy: Tensor | None, _: None) -> tuple[Tensor | None, None, None]:
    return None if dy is None else max_unpool(dy, *ctx.saved_tensors), None, None


@custom_op(fake=_pooled, save=_save_winners, backward=_pool_gradient)
def max_pool(x: Tensor, starts: Tensor, members: Tensor) -> tuple[Tensor, Tensor]:
    """See `Backend.max_pool`."""
    check_rows(x, members.shape[0])
    return backend_for(x.device).max_pool(x, starts, members)


@custom_op(
    fake=lambda y, winners, starts, members: y.new_empty(members.shape[0], y.shape[1]),
    save=lambda ctx, inputs, output: ctx.save_for_backward(inputs[1]),
    backward=lambda ctx, dx: (dx.gather(0, ctx.saved_tensors[0].long()), None, None, None),
)
def max_unpool(y: Tensor, winners: Tensor, starts: Tensor, members: Tensor) -> Tensor:
    """See `Backend.max_unpool`."""
    check_rows(y, starts.shape[0] - 1)
    return backend_for(y.device).max_unpool(y, winners, starts, members)


def check_rows(x: Tensor, n_rows: int) -> None:
    """The kernels check no bounds, so an operator checks the shape that they rely on."""
    if x.shape[0] != n_rows:
        raise InputError(f"Expected a tensor with {n_rows:,} rows, not {tuple(x.shape)}.")
