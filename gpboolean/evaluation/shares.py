"""Each label's share of many texts, with an interval wherever one can be defended."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gpboolean.analysis.warnings import notify_all
from gpboolean.corpus.corpus import Corpus
from gpboolean.evaluation.adjusted_shares import adjusted_shares
from gpboolean.evaluation.sampled_shares import sampled_shares
from gpboolean.model.base import Model, as_model
from gpboolean.text.token_table import BATCH_DOCUMENTS
from gpboolean.utils.arrays import Flags, Floats
from gpboolean.utils.checks import as_texts
from gpboolean.utils.errors import InputError, unknown
from gpboolean.utils.groups import group_rows
from gpboolean.utils.labels import Label
from gpboolean.utils.progress import advance
from gpboolean.validation.inference import Estimate, difference


class Share(NamedTuple):
    """A label's share with its 95% interval, which are None where nothing honest can be said.

    `counted` is the share of the texts that the model gave the label.
    """

    share: float | None
    low: float | None
    high: float | None
    counted: float


class GroupShares(NamedTuple):
    """The number of texts in one group, and each label's share of them."""

    documents: int
    shares: dict[Label, Share]


class Difference(NamedTuple):
    """A label's share of one group less its share of another, with the 95% interval."""

    difference: float
    low: float
    high: float


@dataclass(frozen=True)
class Shares:
    """What `estimate_shares` found.

    Attributes
    ----------
    documents : int
        The texts that were counted.
    shares : dict
        Each label's `Share`.
    groups : dict
        The same for each value of `by`.
    errors_from : str or None
        The documents that the model's errors were measured on, if any.
    warnings : list of str
    coded : dict or None
        With a sample, how many of its texts each group has; without groups, under None.
    """

    documents: int
    shares: dict[Label, Share]
    groups: dict[Hashable, GroupShares]
    errors_from: str | None
    warnings: list[str]
    coded: dict[Hashable, int] | None = None

    def difference(self, first: Hashable, second: Hashable) -> dict[Label, Difference]:
        """Return each label's share of the first group less that of the second; nothing if either has no shares."""
        for group in (first, second):
            if group not in self.groups:
                raise unknown("group", group, self.groups)
        tables = [np.array(list(self.groups[group].shares.values()), float)[:, :3].T for group in (first, second)]
        rows = np.transpose(difference(*(Estimate(*table) for table in tables)))
        pairs = zip(self.shares, rows, strict=True)
        return {label: Difference(*row.tolist()) for label, row in pairs if not np.isnan(row).any()}


def estimate_shares(
    model: Any,
    texts: Iterable[str],
    by: Iterable[Hashable] | None = None,
    test: Corpus | None = None,
    *,
    sample: Corpus | None = None,
) -> Shares:
    """Estimate each label's share of some texts.

    Parameters
    ----------
    model : Model or fitted classifier
    texts : list of str
    by : list, optional
        Each text's group, such as its year. Only a `sample` gives shares within the groups.
    test : Corpus, optional
        Without a sample: labelled documents that the model has not seen, to measure its errors on in place of the
        held-out ones. Each label's texts must be written there as they are in the `texts`.
    sample : Corpus, optional
        A coded random sample of the texts, with its `groups` if there is a `by`. The shares then hold however the model
        errs. If the model learned from the sample, its search is run again on five folds of it.

    Returns
    -------
    Shares
    """
    model = as_model(model)
    texts = as_texts(texts)
    if not texts:
        raise InputError("There are no texts to count. Give at least one.")
    for name, corpus in (("test", test), ("sample", sample)):
        if not isinstance(corpus, Corpus | None):
            raise InputError(
                f"`{name}` must be a Corpus, such as Corpus(texts, labels), not a {type(corpus).__name__}."
            )
    if test is not None and sample is not None:
        raise InputError("A `sample` shows the model's errors by itself. Leave out `test`.")
    rows_of = {} if by is None else group_rows(list(by), len(texts))
    given, probabilities = _apply(model, texts)
    if sample is None:
        found = adjusted_shares(model, texts, given, test, has_groups=by is not None)
    else:
        found = sampled_shares(model, texts, probabilities, sample, rows_of)
    notify_all(found.warnings)
    groups = {
        name: GroupShares(len(rows), _shares(found.labels, found.groups.get(name), given[rows]))
        for name, rows in rows_of.items()
    }
    shares = _shares(found.labels, found.overall, given)
    return Shares(len(texts), shares, groups, found.source, found.warnings, found.coded)


def _apply(model: Model, texts: list[str]) -> tuple[Flags, Floats]:
    """Return texts by labels: those that the model gives with no confidence threshold, and their probabilities."""
    given = []
    probabilities = []
    for start in range(0, len(texts), BATCH_DOCUMENTS):
        batch = texts[start : start + BATCH_DOCUMENTS]
        scores = model.scores(batch, model.values(batch))
        given.append(model.given_labels(scores))
        probabilities.append(model.probabilities(scores))
        advance("Applying rules", start + len(batch), len(texts))
    return np.vstack(given), np.vstack(probabilities)


def _shares(labels: Sequence[Label], estimate: Estimate | None, given: Flags) -> dict[Label, Share]:
    rows = np.full((len(labels), 3), np.nan) if estimate is None else np.transpose(estimate)
    counted = np.r_[given.mean(axis=0), np.zeros(len(labels) - given.shape[1])].tolist()
    return {
        label: Share(None, None, None, count) if np.isnan(row).any() else Share(row[0], row[1], row[2], count)
        for label, row, count in zip(labels, rows.tolist(), counted, strict=True)
    }
