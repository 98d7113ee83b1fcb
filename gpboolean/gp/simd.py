"""The two machine-level operations on rows of bits.

A row is given by its address and spans whole lanes of 512 documents. LLVM turns each lane into the widest vector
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

Typed = tuple[Any, Callable[..., Any]]

# Callers leave out an intrinsic's first parameter, which numba's own annotations do not know.
_intrinsic: Callable[[Any], Any] = intrinsic


def _lane(builder: Any, address: Any, index: Any) -> Any:
    return builder.gep(builder.inttoptr(address, _LANE.as_pointer()), [index])


def _load(builder: Any, address: Any, index: Any) -> Any:
    return builder.load(_lane(builder, address, index), align=8)


def _spread(builder: Any, word: Any) -> Any:
    one = builder.insert_element(_LANE(None), word, _WORD(0))
    return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), LANE_WORDS)(None))


def _call(builder: Any, name: str, result: Any, lane: Any) -> Any:
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(result, [_LANE]), name)
    return builder.call(function, [lane])


@_intrinsic
def gate(_: Any, out: Any, first: Any, second: Any, lanes: Any, product: Any, parity: Any, constant: Any) -> Typed:
    """Write ``(first & second & product) ^ ((first ^ second) & parity) ^ constant`` to the row `out`.

    With masks of all ones or all zeros, this is any of the operators, with no branch to mispredict.
    """

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        out, first, second, lanes = arguments[:4]
        product, parity, constant = (_spread(builder, mask) for mask in arguments[4:])
        with cgutils.for_range(builder, lanes) as loop:
            a, b = _load(builder, first, loop.index), _load(builder, second, loop.index)
            terms = builder.xor(builder.and_(builder.and_(a, b), product), builder.and_(builder.xor(a, b), parity))
            builder.store(builder.xor(terms, constant), _lane(builder, out, loop.index), align=8)
        return context.get_dummy_value()

    return types.void(*[types.int64] * 7), generate


@_intrinsic
def count_both(_: Any, first: Any, second: Any, lanes: Any) -> Typed:
    """The number of bits that are set in both rows."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        first, second, lanes = arguments
        counts = cgutils.alloca_once(builder, _LANE)
        builder.store(_LANE(None), counts)
        with cgutils.for_range(builder, lanes) as loop:
            both = builder.and_(_load(builder, first, loop.index), _load(builder, second, loop.index))
            ones = _call(builder, f"llvm.ctpop.v{LANE_WORDS}i64", _LANE, both)
            builder.store(builder.add(builder.load(counts), ones), counts)
        return _call(builder, f"llvm.vector.reduce.add.v{LANE_WORDS}i64", _WORD, builder.load(counts))

    return types.int64(*[types.int64] * 3), generate


@_intrinsic
def weigh_both(_: Any, first: Any, second: Any, values: Any, lanes: Any) -> Typed:
    """`count_both`, where each bit counts as the whole number that the row `values` has for its word of 64."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        first, second, values, lanes = arguments
        sums = cgutils.alloca_once(builder, _LANE)
        builder.store(_LANE(None), sums)
        with cgutils.for_range(builder, lanes) as loop:
            both = builder.and_(_load(builder, first, loop.index), _load(builder, second, loop.index))
            ones = _call(builder, f"llvm.ctpop.v{LANE_WORDS}i64", _LANE, both)
            builder.store(builder.add(builder.load(sums), builder.mul(ones, _load(builder, values, loop.index))), sums)
        return _call(builder, f"llvm.vector.reduce.add.v{LANE_WORDS}i64", _WORD, builder.load(sums))

    return types.int64(*[types.int64] * 4), generate
