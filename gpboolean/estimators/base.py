"""What the classifiers share: a fit by the one pipeline, after which they hand every question to their model."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from inspect import signature
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from gpboolean._migrations import upgrade_parameters
from gpboolean.analysis.outcomes import is_right, label_sets
from gpboolean.codebook.given import GivenRules
from gpboolean.codebook.reading import as_given
from gpboolean.corpus.corpus import Corpus
from gpboolean.estimators.label_sets import choose_labels
from gpboolean.estimators.parameters import Parameters, check_no_search, make_recipe, stated, with_inherited
from gpboolean.estimators.task import BINARY_ADVICE, make_task
from gpboolean.fitting.pipeline import fit_model
from gpboolean.model.base import Model
from gpboolean.model.file import from_document
from gpboolean.model.serialization import VERSION, to_document
from gpboolean.search.search import Search
from gpboolean.utils.arrays import Floats
from gpboolean.utils.errors import notify
from gpboolean.utils.files import PathLike
from gpboolean.utils.indicators import from_indicators, to_indicators
from gpboolean.utils.labels import Label


class TextClassifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier of raw texts whose `fit` sets ``model_``. A parameter that is None was not given."""

    model_: Model
    rules: Any
    extend: bool
    multi_label: bool
    target: Any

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
        self._warn_of_merged_labels()
        return predicted

    def predict_proba(self, X: Iterable[str]) -> Floats:
        """Return the probability of each of the `classes_`, as texts by classes."""
        model = self._model()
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

    def __getstate__(self) -> dict[str, Any]:
        # A model is stored as the entries of its file, so that a pickle does not depend on where its classes are.
        state = dict(super().__getstate__())
        models = {name: to_document(state.pop(name)) for name in list(state) if isinstance(state[name], Model)}
        return state | {"_models": models, "_version": VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if state.pop("_version", None) is None:
            state = upgrade_parameters(state, [cls.__name__ for cls in type(self).__mro__])
        models = {name: from_document(document, "in the pickle") for name, document in state.pop("_models", {}).items()}
        # A pickle from an earlier release lacks the parameters that have been added since.
        defaults = {name: parameter.default for name, parameter in signature(type(self)).parameters.items()}
        super().__setstate__(defaults | state | models)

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

    def search_class(self) -> type[Search]:
        """Return the class of the search that it runs."""
        raise NotImplementedError

    def _fit(
        self, X: Iterable[str], y: Any, test: Corpus | None, unlabelled: Sequence[str] = (), **columns: Any
    ) -> Self:
        """Fit the model. The `columns` are those of `make_task` that have a value for each text."""
        y, indicator_labels = from_indicators(y)
        if indicator_labels is not None and isinstance(test, Corpus):
            test = replace(test, labels=from_indicators(test.labels, indicator_labels)[0])
        search = self.search_class()
        given = None if self.rules is None else self._given_rules()
        params = self._parameters(given, multi_label=indicator_labels is not None)
        recipe = make_recipe(params, search, given)
        target = params.get("target")
        data = make_task(
            X,
            y,
            target=None if params["multi_label"] else target,
            class_weight=params.get("class_weight"),
            default_label=params.get("default_label"),
            several_labels=search.kind.rules_stand_alone,
            multi_label=partial(choose_labels, target, given, self.extend) if params["multi_label"] else None,
            **columns,
        )
        self.model_ = fit_model(data, recipe, test, unlabelled)
        self._merges_labels = data.merges_labels
        self._columns = indicator_labels
        return self

    def _given_rules(self) -> GivenRules:
        """Read the `rules`. Only concepts have other terms beside them."""
        given = as_given(self.rules)
        if given.other_terms:
            notify("The given model's other terms are not kept: they only vote beside concepts.")
        return given.with_other_terms(0)

    def _parameters(self, given: GivenRules | None, multi_label: bool) -> Parameters:
        """Return the parameters of a fit: those that were given, and those that come with the given rules."""
        own = self.get_params(deep=False)
        params = stated(own)
        params["multi_label"] = multi_label or self.multi_label or isinstance(self.target, list | tuple)
        if given is None:
            return params
        if not (self.extend or any(entry.is_seed for entry in given.rules)):
            check_no_search(params, self.search_class())
        if given.origin is None:
            return params
        inherited = with_inherited(params, given.origin, self.search_class())
        return {name: value for name, value in inherited.items() if name in own}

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
