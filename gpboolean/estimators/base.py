"""What the classifiers share: once fitted, they hand every question to their model."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from inspect import signature
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from gpboolean.codebook.given import GivenRules, Origin
from gpboolean.codebook.reading import as_given
from gpboolean.corpus.corpus import Corpus
from gpboolean.estimators.given_rules import with_optimism
from gpboolean.estimators.task import BINARY_ADVICE
from gpboolean.export.targets import WITH_TOKENIZER
from gpboolean.model.base import Model
from gpboolean.model.outcomes import is_right, label_sets
from gpboolean.utils.arrays import Floats
from gpboolean.utils.checks import check_integer
from gpboolean.utils.errors import InputError, is_cross_validating, notify, parameter
from gpboolean.utils.files import PathLike
from gpboolean.utils.indicators import from_indicators, to_indicators
from gpboolean.utils.labels import Label

#: The parameters that every classifier passes on to its `TermVectorizer`.
VECTORIZER_PARAMS = ("tokenizer", "stem", "negation", "stop_words", "banned", "max_phrase", "prefixes", "min_df")

_NO_LABEL = (
    "Some texts get no label, and scikit-learn's metrics refuse None. For queries, name the label of the unmatched "
    "texts with `default_label`; otherwise leave `min_confidence` unset. The estimator's own score method takes None."
)


class TextClassifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier of raw texts whose `fit` sets ``model_``."""

    model_: Model
    rules: Any
    extend: bool
    multi_label: bool
    target: Any

    #: The `Model.kind` that it fits.
    _kind: str
    #: The parameters that only a search has a use for.
    _search_params: tuple[str, ...]
    _merges_labels = False
    #: The labels of the columns, if it was fitted to an indicator matrix.
    _columns: list[Label] | None = None

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels; after a fit to an indicator matrix, its columns."""
        if self._columns is not None:
            return np.array(self._columns)
        return self._model().classes_

    @property
    def rules_(self) -> list[dict[str, Any]]:
        """One record for each rule, with its training statistics; it goes straight into a DataFrame."""
        return self._model().rules_

    def predict(self, X: Iterable[str]) -> NDArray[Any]:
        """Predict each text's label; None where the model gives none.

        With `multi_label` each text gets a list of labels, or a row of indicators if `fit` was given such rows.
        """
        predicted = self._model().predict(X)
        if self._columns is not None:
            return to_indicators(predicted, self._columns)
        if is_cross_validating():
            self._warn_of_merged_labels()
            if predicted.dtype == object and None in predicted.tolist():
                notify(_NO_LABEL)
        return predicted

    def predict_proba(self, X: Iterable[str]) -> Floats:
        """Return the probability of each of the `classes_`, as texts by classes."""
        model = self._model()
        if is_cross_validating():
            self._warn_of_merged_labels()
        probabilities = model.predict_proba(X)
        if self._columns is None:
            return probabilities
        table = np.zeros((len(probabilities), len(self._columns)))
        table[:, [self._columns.index(label) for label in model.labels]] = probabilities
        return table

    def explain(self, text: str) -> dict[str, Any]:
        """Explain why one text gets its label, as the plain data that `Model.explain` describes."""
        return self._model().explain(text)

    def score(self, X: Iterable[str], y: Any, sample_weight: ArrayLike | None = None) -> float:
        """Return the share of texts that get one of their labels, or with `multi_label` exactly their labels.

        What a target's query skips counts as the rest.
        """
        model = self._model()
        y, _ = from_indicators(y, self._columns)
        truth = label_sets(model, y.tolist() if hasattr(y, "tolist") else list(y))
        predicted = [model.unmatched_label if label is None else label for label in model.predict(X).tolist()]
        right = [is_right(label, labels) for label, labels in zip(predicted, truth, strict=True)]
        weights = None if sample_weight is None else np.asarray(sample_weight, float)
        return float(np.average(right, weights=weights))

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, for `gpboolean.load` and the command line."""
        self._model().save(path)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle from an earlier release lacks the parameters that have been added since.
        defaults = {name: parameter.default for name, parameter in signature(type(self)).parameters.items()}
        super().__setstate__(defaults | state)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags

    @property
    def _repr_html_(self) -> Any:
        """A notebook shows the rules once there are any, and scikit-learn's diagram until then."""
        return self.model_._repr_html_ if hasattr(self, "model_") else super()._repr_html_

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if hasattr(self, "model_"):
            return {"text/plain": repr(self), "text/html": self._repr_html_()}
        return super()._repr_mimebundle_(**options)

    def _fit_configured(self, X: Iterable[str], y: Any, test: Corpus | None, **others: Any) -> Self:
        """Fit a copy whose parameters are spelled out in full, and keep what it learns."""
        fitter = copy(self)
        y, columns = from_indicators(y)
        if columns is not None and isinstance(test, Corpus):
            test = replace(test, labels=from_indicators(test.labels, columns)[0])
        fitter.multi_label = self.multi_label or columns is not None or isinstance(self.target, list | tuple)
        given = None if self.rules is None else as_given(self.rules)
        if given is None and self.extend:
            raise InputError("`extend=True` adds to given rules. Name them with `rules`.")
        if given is not None and given.origin is not None:
            fitter._inherit(given.origin)
            if difference := fitter._difference(given.origin):
                notify(f"The given rules are from a model {difference}, so they get new weights.")
                given = given.without_weights()
        if given is not None and not self.extend:
            self._refuse_search_params(given)
        model = fitter._fit(X, y, given, test, **others)
        self.model_ = model if given is None else with_optimism(model, given)
        self._merges_labels = fitter._merges_labels
        self._columns = columns
        return self

    def _fit(self, X: Iterable[str], y: Any, given: GivenRules | None, test: Corpus | None, **others: Any) -> Model:
        raise NotImplementedError

    def _inherit(self, origin: Origin) -> None:
        """Take the settings of the model that given rules came from, for the parameters that are at their defaults."""
        analyzer = origin.analyzer
        inherited: dict[str, Any] = {"min_confidence": origin.min_confidence, "class_weight": origin.class_weight}
        if self.get_params(deep=False)["tokenizer"] not in WITH_TOKENIZER:
            inherited |= {"tokenizer": analyzer.tokenizer, "stem": analyzer.stem, "negation": analyzer.negation}
        self.multi_label = self.multi_label or origin.multi_label
        if self.multi_label == origin.multi_label:
            inherited["default_label"] = origin.default_label
            if origin.targets:
                inherited["target"] = list(origin.targets) if origin.multi_label else origin.targets[0]
        for name, value in inherited.items():
            if hasattr(self, name) and not self._changed(name):
                setattr(self, name, value)

    def _difference(self, origin: Origin) -> str | None:
        """Say what keeps the weights of the model that given rules came from from holding here, if anything."""
        if origin.kind != self._kind:
            return f"of another kind ({origin.kind})"
        if origin.multi_label != self.multi_label:
            return "that gave one label"
        if origin.class_weight != stored_class_weight(getattr(self, "class_weight", None)):
            return "with other class weights"
        return None

    def _refuse_search_params(self, given: GivenRules) -> None:
        if unused := self._changed(*self._search_params):
            names = ", ".join(map(parameter, unused))
            raise InputError(
                f"Given rules are used as they are, with no search. Leave out {names}, or add `extend=True` to search."
            )

    def _changed(self, *names: str) -> list[str]:
        """Return those of the named parameters that are not at their defaults."""
        parameters = signature(type(self)).parameters
        defaults = {name: parameters[name].default for name in names}
        return [name for name, default in defaults.items() if not _is_same(getattr(self, name), default)]

    def _model(self) -> Model:
        check_is_fitted(self, "model_")
        return self.model_

    def _warn_of_merged_labels(self) -> None:
        if self._merges_labels:
            notify(
                f"The model only tells {self.model_.target!r} from the rest, so scikit-learn's scorers and "
                f"cross_val_predict, which expect all the labels, will mislead or fail. {BINARY_ADVICE} "
                "The estimator's own score method is right as it is."
            )

    def _given(self, *names: str) -> dict[str, Any]:
        """Return those of the named parameters that are not None."""
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}


def _is_same(value: Any, default: Any) -> bool:
    return value is default or (isinstance(value, str | Real) and value == default)


def stored_class_weight(class_weight: Any) -> Any:
    """Return the `class_weight` parameter as a model holds it."""
    if not isinstance(class_weight, dict):
        return class_weight
    return {str(label): float(weight) if isinstance(weight, Real) else weight for label, weight in class_weight.items()}


def seed_from(random_state: Any) -> int:
    """Return the one seed that all of a fit's randomness comes from."""
    if isinstance(random_state, Integral):
        check_integer("random_state", random_state, 0, 2**32 - 1)
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))
