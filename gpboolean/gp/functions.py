"""A `function_set`: the built-in boolean functions as gplearn's, and the user's own by their truth tables."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpboolean.gp.gplearn_adapter import FUNCTIONS, Function, Functions, TableFunction
from gpboolean.gp.trees import OPCODES, Opcodes
from gpboolean.gp.truth_tables import MAX_ARITY, TABLE_BITS, table_opcode
from gpboolean.utils.errors import InputError, unknown

# Each operand's value in each row of a truth table. gplearn gives a function floats.
_OPERANDS = (np.arange(TABLE_BITS) >> np.arange(MAX_ARITY)[:, None] & 1).astype(float)


def to_opcodes(function_set: Iterable[Any]) -> Opcodes:
    """Return an opcode for each entry of a `function_set`."""
    return np.array([opcode for opcode, _ in _resolve(function_set)], dtype=np.int32)


def to_functions(function_set: Iterable[Any]) -> Functions:
    """Return the function of each opcode. Of entries that have the same truth table, the last gives its name."""
    return dict(_resolve(function_set))


def _resolve(function_set: Iterable[Any]) -> list[tuple[int, Function]]:
    if isinstance(function_set, str) or not isinstance(function_set, Collection) or not len(function_set):
        given = f"the one function {function_set.name!r}" if isinstance(function_set, Function) else repr(function_set)
        raise InputError(f"`function_set` must be a list of names or functions, such as ('and', 'xor'), not {given}.")
    return [_resolve_entry(entry) for entry in function_set]


def _resolve_entry(entry: Any) -> tuple[int, Function]:
    if isinstance(entry, Function):
        values = _truth_table(entry)
        opcode = _opcode(values, entry.arity)
        return opcode, TableFunction(entry.name, entry.arity, opcode, values)
    if callable(entry):
        name = getattr(entry, "__name__", entry)
        raise InputError(f"The `function_set` entry {name!r} needs a name and an arity. Use gplearn's make_function.")
    if str(entry).upper() not in OPCODES:
        raise unknown("function_set entry", entry, map(str.lower, OPCODES))
    opcode = OPCODES[entry.upper()]
    return opcode, FUNCTIONS[opcode]


def _opcode(values: NDArray[np.bool_], arity: int) -> int:
    for opcode, function in FUNCTIONS.items():
        if function.arity == arity and (_truth_table(function) == values).all():
            return opcode
    return table_opcode(int(np.packbits(values, bitorder="little")[0]), arity)


def _truth_table(function: Function) -> NDArray[np.bool_]:
    """Return the function's value in each row of a truth table, or refuse it."""
    name = f"The function {function.name!r}"
    if not 1 <= function.arity <= MAX_ARITY:
        raise InputError(f"{name} takes {function.arity} arguments, and the limit is 1 to {MAX_ARITY}.")
    operands = _OPERANDS[: function.arity]
    values = np.asarray(function(*operands.copy()))
    for row, value in zip(operands.T, values, strict=True):
        call = f"{function.name}({', '.join(f'{operand:g}' for operand in row)})"
        if value not in (0, 1):
            raise InputError(f"{name} is not boolean: {call} is {value}. On 0s and 1s it must give 0 or 1.")
        if function(*row[:, None].copy()) != value:
            raise InputError(f"{name} is not boolean: {call} depends on the other documents.")
    return values != 0
