"""Each label's share of many texts: the model's counts, corrected for its errors on unseen documents."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gpboolean.corpus.corpus import Corpus
from gpboolean.model.audit import Audit
from gpboolean.model.base import Model, as_model
from gpboolean.model.outcomes import predict_outcomes
from gpboolean.model.warnings import notify_all
from gpboolean.text.token_table import BATCH_DOCUMENTS
from gpboolean.utils.arrays import Flags, Floats, Indices
from gpboolean.utils.checks import as_texts
from gpboolean.utils.errors import InputError, counted, listing
from gpboolean.utils.labels import Label, rows_by_label
from gpboolean.utils.progress import advance
from gpboolean.validation.quantification import AdjustedCount
from gpboolean.validation.retrieval import Retrieval

# A second fit errs a little differently from the saved model, so a document that it was tested on counts for less.
_SECOND_FIT_EVIDENCE = 0.5
_MAX_GROUPS = 1000
_WIDE_INTERVAL = 0.3


class Share(NamedTuple):
    """A label's share with its 95% interval, and the share of the texts that the model gave it.

    Where the model is too weak to say, `share` is None and the interval is from 0 to 1.
    """

    share: float | None
    low: float
    high: float
    counted: float


class GroupShares(NamedTuple):
    """The number of texts in one group, and each label's share of them."""

    documents: int
    shares: dict[Label, Share]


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
    errors_from : str
        The documents that the model's errors were measured on.
    warnings : list of str
    """

    documents: int
    shares: dict[Label, Share]
    groups: dict[Hashable, GroupShares]
    errors_from: str
    warnings: list[str]


def estimate_shares(
    model: Any, texts: Iterable[str], by: Iterable[Hashable] | None = None, test: Corpus | None = None
) -> Shares:
    """Estimate each label's share of some texts.

    The mix of labels may differ from that in training, as long as the texts of each label are written as they were.

    Parameters
    ----------
    model : Model or fitted classifier
        It needs held-out metrics, unless there is a `test`.
    texts : list of str
    by : list, optional
        Each text's group, such as its year, for the shares within each.
    test : Corpus, optional
        Labelled documents that the model has not seen, to measure its errors on in place of the held-out ones.

    Returns
    -------
    Shares
    """
    model = as_model(model)
    texts = as_texts(texts)
    if not texts:
        raise InputError("There are no texts to count. Give at least one.")
    rows_of = {} if by is None else _group_rows(list(by), len(texts))
    errors = _saved_errors(model) if test is None else _measured_errors(model, test)
    counter = _Counter(model.labels, errors)
    given = _given_labels(model, texts, each_alone=bool(errors.by_label))
    shares = counter.shares(given)
    groups = {name: GroupShares(len(rows), counter.shares(given[rows])) for name, rows in rows_of.items()}
    warnings = [*errors.warnings, *_warnings(shares, errors)]
    notify_all(warnings)
    return Shares(len(texts), shares, groups, errors.source, warnings)


class _Errors(NamedTuple):
    """A model's errors: one confusion matrix, or where a text may have several labels, one of two by two for each."""

    confusion: Floats
    by_label: dict[Label, Floats]
    source: str
    evidence: float = 1.0
    warnings: tuple[str, ...] = ()


class _Counter:
    def __init__(self, labels: Sequence[Label], errors: _Errors) -> None:
        self._labels = labels
        self._by_label = {label: AdjustedCount(table, errors.evidence) for label, table in errors.by_label.items()}
        self._joint = None if errors.by_label else AdjustedCount(errors.confusion, errors.evidence)

    def shares(self, given: Flags) -> dict[Label, Share]:
        """Return each label's share, given which labels each text got."""
        counts = given.sum(axis=0)
        if self._joint is not None:
            shares = _adjust(self._joint, np.r_[counts, len(given) - counts.sum()])
            return dict(zip(self._labels, shares, strict=True))
        count_of = dict(zip(self._labels, counts, strict=True))
        return {
            label: _adjust(method, np.array([count_of[label], len(given) - count_of[label]]))[0]
            for label, method in self._by_label.items()
        }


def _adjust(method: AdjustedCount, counts: Indices) -> list[Share]:
    columns = (values.tolist() for values in (method.is_weak, *method.estimate(counts), counts / counts.sum()))
    return [Share(None if is_weak else share, *rest) for is_weak, share, *rest in zip(*columns, strict=False)]


def _group_rows(groups: list[Hashable], n_texts: int) -> dict[Hashable, list[int]]:
    if len(groups) != n_texts:
        raise InputError(f"There are {n_texts:,} texts but {len(groups):,} values of `by`. Give one for each text.")
    rows: dict[Hashable, list[int]] = {}
    for row, group in enumerate(groups):
        # Not-a-number, by which pandas marks a missing value, is unequal to itself.
        rows.setdefault(group if group == group else None, []).append(row)
    if len(rows) > _MAX_GROUPS:
        raise InputError(f"`by` has {len(rows):,} distinct values. Give a column of at most {_MAX_GROUPS:,} groups.")
    return {group: rows[group] for group in sorted(rows, key=_group_order)}


def _group_order(group: Any) -> tuple[bool, float, str]:
    """Sort numbers by their value, even where they are written as text, and before the other groups."""
    text = str(group)
    is_number = text.removeprefix("-").replace(".", "", 1).isdecimal()
    return not is_number, float(text) if is_number else 0.0, text.casefold()


def _given_labels(model: Model, texts: list[str], *, each_alone: bool) -> Flags:
    """Return texts by labels: what the model gives with no confidence threshold, as it did when it was measured."""
    columns = np.arange(len(model.labels))
    unmatched = -1 if model.unmatched_label is None else model.labels.index(model.unmatched_label)
    blocks = []
    for start in range(0, len(texts), BATCH_DOCUMENTS):
        batch = texts[start : start + BATCH_DOCUMENTS]
        scores = model.scores(batch, model.transform(batch))
        if each_alone and (model.multi_label or model.rules_stand_alone):
            blocks.append(model.label_flags(scores))
        else:
            best = model.best_labels(scores)
            blocks.append(np.where(best < 0, unmatched, best)[:, None] == columns)
        advance("Applying rules", start + len(batch), len(texts))
    return np.vstack(blocks)


def _saved_errors(model: Model) -> _Errors:
    training = model.training
    scores = training.held_out
    if scores is None:
        cause = "its rules were given" if training.has_given_rules else "none were taken"
        raise InputError(
            "Shares are corrected for the model's held-out errors, and it has none, since "
            f"{'it was edited' if training.edited else cause}. Give labelled documents that it has not seen as `test`."
        )
    by_label = {}
    if model.multi_label:
        for row in scores.labels:
            by_label[row.label] = _two_by_two(scores.documents, row.documents, row.matches or 0, row.hits)
    elif model.target is None and _has_several_labels(model):
        by_label = {label: _two_by_two(*query.counts) for label, query in training.held_out_queries.items()}
    is_second_fit = "by a fit on the rest" in (training.held_out_on or "")
    warnings: tuple[str, ...] = ()
    if training.test_overlap or training.giveaways:
        warnings = ("The model's saved errors may be optimistic, and the shares with them. See its report's warnings.",)
    return _Errors(
        confusion=_confusion(model.labels, scores.confusion),
        by_label=by_label,
        source=f"{counted(scores.documents, f'{training.held_out_name} document')} ({training.held_out_on})",
        evidence=_SECOND_FIT_EVIDENCE if is_second_fit else 1.0,
        warnings=warnings,
    )


def _has_several_labels(model: Model) -> bool:
    """Return whether the documents that some queries were measured on had other than one label each."""
    assert model.training.held_out is not None
    support = {row.label: row.documents for row in model.training.held_out.labels}
    queries = model.training.held_out_queries
    return any(query.positives > support.get(label, 0) for label, query in queries.items())


def _measured_errors(model: Model, test: Corpus) -> _Errors:
    if not isinstance(test, Corpus):
        raise InputError(f"`test` must be a Corpus, such as Corpus(texts, labels), not a {type(test).__name__}.")
    outcomes = predict_outcomes(model, test.texts, test.labels)
    if Audit(model, outcomes).on_training_data:
        raise InputError("`test` holds the training documents, where the model errs less than elsewhere. Give others.")
    by_label = {}
    if model.multi_label or any(len(labels) != 1 for labels in outcomes.sets):
        given = _given_labels(model, outcomes.texts, each_alone=True)
        rows = rows_by_label(outcomes.sets)
        for label, matched in zip(model.labels, given.T, strict=True):
            positive = np.bincount(np.array(rows.get(label, []), int), minlength=len(given)) > 0
            by_label[label] = _two_by_two(*Retrieval.of(matched, positive).counts)
    confusion = _confusion(model.labels, outcomes.scores.confusion)
    return _Errors(confusion, by_label, counted(len(test), "test document"))


def _confusion(labels: Sequence[Label], cells: Iterable[tuple[Label, Label | None, int]]) -> Floats:
    """Return true labels by predictions, of which the last is no label. Labels that the model lacks are left out."""
    index_of = {label: index for index, label in enumerate([*labels, None])}
    table = np.zeros((len(labels), len(index_of)))
    for truth, predicted, count in cells:
        if truth in index_of:
            table[index_of[truth], index_of[predicted]] = count
    return table


def _two_by_two(documents: int, positives: int, matches: int, hits: int) -> Floats:
    return np.array([[hits, positives - hits], [matches - hits, documents - positives - matches + hits]], dtype=float)


def _warnings(shares: dict[Label, Share], errors: _Errors) -> Iterator[str]:
    if weak := [label for label, share in shares.items() if share.share is None]:
        yield (
            f"The model is too weak to give a share for {listing(weak)}: it does not clearly tell that from the rest "
            f"in {errors.source}. Label more documents."
        )
    known = {label: share for label, share in shares.items() if share.share is not None}
    if wide := [label for label, share in known.items() if share.high - share.low > _WIDE_INTERVAL]:
        fix = "" if errors.evidence == 1 else ", or measure on all of them by fitting with `cv=5`"
        yield f"The interval of {listing(wide)} is too wide to say much. To narrow it, label more documents{fix}."
    if impossible := [label for label, share in known.items() if not share.high]:
        yield (
            f"The model gives {listing(impossible)} less often than its errors alone would. These texts may be unlike "
            "those that it was measured on, and then no interval holds. Label some of them, and give them as `test`."
        )
