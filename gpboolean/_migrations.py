"""Opening what earlier releases stored: model files and pickles.

It imports the rest of the package only by name and on demand, since every import of gpboolean runs it.
"""

import re
import sys
from collections import Counter
from dataclasses import fields, replace
from importlib import import_module
from types import ModuleType
from typing import Any

#: Where the classes that old pickles name are now. A classifier pickles its model as a file's entries, so only a
#: classifier or a transformer that moves needs a row. An old module's name must not be used again.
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

# Before version 3, a parameter at one of these defaults counted as not given.
_OLD_DEFAULTS: dict[str, dict[str, Any]] = {
    "TextClassifier": {"tokenizer": "default", "negation": False},
    "ConceptClassifier": {"max_terms": 40, "coherence": 1.0, "generations": 6},
    "QueryClassifier": {
        "cv": 5,
        "max_terms": 16,
        "population_size": 12,
        "generations": 30,
        "max_phrase": 2,
        "prefixes": True,
    },
}
_QUOTED = re.compile(r'"[^"]*"')


def upgrade_document(content: dict[str, Any], version: int) -> dict[str, Any]:
    """Return the entries of a model file, which are not yet checked, in the places that they have now."""
    if version < 2:
        content = _escape_stars(content)
    if version < 3 and isinstance(content.get("training"), dict):
        training = dict(content["training"])
        options = []
        if (class_weight := training.pop("class_weight", None)) is not None:
            options.append(["class_weight", class_weight])
        if training.pop("chosen_labels", False):
            options.append(["target", content.get("labels")])
        if content.get("vectors") == "corpus":
            options += [["search", "concepts"], ["vectors", "corpus"]]
        content = content | {"training": training, "options": options}
    return content


def _escape_stars(value: Any, name: str = "") -> Any:
    """In version 1, a star inside quotes is never a wildcard."""
    if isinstance(value, dict):
        return {key: _escape_stars(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_escape_stars(item, name) for item in value]
    if isinstance(value, str) and name in ("rule", "term", "best_term", "words"):
        return _QUOTED.sub(lambda quoted: quoted[0].replace("*", r"\*"), value)
    return value


def upgrade_model(model: Any, version: int) -> Any:
    """Return a checked model with the facts that versions 1 and 2 held only in a sentence, or in counts."""
    if version >= 3:
        return model
    training = model.training
    support = {row.label: row.documents for row in training.scores.labels} if training.scores else {}
    is_undercounted = any(query.positives > support.get(label, 0) for label, query in training.trained_queries.items())
    training = replace(
        training,
        second_fit="scored by a fit on the rest" in (training.held_out_on or ""),
        several_labels=model.multi_label or (is_undercounted and model.target is None),
    )
    # These metrics were taken on a split of the documents that the rules may have come from.
    if training.search == "given" and training.second_fit:
        notice = import_module("gpboolean.analysis.warnings").GIVEN_RULES
        training = replace(training, held_out=None, held_out_on=None, second_fit=False, notices=(notice,))
    return replace(model, training=training, words=model.words and _share_weights(model.words, model.analyzer))


def _share_weights(words: Any, analyzer: Any) -> Any:
    """Let words that have come to read alike, such as strasse and straße, vote with their mean and not their sum."""
    readings = [(word.kind, *map(analyzer.stem_of, analyzer.term_tokens(word))) for word in words.words]
    counts = Counter(readings)
    rows = (tuple(weight / counts[own] for weight, own in zip(row, readings, strict=True)) for row in words.weights)
    return replace(words, weights=tuple(rows))


def restore_model(model: Any, state: dict[str, Any]) -> None:
    """Fill a model that is being unpickled. An old one may name the base class, and is read as its file would be."""
    if "options" not in state:
        to_plain = import_module("gpboolean.model.serialization").to_plain
        entries = {field.name: state[field.name] for field in fields(model) if field.name in state}
        training = {name: to_plain(value) for name, value in vars(entries.pop("training")).items()}
        document = {name: to_plain(value) for name, value in entries.items()}
        document |= {"version": 2, "kind": state["kind"], "training": training}
        upgraded = import_module("gpboolean.model.file").from_document(document, "in the pickle")
        object.__setattr__(model, "__class__", type(upgraded))
        state = upgraded.__getstate__()
    vars(model).update(state)


def upgrade_parameters(state: dict[str, Any], class_names: list[str]) -> dict[str, Any]:
    """Return the state of a classifier from before version 3, with None for the parameters that it was not given."""
    defaults = {name: value for own in class_names for name, value in _OLD_DEFAULTS.get(own, {}).items()}
    return state | {name: None for name, default in defaults.items() if state.get(name) == default}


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
