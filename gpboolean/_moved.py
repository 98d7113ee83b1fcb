"""Where the names that old pickles refer to are now.

A pickle names each class by the module that defined it. When such a class moves or is renamed, add a row here, and
do not use its old module's name again.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

MOVED = {
    "evolution.boolean.BooleanTransformer": "search.paper.BooleanTransformer",
    "evolution.boosted.BoostedTransformer": "search.boosted.transformer.BoostedTransformer",
    "evolution.fitness.FBetaFitness": "gp.fitness.FBetaFitness",
    "evolution.fitness.Penalties": "gp.fitness.Penalties",
    "evolution.programs.BooleanProgram": "gp.gplearn_adapter.BooleanProgram",
    "evolution.programs._nand": "gp.gplearn_adapter._nand",
    "evolution.runs.Individual": "gp.trees.Individual",
    "evolution.sizing.Rehearsal": "search.model_selection.OutOfFoldModel",
    "model.model.Decisions": "model.base.Decisions",
    "model.model.Model": "model.base.Model",
    "model.parts.ModelRule": "model.records.ModelRule",
    "model.parts.QueryFigures": "model.records.QueryStatistics",
    "model.parts.RuleFigures": "model.records.RuleStatistics",
    "model.parts.SizeFigures": "model.records.SizeStatistics",
    "model.parts.TermFigures": "model.records.TermStatistics",
    "model.parts.Training": "model.records.Training",
    "model.parts.WordWeights": "model.records.WordWeights",
    "support.errors.InputError": "utils.errors.InputError",
    "support.errors.NothingFoundError": "utils.errors.NothingFoundError",
    "support.errors.Notice": "utils.errors.Notice",
    "text.tokenizer.TOKENIZERS": "text.tokenizers.base.TOKENIZERS",
    "validation.promise.Promise": "validation.operating_point.Constraint",
}


class _OldModule(ModuleType):
    """Stands in for a module that is gone, and imports a name's new home when that name is asked for."""

    def __getattr__(self, name: str) -> Any:
        old_path = f"{self.__name__}.{name}".removeprefix("gpboolean.")
        if old_path not in MOVED:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        module, _, new_name = MOVED[old_path].rpartition(".")
        return getattr(import_module(f"gpboolean.{module}"), new_name)


def register_old_modules() -> None:
    """Make the old modules, and the two packages that are gone, importable."""
    modules = {path.rpartition(".")[0] for path in MOVED}
    for module in ("evolution", "support", *modules):
        name = f"gpboolean.{module}"
        sys.modules.setdefault(name, _OldModule(name))
