"""Learn a few readable boolean word rules from labelled text, by genetic programming on gplearn."""

from importlib import import_module
from typing import Any

from gpboolean._migrations import register_old_modules

# Names load on first use, so that applying a saved model imports neither gplearn nor numba.
_HOMES = {
    "BooleanTransformer": "search.paper",
    "BoostedTransformer": "search.boosted.transformer",
    "ConceptClassifier": "estimators.concept_classifier",
    "ConceptModel": "model.base",
    "Corpus": "corpus.corpus",
    "FBetaFitness": "gp.fitness",
    "InputError": "utils.errors",
    "Model": "model.base",
    "Notice": "utils.errors",
    "QueryClassifier": "estimators.query_classifier",
    "QueryModel": "model.base",
    "Rule": "rules.rule",
    "RuleClassifier": "estimators.rule_classifier",
    "TermVectorizer": "text.vectorizer",
    "VoteModel": "model.base",
    "count_concepts": "codebook.counting",
    "diff_models": "analysis.diff",
    "estimate_shares": "evaluation.shares",
    "export_model": "export.rules",
    "export_rules": "export.rules",
    "load": "model.file",
    "read_corpus": "corpus.reading",
    "read_rules": "codebook.reading",
    "watch": "utils.progress",
    "write_codebook": "codebook.writing",
}

__all__ = list(_HOMES)

register_old_modules()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gpboolean' has no attribute {name!r}")
    return getattr(import_module(f"gpboolean.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
