"""Eight draws or rows in one instruction. Numba does not find these by itself; LLVM fits them to any processor."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numpy.typing import NDArray

LANES = 8
_DOUBLES = ir.VectorType(ir.DoubleType(), LANES)

intrinsic: Any = extending.intrinsic


def aligned(size: int, dtype: Any) -> NDArray[Any]:
    """Zeros that start a cache line, so that no set of lanes straddles two."""
    padded = np.zeros(size + 64, dtype)
    start = -padded.ctypes.data % 64 // padded.itemsize
    return padded[start : start + size]


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    lanes = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    return builder.bitcast(builder.gep(data, [at]), lanes.as_pointer()), lanes


def _spread(builder: Any, lanes: Any, number: Any) -> Any:
    first = builder.insert_element(lanes(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _sums(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    """The address that the first two arguments name."""
    return _address(context, builder, signature.args[0], *given[:2])[0]


def _load(builder: Any, address: Any) -> Any:
    return builder.load(address, align=8, typ=_DOUBLES)


def _mask(builder: Any, bits: Any) -> Any:
    return builder.bitcast(builder.trunc(bits, ir.IntType(LANES)), ir.VectorType(ir.IntType(1), LANES))


def _picked(context: Any, builder: Any, signature: Any, given: Any) -> tuple[Any, Any]:
    """By the last three arguments, the numbers that the bits pick, and the others."""
    no, yes = (_load(builder, _sums(context, builder, signature, (given[0], at))) for at in given[-3:-1])
    mask = _mask(builder, given[-1])
    return builder.select(mask, yes, no), builder.select(mask, no, yes)


def _add(builder: Any, address: Any, bits: Any, numbers: Any) -> None:
    added = builder.select(_mask(builder, bits), numbers, _DOUBLES(None))
    builder.store(builder.fadd(_load(builder, address), added), address, align=8)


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
        _add(
            builder, _sums(context, builder, signature, given), given[2], _spread(builder, _DOUBLES, given[3])
        )

    return types.void(sums, types.int64, types.int64, types.float64), emit


@intrinsic
def add_lanes_where(_: Any, sums: Any, at: Any, bits: Any, numbers: Any, start: Any) -> Any:
    """As `add_where`, with a number for each lane."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        added = _load(builder, _address(context, builder, signature.args[3], *given[3:])[0])
        _add(builder, _sums(context, builder, signature, given), given[2], added)

    return types.void(sums, types.int64, types.int64, numbers, types.int64), emit


@intrinsic
def fill(_: Any, sums: Any, at: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        builder.store(
            _spread(builder, _DOUBLES, given[2]), _sums(context, builder, signature, given), align=8
        )

    return types.void(sums, types.int64, types.float64), emit


@intrinsic
def choose(_: Any, sums: Any, at: Any, no: Any, yes: Any, bits: Any) -> Any:
    """Write from `at` the numbers from `yes` where the bit is set, and elsewhere those from `no`."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        builder.store(
            _picked(context, builder, signature, given)[0], _sums(context, builder, signature, given), align=8
        )

    return types.void(sums, *[types.int64] * 4), emit


@intrinsic
def add_gap_where(_: Any, sums: Any, at: Any, marked: Any, no: Any, yes: Any, bits: Any) -> Any:
    """As `add_where`, with the number that `choose` would leave less the one that it would take."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        taken, left = _picked(context, builder, signature, given)
        _add(builder, _sums(context, builder, signature, given), given[2], builder.fsub(left, taken))

    return types.void(sums, *[types.int64] * 5), emit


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
