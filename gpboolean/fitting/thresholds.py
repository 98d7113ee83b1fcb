"""The probability from which a multi-label vote gives each label, chosen on documents that a fit did not see."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from gpboolean.model.base import Model
from gpboolean.search.dataset import Dataset
from gpboolean.utils.arrays import Flags
from gpboolean.utils.labels import Label
from gpboolean.validation.operating_point import f1_threshold
from gpboolean.validation.splits import Split, factorize


class Thresholds:
    """Chooses thresholds by the probabilities that each fold's model gives its test documents."""

    def __init__(self, data: Dataset, folds: Sequence[tuple[Split, Model]]) -> None:
        self._data = data
        self._folds = folds
        self._rows = np.concatenate([np.zeros(0, np.int64), *(split.test for split, _ in folds)])
        blocks = (model.predict_proba(data.take(split.test).texts) for split, model in folds)
        self._probabilities = np.vstack([np.zeros((0, len(data.labels))), *blocks])

    def choose(self, used: Flags | slice = slice(None)) -> dict[Label, float]:
        """Return each label's threshold, going by all the test documents or by the `used` ones."""
        rows = self._rows[used]
        thresholds = {}
        for label, probabilities in zip(self._data.labels, self._probabilities[used].T, strict=True):
            positive = self._data.has_label(label)
            cut = f1_threshold(probabilities, positive[rows])
            if self._data.class_weight == "balanced":
                # Such probabilities start from even odds. Without this, a label's rarity would be made up for twice.
                cut = expit(logit(cut) - logit(np.average(positive, weights=self._data.weights)))
            thresholds[label] = round(float(cut), 4)
        return thresholds

    def cross_fitted(self) -> Iterator[tuple[Split, Model]]:
        """Halve the folds' test documents, and give each half's models the thresholds that the other half chooses.

        So no held-out metric comes from a threshold that was chosen on the same documents.
        """
        in_second_half = factorize(self._data.duplicates[self._rows].tolist()) % 2 == 1
        by_fold = np.split(in_second_half, np.cumsum([len(split.test) for split, _ in self._folds]))
        for half in (False, True):
            thresholds = tuple(self.choose(in_second_half != half).values())
            for (split, model), halves in zip(self._folds, by_fold, strict=False):
                if (halves == half).any():
                    yield Split(split.train, split.test[halves == half]), replace(model, thresholds=thresholds)
