"""Model selection: the splits to validate on, and the weight of what they show.

Every search chooses by the same rule: the candidate whose own fitness, complexity penalty included, is the best on
validation documents.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gpboolean.search.training_set import TrainingSet
from gpboolean.utils.arrays import Floats
from gpboolean.validation.splits import Split

#: Folds are validated on until they hold this many documents.
VALIDATION_DOCUMENTS = 400
#: The training loss counts as this many validation documents. It decides only where those are too few to.
TRAINING_DOCUMENTS = 5
#: Validation is as noisy as its small classes, so the largest counts for at most this many times the rest.
MAX_IMBALANCE = 2


class OutOfFoldModel(NamedTuple):
    """A model fitted on a split's training documents: where its rules match among all of them, and its weights."""

    split: Split
    matches: sparse.csr_matrix
    weights: Floats
    intercepts: Floats


def training_share(validation_documents: float) -> float:
    """Return the part that a candidate's training loss has in its estimated loss; the validation loss has the rest."""
    return TRAINING_DOCUMENTS / (TRAINING_DOCUMENTS + validation_documents)


def validation_splits(data: TrainingSet, splits: Iterable[Split], min_documents: int) -> list[Split]:
    """Take the first `splits` until they test `min_documents`, without the documents that weigh nothing."""
    y = data.y
    chosen = []
    tested = np.zeros(y.max() + 1, np.int64)
    for split in splits:
        minority = tested.sum() - tested.max()
        if minority + min(tested.max(), MAX_IMBALANCE * minority) >= min_documents:
            break
        train, test = (rows[data.weights[rows] > 0] for rows in map(np.asarray, split))
        # A fit that never saw a class says nothing about the final one, which sees them all.
        test = test[np.isin(y[test], y[train])]
        if len(test) and len(np.unique(y[train])) > 1:
            chosen.append(Split(train, test))
            tested += np.bincount(y[test], minlength=len(tested))
    return chosen
