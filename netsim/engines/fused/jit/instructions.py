"""Machine instructions that the compiler does not generate by itself."""

import functools
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from netsim.engines.fused.jit.structs import Pointer, get_element_pointer, locate_element

LANE_COUNT = 16
UNROLL_COUNT = 4  # separate sums, so that one addition need not wait for the previous one


@intrinsic
def prefetch(typing_context: Any, array: Pointer, index: Any) -> Any:
    """Ask the processor to start loading `array[index]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        element = locate_element(context, builder, array, *arguments)
        address = builder.bitcast(element, cgutils.voidptr_t)
        int32 = ir.IntType(32)
        function_type = ir.FunctionType(ir.VoidType(), [address.type, int32, int32, int32])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], function_type)
        builder.call(function, [address, int32(0), int32(3), int32(1)])  # read, keep, data cache

    return types.none(array, types.int64), generate


@intrinsic
def sum_squared_differences(
    typing_context: Any,
    sums: Pointer,
    sum_offset: Any,
    table: Pointer,
    table_offset: Any,
    inputs: Pointer,
    row_count: Any,
) -> Any:
    """Store, from `sums[sum_offset]` on, the sums over rows of (row - inputs[row])**2.

    The rows start at `table[table_offset]` and are LANE_COUNT wide. `row_count` is a multiple of
    UNROLL_COUNT. The sums stay in vector registers.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        sums, sum_offset, table, table_offset, inputs, row_count = arguments
        vector = ir.VectorType(ir.FloatType(), LANE_COUNT)
        int64 = ir.IntType(64)

        def get_vector_pointer(array: Any, offset: Any) -> Any:
            element = get_element_pointer(context, builder, array, types.float32, offset)
            return builder.bitcast(element, vector.as_pointer())

        def broadcast(value: Any) -> Any:
            first = builder.insert_element(vector(None), value, int64(0))
            zeros = ir.VectorType(ir.IntType(32), LANE_COUNT)(None)
            return builder.shuffle_vector(first, first, zeros)

        partial_sums = [
            cgutils.alloca_once_value(builder, vector(None)) for _ in range(UNROLL_COUNT)
        ]
        with cgutils.for_range_slice(builder, int64(0), row_count, int64(UNROLL_COUNT)) as (
            first,
            _,
        ):
            for shift, partial_sum in enumerate(partial_sums):
                row = builder.add(first, int64(shift))
                offset = builder.add(table_offset, builder.mul(row, int64(LANE_COUNT)))
                weights = builder.load(get_vector_pointer(table, offset), align=4)
                value = builder.load(
                    get_element_pointer(context, builder, inputs, types.float32, row)
                )
                difference = builder.fsub(weights, broadcast(value))
                square = builder.fmul(difference, difference, flags=["contract"])
                total = builder.fadd(builder.load(partial_sum), square, flags=["contract"])
                builder.store(total, partial_sum)
        total = functools.reduce(builder.fadd, map(builder.load, partial_sums))
        builder.store(total, get_vector_pointer(sums, sum_offset), align=4)

    return types.none(sums, types.int64, table, types.int64, inputs, types.int64), generate


@intrinsic
def find_highest_bit(typing_context: Any, value: Any) -> Any:
    """Return the index of the highest set bit of `value`, which must not be 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.xor(builder.ctlz(arguments[0], cgutils.true_bit), ir.IntType(64)(63))

    return types.int64(types.int64), generate
