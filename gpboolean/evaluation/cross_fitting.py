"""Predictions for a sample that a model learned from, by models that did not (Zrnic and Candès, 2024)."""

import warnings
from typing import Any

import numpy as np

from gpboolean.codebook.given import Origin
from gpboolean.estimators.concept_classifier import ConceptClassifier
from gpboolean.estimators.parameters import with_inherited
from gpboolean.estimators.query_classifier import QueryClassifier
from gpboolean.estimators.rule_classifier import RuleClassifier
from gpboolean.model.base import Model
from gpboolean.utils.arrays import Floats
from gpboolean.utils.errors import InputError, Notice
from gpboolean.utils.labels import Label
from gpboolean.utils.progress import tracked, watch
from gpboolean.validation.duplicates import duplicate_ids
from gpboolean.validation.splits import folds

FOLDS = 5

_CLASSIFIERS: dict[str, Any] = {"vote": RuleClassifier, "concepts": ConceptClassifier, "query": QueryClassifier}
_MAX_UNLABELLED = 2000


def cross_fitted(
    model: Model, coded: list[str], sets: list[tuple[Label, ...]], texts: list[str]
) -> tuple[Floats, Floats]:
    """Return the out-of-fold probabilities of the `coded` texts, and the folds' mean for the `texts`.

    Each fold runs the model's search afresh, since rules that a person corrected have seen every label too. A fold that
    finds nothing predicts nothing, which leaves the estimate to the codes.
    """
    predictions = np.zeros((len(coded), len(model.labels)))
    everywhere = np.zeros((len(texts), len(model.labels)))
    extra = {"unlabelled": texts[:: 1 + len(texts) // _MAX_UNLABELLED]} if model.training.unlabelled else {}
    ids = duplicate_ids(coded)
    splits = folds(list(map(str, sets)), FOLDS, 0, ids) if len(set(ids.tolist())) >= FOLDS else []
    for train, test in tracked("Predicting the sample out of fold", splits, len(splits)):
        labels = [list(sets[row]) for row in train]
        try:
            with watch(None), warnings.catch_warnings(action="ignore", category=Notice):
                fitted = _like(model).fit([coded[row] for row in train], labels, **extra).model_
        except InputError:
            continue
        to_columns = np.array([[own == label for label in model.labels] for own in fitted.labels], float)
        predictions[test] = fitted.predict_proba([coded[row] for row in test]) @ to_columns
        everywhere += len(test) / len(coded) * fitted.predict_proba(texts) @ to_columns
    return predictions, everywhere


def _like(model: Model) -> Any:
    """Return a classifier with the model's options. The sample's labels are the model's own, so it needs no target."""
    classifier = _CLASSIFIERS[model.kind](random_state=0, n_jobs=-1)
    parameters = with_inherited({"multi_label": False}, Origin.of(model), classifier.search_class())
    parameters |= {"target": None if model.multi_label else model.target, "with_words": model.words is not None}
    if model.vectors == "corpus":
        parameters["vectors"] = "corpus"
    own = classifier.get_params()
    return classifier.set_params(**{name: value for name, value in parameters.items() if name in own})
