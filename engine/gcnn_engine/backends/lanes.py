# mypy: disable-error-code="misc, untyped-decorator"
"""Short vectors that stay in the processor's registers, for use inside numba kernels.

A plain numba loop adds each neighbour's row into memory. With these, a row's whole sum is kept in
registers and stored once. LLVM maps them to whatever vector instructions the processor has.
Lanes of float64 may read and write float32.
Offsets count the elements of a C-contiguous array, and are not checked.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model


class Lanes(types.Type):
    """The numba type of ``count`` numbers side by side."""

    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        number = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(number, lanes.count))


@intrinsic(prefer_literal=True)
def zeros(_: Any, array: Any, count: Any) -> Any:
    """``count`` lanes of zero, in the precision of ``array``. ``count`` must be a literal."""
    lanes = Lanes(array.dtype, count.literal_value)
    return lanes(array, count), lambda context, *_: context.get_constant_null(lanes)


@intrinsic
def lane_count(_: Any, lanes: Any) -> Any:
    return types.intp(lanes), lambda context, *_: context.get_constant(types.intp, lanes.count)


@intrinsic
def add_scaled(_: Any, total: Any, weight: Any, array: Any, offset: Any) -> Any:
    """``total + weight * array.flat[offset : offset + lane_count(total)]``."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0].type
        address = _address(context, builder, array, values[2], values[3], vector.count)
        row = builder.fpext(builder.load(address, align=1), vector)
        first = builder.insert_element(vector(ir.Undefined), values[1], ir.IntType(32)(0))
        everywhere = ir.VectorType(ir.IntType(32), vector.count)(None)
        weights = builder.shuffle_vector(first, first, everywhere)
        product = builder.fmul(weights, row, flags=["contract"])
        return builder.fadd(values[0], product, flags=["contract"])

    return _if_flat(array, total, total(total, total.dtype, array, types.intp), generate)


@intrinsic
def store(_: Any, lanes: Any, array: Any, offset: Any) -> Any:
    """``array.flat[offset : offset + lane_count(lanes)] = lanes``."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, array, values[1], values[2], lanes.count)
        narrow = ir.VectorType(context.get_data_type(array.dtype), lanes.count)
        builder.store(builder.fptrunc(values[0], narrow), address, align=1)

    return _if_flat(array, lanes, types.void(lanes, array, types.intp), generate)


def _if_flat(array: Any, lanes: Lanes, signature: Any, generate: Any) -> Any:
    """No implementation, and so a typing error, for an array that offsets would misread."""
    fits = array.layout == "C" and array.dtype in (lanes.dtype, types.float32)
    return (signature, generate) if fits else None


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any, count: int) -> Any:
    vector = ir.VectorType(context.get_data_type(kind.dtype), count)
    start = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(start, [offset]), vector.as_pointer())
