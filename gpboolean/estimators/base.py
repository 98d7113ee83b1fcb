"""What the classifiers share: once fitted, they hand every question to their model."""

from collections.abc import Iterable
from inspect import signature
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from gpboolean.estimators.task import BINARY_ADVICE
from gpboolean.model.base import Model
from gpboolean.model.outcomes import label_sets
from gpboolean.utils.checks import check_integer
from gpboolean.utils.errors import is_cross_validating, notify
from gpboolean.utils.files import PathLike

#: The parameters that every classifier passes on to its `TermVectorizer`.
VECTORIZER_PARAMS = ("tokenizer", "stem", "negation", "stop_words", "banned", "max_phrase", "prefixes", "min_df")

_NO_LABEL = (
    "Some texts get no label, and scikit-learn's metrics refuse None. For queries, name the label of the unmatched "
    "texts with `default_label`; otherwise leave `min_confidence` unset. The estimator's own score method takes None."
)


class TextClassifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier of raw texts whose `fit` sets ``model_``."""

    model_: Model
    _merges_labels = False

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels."""
        return self._model().classes_

    @property
    def rules_(self) -> list[dict[str, Any]]:
        """One record for each rule, with its training statistics; it goes straight into a DataFrame."""
        return self._model().rules_

    def predict(self, X: Iterable[str]) -> NDArray[Any]:
        """Predict each text's label; None where the model gives none."""
        predicted = self._model().predict(X)
        if is_cross_validating():
            self._warn_of_merged_labels()
            if predicted.dtype == object and None in predicted.tolist():
                notify(_NO_LABEL)
        return predicted

    def explain(self, text: str) -> dict[str, Any]:
        """Explain why one text gets its label, as the plain data that `Model.explain` describes."""
        return self._model().explain(text)

    def score(self, X: Iterable[str], y: Any, sample_weight: ArrayLike | None = None) -> float:
        """Return the share of texts that get one of their labels. What a target's query skips counts as the rest."""
        model = self._model()
        truth = label_sets(model, y.tolist() if hasattr(y, "tolist") else list(y))
        predicted = [model.unmatched_label if label is None else label for label in model.predict(X).tolist()]
        right = [label in labels for label, labels in zip(predicted, truth, strict=True)]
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


def seed_from(random_state: Any) -> int:
    """Return the one seed that all of a fit's randomness comes from."""
    if isinstance(random_state, Integral):
        check_integer("random_state", random_state, 0, 2**32 - 1)
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))
