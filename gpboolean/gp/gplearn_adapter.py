"""Boolean functions, programs and run details in gplearn's forms. All use of its private names is in this module."""

from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any, NamedTuple

import numpy as np
from gplearn._program import _Program
from gplearn.fitness import _Fitness
from gplearn.functions import _Function, make_function
from gplearn.genetic import SymbolicTransformer
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from gpboolean.gp.trees import OPCODES, Opcodes, Tree
from gpboolean.utils.arrays import Flags, Floats
from gpboolean.utils.errors import InputError, unknown
from gpboolean.utils.printable import printable

_DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


class Fitness(_Fitness):
    """A gplearn fitness for which greater is better."""

    greater_is_better = True
    sign = 1


def _nand(first: NDArray[Any], second: NDArray[Any]) -> Flags:
    return ~np.logical_and(first, second)


AND = make_function(function=np.logical_and, name="AND", arity=2, wrap=False)
OR = make_function(function=np.logical_or, name="OR", arity=2, wrap=False)
XOR = make_function(function=np.logical_xor, name="XOR", arity=2, wrap=False)
NAND = make_function(function=_nand, name="NAND", arity=2, wrap=False)
NOT = make_function(function=np.logical_not, name="NOT", arity=1, wrap=False)

#: The gplearn function of each opcode.
FUNCTIONS = {OPCODES[function.name]: function for function in (AND, OR, XOR, NAND, NOT)}


def to_opcodes(function_set: Iterable[Any]) -> Opcodes:
    """Return the opcodes of a `function_set`, which holds names in any letter case or this module's functions."""
    if isinstance(function_set, str) or not isinstance(function_set, Iterable) or not list(function_set):
        raise InputError(f"`function_set` must be a list of names, such as ('and', 'xor'), not {function_set!r}.")
    return np.array([_to_opcode(entry) for entry in function_set], dtype=np.int32)


def _to_opcode(entry: Any) -> int:
    # Functions lose their identity when pickled or cloned, so they are known by name and checked by content.
    opcode = OPCODES.get(str(getattr(entry, "name", entry)).upper())
    if opcode is not None and (isinstance(entry, str) or vars(entry) == vars(FUNCTIONS[opcode])):
        return opcode
    raise unknown("function_set entry", entry, map(str.lower, OPCODES))


class BooleanProgram(_Program):
    """A gplearn program that also takes sparse input, and escapes words in its graph."""

    def __init__(
        self, tree: Tree, opcodes: Opcodes, n_features: int, metric: Fitness, feature_names: Sequence[str] | None
    ) -> None:
        functions = [FUNCTIONS[opcode] for opcode in opcodes.tolist()]
        arities: dict[int, list[Any]] = {}
        for function in functions:
            arities.setdefault(function.arity, []).append(function)
        super().__init__(
            function_set=functions,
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
            program=[FUNCTIONS.get(node, node) for node in tree.tolist()],
        )

    def execute(self, X: Any) -> Floats:
        """Return 1 for each row of `X` that the program is true of, and 0 for the others."""
        columns = self._columns()
        matrix = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False, ensure_min_samples=0)
        cells = matrix[:, columns].toarray() if sparse.issparse(matrix) else matrix[:, columns]
        renumbered = copy(self)
        renumbered.program = [columns.index(node) if isinstance(node, int) else node for node in self.program]
        return _Program.execute(renumbered, cells != 0).astype(np.float64)

    def export_graphviz(self, fade_nodes: Sequence[int] | None = None) -> str:
        """Return the tree in Graphviz's DOT language."""
        escaped = copy(self)
        if self.feature_names is not None:
            escaped.feature_names = {
                column: printable(self.feature_names[column]).translate(_DOT_ESCAPES) for column in self._columns()
            }
        return _Program.export_graphviz(escaped, fade_nodes)

    def _columns(self) -> list[int]:
        return sorted({node for node in self.program if isinstance(node, int)})


def to_tree(program: Any) -> Tree:
    """Return a gplearn program as a tree for the kernels."""
    nodes = [OPCODES[node.name] if isinstance(node, _Function) else node for node in program.program]
    return np.array(nodes, dtype=np.int32)


def latest_population(transformer: SymbolicTransformer) -> list[Any]:
    """Return the programs of the generation that gplearn made last."""
    return transformer._programs[-1]


class GenerationDetails(NamedTuple):
    """One generation's entries in ``run_details_``."""

    average_length: float
    average_fitness: float
    best_length: int
    best_fitness: float
    generation_time: float


class ProgramHolder(SymbolicTransformer):
    """A `SymbolicTransformer` that keeps the results of its own search where gplearn looks for them."""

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
