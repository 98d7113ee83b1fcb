"""What the classifiers share: once fitted, they hand every question to their model."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from gpboolean.model.base import Model
from gpboolean.model.outcomes import label_sets, unmatched_label
from gpboolean.utils.checks import check_integer
from gpboolean.utils.files import PathLike


class TextClassifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier of raw texts whose `fit` sets ``model_``."""

    model_: Model

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels."""
        return self._model().classes_

    @property
    def rules_(self) -> list[dict[str, Any]]:
        """One record for each rule, with its training figures; it goes straight into a DataFrame."""
        return self._model().rules_

    def predict(self, X: Iterable[str]) -> NDArray[Any]:
        """Each text's label; None where the model gives none."""
        return self._model().predict(X)

    def explain(self, text: str) -> dict[str, Any]:
        """Why one text gets its label, as the plain data that `Model.explain` describes."""
        return self._model().explain(text)

    def score(self, X: Iterable[str], y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The share of texts that get one of their labels. A text that a target's query skips counts as the rest."""
        sets = label_sets(self._model(), y.tolist() if hasattr(y, "tolist") else list(y))
        rest = unmatched_label(self._model())
        guesses = (rest if guess is None else guess for guess in self.predict(X).tolist())
        right = [guess in labels for guess, labels in zip(guesses, sets, strict=True)]
        return float(np.average(right, weights=None if sample_weight is None else np.asarray(sample_weight, float)))

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, for `gpboolean.load` and the command line."""
        self._model().save(path)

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


def seed_from(random_state: Any) -> int:
    """The one number that all of a fit's chance comes from."""
    if isinstance(random_state, Integral):
        check_integer("random_state", random_state, 0, 2**32 - 1)
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))
