"""Two processor instructions that numba has no name for. Where one is absent, LLVM makes do."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

ir: Any = cgutils.ir

#: How many keys `count_below` compares at once.
LANES = 32


def _address(context: Any, builder: Any, signature: Any, arguments: Any, kind: Any) -> Any:
    """A pointer to the item ``arguments[1]`` of the array ``arguments[0]``."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), kind.as_pointer())


def _prefetch(context: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, ir.IntType(8))
        flags = [ir.IntType(32)(flag) for flag in (0, 3, 1)]  # to read, to keep, as data
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *flags)])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, *flags])
        return context.get_dummy_value()

    return types.void(array, types.intp), emit


def _count_below(context: Any, keys: Any, start: Any, key: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(32), LANES)
        block = builder.load(_address(context, builder, signature, arguments, vector), align=4)
        first = builder.insert_element(vector(None), arguments[2], ir.IntType(32)(0))
        below = builder.icmp_signed("<", block, builder.shuffle_vector(first, first, vector(None)))
        return builder.ctpop(builder.bitcast(below, ir.IntType(LANES)))

    return types.uint32(keys, types.intp, types.int32), emit


#: In a kernel, ``prefetch(array, index)`` starts loading that item. Any index is harmless.
prefetch: Any = intrinsic(_prefetch)
#: ``count_below(keys, start, key)``: how many of the int32 ``keys[start:start + LANES]`` are less.
count_below: Any = intrinsic(_count_below)
