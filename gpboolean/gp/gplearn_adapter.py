"""Boolean functions and programs for gplearn. All use of its private names is in this module."""

from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any

import numpy as np
from gplearn._program import _Program
from gplearn.fitness import _Fitness
from gplearn.functions import _Function, make_function
from gplearn.genetic import SymbolicTransformer
from numpy.typing import NDArray
from scipy import sparse

from gpboolean.gp import trees
from gpboolean.gp.trees import OPCODES, Nodes
from gpboolean.utils.errors import InputError, unknown
from gpboolean.utils.printable import printable


class Fitness(_Fitness):
    """A gplearn fitness for which greater is better."""

    greater_is_better = True
    sign = 1


def _nand(first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.bool_]:
    return ~np.logical_and(first, second)


AND = make_function(function=np.logical_and, name="AND", arity=2, wrap=False)
OR = make_function(function=np.logical_or, name="OR", arity=2, wrap=False)
XOR = make_function(function=np.logical_xor, name="XOR", arity=2, wrap=False)
NAND = make_function(function=_nand, name="NAND", arity=2, wrap=False)
NOT = make_function(function=np.logical_not, name="NOT", arity=1, wrap=False)

FUNCTIONS = {OPCODES[function.name]: function for function in (AND, OR, XOR, NAND, NOT)}


def opcodes_of(function_set: Iterable[Any]) -> Nodes:
    """The opcodes of a `function_set`, which holds names in any letter case or this module's functions."""
    if isinstance(function_set, str) or not isinstance(function_set, Iterable) or not list(function_set):
        raise InputError(f"function_set must be a list of names, such as ('and', 'xor'), not {function_set!r}.")
    opcodes = []
    for entry in function_set:
        # Functions lose their identity when pickled or cloned, so they are known by name and checked by content.
        name = str(getattr(entry, "name", entry)).upper()
        if name not in OPCODES or not (isinstance(entry, str) or vars(entry) == vars(FUNCTIONS[OPCODES[name]])):
            raise unknown("function_set entry", entry, map(str.lower, OPCODES))
        opcodes.append(OPCODES[name])
    return np.array(opcodes, dtype=np.int32)


class BooleanProgram(_Program):
    """A gplearn program that also takes sparse input, and escapes words in its graph."""

    def __init__(
        self, nodes: Nodes, opcodes: Nodes, n_features: int, metric: Fitness, feature_names: Sequence[str] | None
    ) -> None:
        functions = [FUNCTIONS[opcode] for opcode in opcodes.tolist()]
        super().__init__(
            function_set=functions,
            arities={one.arity: [other for other in functions if other.arity == one.arity] for one in functions},
            init_depth=(1, 5),
            init_method="half and half",
            n_features=n_features,
            const_range=None,
            metric=metric,
            p_point_replace=0.05,
            parsimony_coefficient=0.0,
            random_state=None,
            feature_names=feature_names,
            program=[FUNCTIONS.get(node, node) for node in nodes.tolist()],
        )

    def execute(self, X: Any) -> NDArray[np.float64]:
        """1 for each row of `X` that the program is true of, and 0 for the others."""
        used = sorted({node for node in self.program if isinstance(node, int)})
        cells = X.tocsr()[:, used].toarray() if sparse.issparse(X) else np.asarray(X)[:, used]
        narrow = copy(self)
        narrow.program = [used.index(node) if isinstance(node, int) else node for node in self.program]
        return _Program.execute(narrow, cells != 0).astype(np.float64)

    def export_graphviz(self, fade_nodes: Sequence[int] | None = None) -> str:
        """The tree in Graphviz's DOT language."""
        escaped = copy(self)
        if self.feature_names is not None:
            escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
            used = (node for node in self.program if isinstance(node, int))
            escaped.feature_names = {node: printable(self.feature_names[node]).translate(escapes) for node in used}
        return _Program.export_graphviz(escaped, fade_nodes)


def nodes_of(program: Any) -> Nodes:
    """A gplearn program as a tree for the kernels."""
    return np.array(
        [trees.OPCODES[node.name] if isinstance(node, _Function) else node for node in program.program], dtype=np.int32
    )


def latest_population(stock: SymbolicTransformer) -> list[Any]:
    """The programs of the generation that gplearn made last."""
    return stock._programs[-1]


class ProgramHolder(SymbolicTransformer):
    """Keeps a subclass's results where gplearn looks for them."""

    def __len__(self) -> int:
        return len(getattr(self, "_best_programs", ()))

    def __bool__(self) -> bool:
        return True  # An unfitted step has no programs, but is not "no step".

    def _hold(self, programs: list[BooleanProgram]) -> None:
        self._best_programs = programs

    def _print_run_details(self) -> None:
        """gplearn's `verbose` table."""
        self._verbose_reporter()
        for end in range(1, len(self.run_details_["generation"]) + 1):
            self._verbose_reporter({name: values[:end] for name, values in self.run_details_.items()})
