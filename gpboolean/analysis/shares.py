"""Each label's share of many texts: the model's counts, corrected for its errors on unseen documents."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gpboolean.analysis.audit import are_training_texts
from gpboolean.analysis.error_rates import ErrorTables, confusion_matrix, expected_errors, two_by_two
from gpboolean.analysis.outcomes import predict_outcomes
from gpboolean.analysis.warnings import notify_all, overlap_warnings
from gpboolean.corpus.corpus import Corpus
from gpboolean.model.base import Model, as_model
from gpboolean.text.token_table import BATCH_DOCUMENTS
from gpboolean.utils.arrays import Flags, Indices, row_flags
from gpboolean.utils.checks import as_texts
from gpboolean.utils.errors import InputError, counted, listing
from gpboolean.utils.labels import Label, rows_by_label
from gpboolean.utils.progress import advance
from gpboolean.validation.quantification import AdjustedCount
from gpboolean.validation.retrieval import Retrieval

# A second fit errs a little differently from the saved model, so a document that it was tested on counts for less.
_SECOND_FIT_DOCUMENT_WEIGHT = 0.5
_MAX_GROUPS = 1000
_WIDE_INTERVAL = 0.3
_EXPECTED_ERRORS = (
    "The rules were given, so the model's errors are estimated and not measured. That holds unless the corrections "
    "were chosen to suit single training documents. To measure them, give unseen labelled documents as `test`."
)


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
        Unless there is a `test`, it needs held-out metrics, or rules that came from a model with such.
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
    given = _given_labels(model, texts, each_alone=None not in errors.tables)
    shares = counter.shares(given)
    groups = {name: GroupShares(len(rows), counter.shares(given[rows])) for name, rows in rows_of.items()}
    warnings = [*errors.warnings, *_warnings(shares, errors)]
    notify_all(warnings)
    return Shares(len(texts), shares, groups, errors.source, warnings)


class _Errors(NamedTuple):
    """A model's errors, where they come from, and what each of their documents counts for."""

    tables: ErrorTables
    source: str
    document_weight: float = 1.0
    warnings: tuple[str, ...] = ()
    advice: str = ""


class _Counter:
    def __init__(self, labels: Sequence[Label], errors: _Errors) -> None:
        self._labels = labels
        self._methods = {label: AdjustedCount(table, errors.document_weight) for label, table in errors.tables.items()}

    def shares(self, given: Flags) -> dict[Label, Share]:
        """Return each label's share, given which labels each text got."""
        counts = given.sum(axis=0)
        if None in self._methods:
            shares = _adjust(self._methods[None], np.r_[counts, len(given) - counts.sum()])
            return dict(zip(self._labels, shares, strict=True))
        return {
            label: _adjust(self._methods[label], np.array([count, len(given) - count]))[0]
            for label, count in zip(self._labels, counts, strict=True)
            if label in self._methods
        }


def _adjust(method: AdjustedCount, counts: Indices) -> list[Share]:
    columns = (values.tolist() for values in (*method.estimate(counts), counts / counts.sum()))
    shares = (Share(*values) for values in zip(*columns, strict=False))
    return [share._replace(share=None) if share.high - share.low == 1 else share for share in shares]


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
        scores = model.scores(batch, model.values(batch))
        if each_alone and (model.multi_label or model.rules_stand_alone):
            blocks.append(model.label_flags(scores))
        else:
            best = model.best_labels(scores)
            blocks.append(np.where(best < 0, unmatched, best)[:, None] == columns)
        advance("Applying rules", start + len(batch), len(texts))
    return np.vstack(blocks)


def _saved_errors(model: Model) -> _Errors:
    training = model.training
    warnings: tuple[str, ...] = ()
    if training.test_overlap or training.giveaways:
        warnings = ("The model's saved errors may be optimistic, and the shares with them. See its report's warnings.",)
    tables = expected_errors(model)
    if not tables:
        cause = "its rules were given" if training.has_given_rules else "none were taken"
        raise InputError(
            "Shares are corrected for the model's held-out errors, and it has none, since "
            f"{'it was edited' if training.edited else cause}. Give labelled documents that it has not seen as `test`."
        )
    if training.held_out is None:
        source = "unseen documents, as estimated from the model that its rules came from"
        return _Errors(tables, source, _SECOND_FIT_DOCUMENT_WEIGHT, (_EXPECTED_ERRORS, *warnings))
    documents = counted(training.held_out.documents, f"{training.held_out_name} document")
    document_weight = _SECOND_FIT_DOCUMENT_WEIGHT if training.second_fit else 1.0
    is_one_split = training.second_fit and training.held_out.documents < training.documents
    advice = ", or measure on all of them by fitting with `cv=5`" if is_one_split else ""
    return _Errors(tables, f"{documents} ({training.held_out_on})", document_weight, warnings, advice)


def _measured_errors(model: Model, test: Corpus) -> _Errors:
    if not isinstance(test, Corpus):
        raise InputError(f"`test` must be a Corpus, such as Corpus(texts, labels), not a {type(test).__name__}.")
    outcomes = predict_outcomes(model, test.texts, test.labels)
    if are_training_texts(model, outcomes.texts):
        raise InputError("`test` holds the training documents, where the model errs less than elsewhere. Give others.")
    source = f"{counted(len(test), 'test document')}, which it must not have learned from"
    warnings = tuple(overlap_warnings(outcomes.scores, model.training.held_out))
    if not model.multi_label and all(len(labels) == 1 for labels in outcomes.sets):
        return _Errors({None: confusion_matrix(model.labels, outcomes.scores.confusion)}, source, warnings=warnings)
    given = _given_labels(model, outcomes.texts, each_alone=True)
    rows = rows_by_label(outcomes.sets)
    by_label: ErrorTables = {}
    for label, matched in zip(model.labels, given.T, strict=True):
        positive = row_flags(rows.get(label, []), len(given))
        by_label[label] = two_by_two(*Retrieval.of(matched, positive).counts)
    return _Errors(by_label, source, warnings=warnings)


def _warnings(shares: dict[Label, Share], errors: _Errors) -> Iterator[str]:
    joint = errors.tables.get(None)
    totals = [errors.tables[label][0].sum() for label in shares] if joint is None else joint.sum(axis=1)
    if untested := [label for label, total in zip(shares, totals, strict=True) if not total]:
        yield (
            f"None of the documents that the errors were measured on has {listing(untested)}, so that has no share"
            f"{'' if joint is None else ', and the others are less sure'}. Label some that do."
        )
    if weak := [label for label, share in shares.items() if share.share is None and label not in untested]:
        yield (
            f"The model is too weak to give a share for {listing(weak)}: it does not clearly tell that from the rest, "
            f"going by {errors.source}. Label more documents."
        )
    known = {label: share for label, share in shares.items() if share.share is not None}
    if wide := [label for label, share in known.items() if share.high - share.low > _WIDE_INTERVAL]:
        advice = f"To narrow it, label more documents{errors.advice}."
        yield f"The interval of {listing(wide)} is too wide to say much. {advice}"
    if impossible := [label for label, share in known.items() if not share.high]:
        yield (
            f"The model gives {listing(impossible)} less often than its errors alone would. These texts may be unlike "
            "those that it was measured on, and then no interval holds. Label some of them, and give them as `test`."
        )
