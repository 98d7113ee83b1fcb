"""Model selection: the splits to validate on, and the one-standard-error rule."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gpboolean.utils.arrays import Floats, Indices
from gpboolean.validation.splits import Split, factorize, folds

#: On data without noise every added term lowers the log loss a little, and surely. This much is not worth reading.
NEGLIGIBLE_LOSS = 0.004
#: Validation is as noisy as its small classes, so the largest counts for at most this many times the rest.
MAX_IMBALANCE = 2


class OutOfFoldModel(NamedTuple):
    """A model fitted on a split's training documents: where its rules match among all of them, and its weights."""

    split: Split
    matches: sparse.csr_matrix
    weights: Floats
    intercepts: Floats


def one_standard_error_rule(losses: Sequence[Floats], standard_errors: float) -> int:
    """Return the index of the simplest model whose loss is within that many standard errors of the best.

    `losses` holds each model's loss on each validation document, from the largest model to the smallest.
    """
    best = min(losses, key=np.mean)
    return max(index for index, own in enumerate(losses) if not is_worse(own, best, standard_errors))


def is_worse(losses: Floats, rival: Floats, standard_errors: float) -> bool:
    """Return whether losses exceed a rival's on the same documents by more than that many paired standard errors.

    A difference of `NEGLIGIBLE_LOSS` or less never counts.
    """
    differences = losses - rival
    margin = standard_errors * differences.std() / np.sqrt(len(differences))
    return bool(differences.mean() > max(margin, NEGLIGIBLE_LOSS))


def validation_splits(
    matrix: sparse.csr_matrix,
    y: Indices,
    weights: Floats,
    splits: Iterable[Split] | None,
    min_documents: int,
    seed: int,
) -> list[Split]:
    """Take the first `splits` until they test `min_documents`. By default, folds that keep equal rows together."""
    if splits is None:
        row_hashes = matrix @ np.random.default_rng(0).random(matrix.shape[1])
        splits = folds(y.tolist(), 5, seed, factorize(row_hashes.tolist()))
    chosen = []
    tested = np.zeros(y.max() + 1, np.int64)
    for split in splits:
        minority = tested.sum() - tested.max()
        if minority + min(tested.max(), MAX_IMBALANCE * minority) >= min_documents:
            break
        train, test = (rows[weights[rows] > 0] for rows in map(np.asarray, split))
        # A fit that never saw a class says nothing about the final one, which sees them all.
        test = test[np.isin(y[test], y[train])]
        if len(test) and len(np.unique(y[train])) > 1:
            chosen.append(Split(train, test))
            tested += np.bincount(y[test], minlength=len(tested))
    return chosen
