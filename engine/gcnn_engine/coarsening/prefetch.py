"""Asking for memory ahead of its use, for loops that jump about a large graph."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from gcnn_engine.arrays import Floats, Ints
from gcnn_engine.jit import kernel


def _prefetch(context: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # to read, to keep, as data
        kind = cgutils.ir.FunctionType(cgutils.ir.VoidType(), [address.type, *[flags[0].type] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, *flags])
        return context.get_dummy_value()

    return types.void(array, types.intp), emit


#: In a kernel, ``prefetch(array, index)`` starts loading that item. Any index is harmless.
prefetch: Any = intrinsic(_prefetch)


@kernel
def prefetch_row(indices: Ints, data: Floats, start: int) -> None:
    """Start loading the first entries of the sparse row that begins at ``start``."""
    prefetch(indices, start)
    prefetch(indices, start + 12)
    prefetch(data, start)
    prefetch(data, start + 8)
    prefetch(data, start + 14)
