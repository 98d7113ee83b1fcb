"""Vectorised bitwise operations and population counts, as numba intrinsics.

A bitset is given by its address, and spans whole lanes of 512 bits. LLVM turns each lane into the widest vector
instructions that the processor has. Loops that numba vectorises by itself spend most of their time on checks and
remainders at these short lengths.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANE_WORDS = 8
LANE_BYTES = 8 * LANE_WORDS

_WORD = ir.IntType(64)
_LANE = ir.VectorType(_WORD, LANE_WORDS)

#: What an intrinsic returns: its signature and its code generator.
Intrinsic = tuple[Any, Callable[..., Any]]

# Callers leave out an intrinsic's first parameter, which numba's own annotations do not know.
_intrinsic: Callable[[Any], Any] = intrinsic


@_intrinsic
def bitwise(
    _: Any, out: Any, first: Any, second: Any, lanes: Any, and_mask: Any, xor_mask: Any, flip: Any
) -> Intrinsic:
    """Write ``(first & second & and_mask) ^ ((first ^ second) & xor_mask) ^ flip`` to `out`.

    With masks of all ones or all zeros this is any built-in operator, with no branch to mispredict.
    """

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        out, first, second, lanes = arguments[:4]
        and_mask, xor_mask, flip = (_broadcast(builder, mask) for mask in arguments[4:])
        with cgutils.for_range(builder, lanes) as loop:
            a = _load(builder, first, loop.index)
            b = _load(builder, second, loop.index)
            and_part = builder.and_(builder.and_(a, b), and_mask)
            xor_part = builder.and_(builder.xor(a, b), xor_mask)
            result = builder.xor(builder.xor(and_part, xor_part), flip)
            builder.store(result, _lane_pointer(builder, out, loop.index), align=8)
        return context.get_dummy_value()

    return types.void(*[types.int64] * 7), generate


@_intrinsic
def look_up(_: Any, out: Any, first: Any, second: Any, third: Any, lanes: Any, table: Any) -> Intrinsic:
    """Write, for each document, bit ``first + 2 * second + 4 * third`` of the truth table to `out`."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        out, *operands, lanes, table = arguments
        bits = [builder.and_(builder.lshr(table, _WORD(row)), _WORD(1)) for row in range(8)]
        values = [_broadcast(builder, builder.neg(bit)) for bit in bits]
        with cgutils.for_range(builder, lanes) as loop:
            # Each operand picks one of each pair of values, which halves the table.
            for operand in operands:
                condition = _load(builder, operand, loop.index)
                pairs = zip(values[::2], values[1::2], strict=True)
                values = [builder.xor(low, builder.and_(condition, builder.xor(low, high))) for low, high in pairs]
            builder.store(values[0], _lane_pointer(builder, out, loop.index), align=8)
        return context.get_dummy_value()

    return types.void(*[types.int64] * 6), generate


@_intrinsic
def popcount_and(_: Any, first: Any, second: Any, lanes: Any) -> Intrinsic:
    """Count the bits that are set in both bitsets."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return _emit_popcount(builder, *arguments)

    return types.int64(*[types.int64] * 3), generate


@_intrinsic
def weighted_popcount_and(_: Any, first: Any, second: Any, lanes: Any, weights: Any) -> Intrinsic:
    """Count likewise, where each bit counts as the integer that `weights` holds for its 64-bit word."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return _emit_popcount(builder, *arguments)

    return types.int64(*[types.int64] * 4), generate


@_intrinsic
def copy_lane(_: Any, target: Any, source: Any) -> Intrinsic:
    """Copy one lane between any two addresses."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        target, source = (builder.inttoptr(address, _LANE.as_pointer()) for address in arguments)
        builder.store(builder.load(source, align=1), target, align=1)
        return context.get_dummy_value()

    return types.void(types.int64, types.int64), generate


def _emit_popcount(builder: Any, first: Any, second: Any, lanes: Any, weights: Any = None) -> Any:
    sums = cgutils.alloca_once(builder, _LANE)
    builder.store(_LANE(None), sums)
    with cgutils.for_range(builder, lanes) as loop:
        both = builder.and_(_load(builder, first, loop.index), _load(builder, second, loop.index))
        counts = _call(builder, f"llvm.ctpop.v{LANE_WORDS}i64", _LANE, both)
        if weights is not None:
            counts = builder.mul(counts, _load(builder, weights, loop.index))
        builder.store(builder.add(builder.load(sums), counts), sums)
    return _call(builder, f"llvm.vector.reduce.add.v{LANE_WORDS}i64", _WORD, builder.load(sums))


def _lane_pointer(builder: Any, address: Any, index: Any) -> Any:
    return builder.gep(builder.inttoptr(address, _LANE.as_pointer()), [index])


def _load(builder: Any, address: Any, index: Any) -> Any:
    return builder.load(_lane_pointer(builder, address, index), align=8)


def _broadcast(builder: Any, word: Any) -> Any:
    lane = builder.insert_element(_LANE(None), word, _WORD(0))
    first_everywhere = ir.VectorType(ir.IntType(32), LANE_WORDS)(None)
    return builder.shuffle_vector(lane, lane, first_everywhere)


def _call(builder: Any, name: str, result_type: Any, lane: Any) -> Any:
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(result_type, [_LANE]), name)
    return builder.call(function, [lane])
