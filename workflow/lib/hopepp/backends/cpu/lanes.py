"""SIMD intrinsics on a vector of eight float32 or float64 lanes, for use inside kernels.

Numba does not vectorise a loop this short, so these intrinsics emit LLVM vector instructions.
LLVM maps the vector to the available registers: in float64, one on AVX-512 and two on AVX2.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 8  # Eight float64 values fill one cache line.


class _LanesType(types.Type):
    """The Numba type of a SIMD vector."""

    def __init__(self, dtype: Any) -> None:
        super().__init__(name=f"lanes_{dtype}")
        self.dtype = dtype


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        element = manager.lookup(numba_type.dtype).get_value_type()
        super().__init__(manager, numba_type, ir.VectorType(element, LANES))


@intrinsic
def create_zero_lanes(typing_context: Any, array: Any) -> Any:
    """Return zeros of the dtype of `array`."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return ir.Constant(context.get_value_type(signature.return_type), [0.0] * LANES)

    return _LanesType(array.dtype)(array), generate_code


@intrinsic
def load_lanes(typing_context: Any, array: Any, row: Any) -> Any:
    """Load row `row` of a C-contiguous `array` whose last axis has `LANES` entries."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_get_row_address(context, builder, signature, values), align=4)

    return _LanesType(array.dtype)(array, types.intp), generate_code


@intrinsic
def prefetch_row(typing_context: Any, array: Any, row: Any) -> Any:
    """Prefetch row `row` of `array` into the cache."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.bitcast(
            _get_row_address(context, builder, signature, values), cgutils.voidptr_t
        )
        prefetch_function = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3]),
            "llvm.prefetch.p0",
        )
        # The arguments select read access, maximum locality and the data cache.
        builder.call(prefetch_function, [address, *map(cgutils.int32_t, (0, 3, 1))])
        return context.get_dummy_value()

    return types.none(array, types.intp), generate_code


@intrinsic
def store_lanes(typing_context: Any, array: Any, row: Any, lanes: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _get_row_address(context, builder, signature, values), align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, _LanesType(array.dtype)), generate_code


@intrinsic
def add_scaled_lanes(typing_context: Any, total: Any, scale: Any, lanes: Any) -> Any:
    """Return total + scale·lanes, as one fused multiply-add."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        undefined = ir.Constant(vector := values[0].type, ir.Undefined)
        first_lane = builder.insert_element(undefined, values[1], ir.IntType(32)(0))
        broadcast_mask = ir.Constant(ir.VectorType(ir.IntType(32), LANES), [0] * LANES)
        scales = builder.shuffle_vector(first_lane, undefined, broadcast_mask)
        multiply_add = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(vector, [vector] * 3),
            f"llvm.fmuladd.v{LANES}f{total.dtype.bitwidth}",
        )
        return builder.call(multiply_add, [scales, values[2], values[0]])

    return total(total, total.dtype, total), generate_code


@intrinsic
def multiply_lanes(typing_context: Any, left: Any, right: Any) -> Any:
    return left(left, left), lambda _, builder, __, values: builder.fmul(*values)


def _get_row_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    start = builder.gep(data, [builder.mul(values[1], values[1].type(LANES))])
    return builder.bitcast(
        start, context.get_value_type(_LanesType(signature.args[0].dtype)).as_pointer()
    )
