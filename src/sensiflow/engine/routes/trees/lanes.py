"""Eight draws in one instruction. Numba does not find these by itself; LLVM fits them to any processor."""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

LANES = 8

intrinsic: Any = extending.intrinsic


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    lanes = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    return builder.bitcast(builder.gep(data, [at]), lanes.as_pointer()), lanes


def _spread(builder: Any, lanes: Any, number: Any) -> Any:
    first = builder.insert_element(lanes(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


@intrinsic
def above(_: Any, numbers: Any, at: Any, sign: Any, threshold: Any) -> Any:
    """A bit for each of the eight numbers from `at`: whether `number * sign > threshold`."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        address, lanes = _address(context, builder, signature.args[0], *given[:2])
        signed = builder.fmul(builder.load(address, align=4, typ=lanes), _spread(builder, lanes, given[2]))
        bits = builder.fcmp_ordered(">", signed, _spread(builder, lanes, given[3]))
        return builder.zext(builder.bitcast(bits, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(numbers, types.int64, types.float32, types.float32), emit


@intrinsic
def add_where(_: Any, sums: Any, at: Any, bits: Any, number: Any) -> Any:
    """Add the number to those of the eight sums from `at` whose bit is set."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        address, lanes = _address(context, builder, signature.args[0], *given[:2])
        mask = builder.bitcast(
            builder.trunc(given[2], ir.IntType(LANES)), ir.VectorType(ir.IntType(1), LANES)
        )
        added = builder.select(mask, _spread(builder, lanes, given[3]), lanes(None))
        builder.store(builder.fadd(builder.load(address, align=8, typ=lanes), added), address, align=8)

    return types.void(sums, types.int64, types.int64, types.float64), emit


@intrinsic
def fetch(_: Any, array: Any, at: Any) -> Any:
    """Start to bring this item of the flattened array into the cache, without waiting for it."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, given[0]).data
        address, flag = builder.bitcast(builder.gep(data, [given[1]]), cgutils.voidptr_t), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(prefetch, [address, flag(0), flag(3), flag(1)])

    return types.void(array, types.int64), emit
