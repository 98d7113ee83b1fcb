"""Boolean functions, programs and run details in gplearn's forms. All use of its private names is in this module."""

from collections.abc import Sequence
from copy import copy
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from gplearn._program import _Program
from gplearn.fitness import _Fitness as Metric
from gplearn.functions import _Function as Function
from gplearn.functions import make_function
from gplearn.genetic import SymbolicTransformer
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from gpboolean.gp.trees import OPCODES, Tree
from gpboolean.utils.arrays import Flags, Floats
from gpboolean.utils.printable import printable

_DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


#: The gplearn function of each opcode.
Functions = dict[int, Function]


class Fitness(Metric):
    """A gplearn fitness for which greater is better, unless a subclass says otherwise."""

    greater_is_better = True

    @property
    def sign(self) -> int:
        """1 if greater is better, and otherwise -1."""
        return 1 if self.greater_is_better else -1


class TableFunction(Function):
    """A user's function as its truth table, which gives booleans and can always be pickled."""

    def __init__(self, name: str, arity: int, opcode: int, values: Flags) -> None:
        super().__init__(partial(_look_up, values), name, arity)
        self.opcode = opcode


def _look_up(values: Flags, *operands: NDArray[Any]) -> Flags:
    return values[sum((operand != 0) * np.uint8(2**position) for position, operand in enumerate(operands))]


def _nand(first: NDArray[Any], second: NDArray[Any]) -> Flags:
    return ~np.logical_and(first, second)


AND = make_function(function=np.logical_and, name="AND", arity=2, wrap=False)
OR = make_function(function=np.logical_or, name="OR", arity=2, wrap=False)
XOR = make_function(function=np.logical_xor, name="XOR", arity=2, wrap=False)
NAND = make_function(function=_nand, name="NAND", arity=2, wrap=False)
NOT = make_function(function=np.logical_not, name="NOT", arity=1, wrap=False)

FUNCTIONS: Functions = {OPCODES[function.name]: function for function in (AND, OR, XOR, NAND, NOT)}


class BooleanProgram(_Program):
    """A gplearn program that also takes sparse input, and escapes words in its graph."""

    def __init__(
        self,
        tree: Tree,
        functions: Functions,
        n_features: int,
        metric: Fitness | None,
        feature_names: Sequence[str] | None,
    ) -> None:
        arities: dict[int, list[Function]] = {}
        for function in functions.values():
            arities.setdefault(function.arity, []).append(function)
        super().__init__(
            function_set=list(functions.values()),
            arities=arities,
            init_depth=(1, 5),
            init_method="half and half",
            n_features=n_features,
            const_range=None,
            metric=metric,
            p_point_replace=0.05,
            parsimony_coefficient=0.0,
            random_state=None,
            feature_names=feature_names,
            program=[node if node >= 0 else functions.get(node) or FUNCTIONS[node] for node in tree.tolist()],
        )

    def execute(self, X: Any) -> Floats:
        """Return 1 for each row of `X` that the program is true of, and 0 for the others."""
        words = iter(words_of(self, X).T[::-1])
        stack: list[Flags] = []
        for node in reversed(self.program):
            stack.append(next(words) if isinstance(node, int) else node(*[stack.pop() for _ in range(node.arity)]))
        return stack[0].astype(np.float64)

    def fitness(self, parsimony_coefficient: float | None = None) -> float:
        """Return the fitness that the search gave the program, or its raw fitness with this node penalty alone."""
        if parsimony_coefficient is None:
            return self.fitness_
        sign = 1 if self.metric is None else self.metric.sign
        return self.raw_fitness_ - sign * parsimony_coefficient * self.length_

    def export_graphviz(self, fade_nodes: Sequence[int] | None = None) -> str:
        """Return the tree in Graphviz's DOT language."""
        escaped = copy(self)
        escaped.program = [node if isinstance(node, int) else _with_escaped_name(node) for node in self.program]
        if self.feature_names is not None:
            escaped.feature_names = {column: _escape(self.feature_names[column]) for column in _terminals(self)}
        return _Program.export_graphviz(escaped, fade_nodes)


def _escape(name: str) -> str:
    return printable(name).translate(_DOT_ESCAPES)


def _with_escaped_name(function: Function) -> Function:
    return Function(function.function, _escape(function.name), function.arity)


def _terminals(program: Any) -> list[int]:
    return [node for node in program.program if isinstance(node, int)]


def words_of(program: Any, X: Any) -> Flags:
    """Return which rows of a dense or sparse matrix have each of a program's terminals, as rows by terminals."""
    if type(X) is not np.ndarray:  # The check takes longer than all the rest.
        X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False, ensure_min_samples=0)
    cells = X[:, _terminals(program)]
    return (cells.toarray() if sparse.issparse(cells) else cells) != 0


def to_tree(program: Any) -> Tree:
    """Return a gplearn program as a tree for the kernels."""
    return np.array([node if isinstance(node, int) else _opcode(node) for node in program.program], dtype=np.int32)


def _opcode(function: Function) -> int:
    return function.opcode if isinstance(function, TableFunction) else OPCODES[function.name]


def latest_population(transformer: SymbolicTransformer) -> list[Any]:
    """Return the programs of the generation that gplearn made last."""
    return transformer._programs[-1]


class GenerationDetails(NamedTuple):
    """One generation's entries in ``run_details_``. As in gplearn, a plain "fitness" is the raw one."""

    average_length: float
    average_fitness: float
    best_length: int
    best_fitness: float
    generation_time: float
    average_penalised_fitness: float
    best_penalised_fitness: float


class ProgramHolder(SymbolicTransformer):
    """A `SymbolicTransformer` that keeps the results of its own search where gplearn looks for them."""

    max_samples = 1.0  # gplearn's verbose table reads it.

    def __len__(self) -> int:
        return len(getattr(self, "_best_programs", ()))

    def __bool__(self) -> bool:
        return True  # An unfitted step has no programs, but is not "no step".

    def _set_programs(self, programs: list[BooleanProgram]) -> None:
        self._best_programs = programs

    def _set_run_details(self, generations: Sequence[GenerationDetails]) -> None:
        """Set ``run_details_``, and print gplearn's table of it if `verbose`."""
        details: dict[str, list[Any]] = {"generation": list(range(len(generations)))}
        for name in GenerationDetails._fields:
            details[name] = [getattr(generation, name) for generation in generations]
        details["best_oob_fitness"] = [np.nan] * len(generations)
        self.run_details_ = details
        if self.verbose:
            self._verbose_reporter()
            for end in range(1, len(generations) + 1):
                self._verbose_reporter({name: values[:end] for name, values in details.items()})
