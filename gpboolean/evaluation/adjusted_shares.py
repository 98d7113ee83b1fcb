"""Shares without a coded sample: the adjusted count, for all the texts together, where its assumption may hold."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gpboolean.analysis.audit import are_training_texts
from gpboolean.analysis.outcomes import log_lengths, mean_lengths, predict_outcomes
from gpboolean.analysis.warnings import overlap_warnings
from gpboolean.corpus.corpus import Corpus
from gpboolean.model.base import Model
from gpboolean.utils.arrays import Flags
from gpboolean.utils.errors import InputError, counted, listing
from gpboolean.utils.labels import Label
from gpboolean.validation.inference import Estimate
from gpboolean.validation.metrics import Scores
from gpboolean.validation.quantification import adjusted_count

# A second fit errs differently from the saved model, so a document that it was tested on counts for less.
_SECOND_FIT_DOCUMENT_WEIGHT = 0.25
# Texts that are this much longer or shorter, in logarithms, match other numbers of terms.
_MAX_LENGTH_SHIFT = 0.1
_WIDE_INTERVAL = 0.3
_ADVICE = "A coded `sample` would settle it."


class Found(NamedTuple):
    """The estimates for the `labels`, in all the texts and in those groups that have any. NaN is no estimate.

    The other fields are those of `Shares`.
    """

    labels: Sequence[Label]
    overall: Estimate | None
    groups: dict[Hashable, Estimate]
    source: str | None
    warnings: list[str]
    coded: dict[Hashable, int] | None = None


class _Errors(NamedTuple):
    """A model's metrics on unseen documents, what those were, their `mean_lengths`, and what each counts for."""

    scores: Scores
    source: str
    lengths: dict[Label, float]
    warnings: list[str]
    document_weight: float = 1.0


def adjusted_shares(model: Model, texts: list[str], given: Flags, test: Corpus | None, *, has_groups: bool) -> Found:
    """Correct the counts of the labels that were `given` for the model's errors, if those are known."""
    warnings = []
    if has_groups:
        warnings.append(f"A model errs differently in different groups, so they have only its count. {_ADVICE}")
    if test is None and (cause := _why_unmeasured(model)):
        return _only_counted(model, cause)
    errors = _saved_errors(model) if test is None else _measured_errors(model, test)
    estimate = _adjust(model.labels, errors, given)
    if _have_other_lengths(texts, given, dict(zip(model.labels, estimate.shares, strict=True)), errors.lengths):
        return _only_counted(model, "these texts are longer or shorter than those that its errors were measured on")
    is_known = (estimate.high > 0) & (estimate.low < 1) & (estimate.high - estimate.low < 1)
    warnings += [*errors.warnings, *_warnings(model.labels, estimate, is_known)]
    return Found(model.labels, Estimate(*np.where(is_known, estimate, np.nan)), {}, errors.source, warnings)


def _only_counted(model: Model, cause: str) -> Found:
    return Found(model.labels, None, {}, None, [f"There is only the model's count, since {cause}. {_ADVICE}"])


def _why_unmeasured(model: Model) -> str | None:
    training = model.training
    if training.held_out is None:
        return "it has no held-out metrics"
    if training.second_fit and model.rules_stand_alone:
        return "its held-out metrics are those of other queries"
    if training.several_labels and not model.multi_label:
        return "it gives one label, and texts have several"
    return None


def _saved_errors(model: Model) -> _Errors:
    training = model.training
    assert training.held_out is not None
    warnings = []
    if training.test_overlap or training.giveaways:
        warnings.append("The model's saved errors may be optimistic, and the shares with them. See its report.")
    source = f"{counted(training.held_out.documents, f'{training.held_out_name} document')} ({training.held_out_on})"
    weight = _SECOND_FIT_DOCUMENT_WEIGHT if training.second_fit else 1.0
    return _Errors(training.held_out, source, training.held_out_lengths, warnings, weight)


def _measured_errors(model: Model, test: Corpus) -> _Errors:
    outcomes = predict_outcomes(model, test.texts, test.labels)
    if are_training_texts(model, outcomes.texts):
        raise InputError("`test` holds the training documents, where the model errs less than elsewhere. Give others.")
    if not model.multi_label and any(len(labels) != 1 for labels in outcomes.sets):
        raise InputError("The model gives one label, and the documents of `test` have several. Give a `sample`.")
    source = f"{counted(len(test), 'test document')}, which it must not have learned from"
    warnings = list(overlap_warnings(outcomes.scores, model.training.held_out))
    return _Errors(outcomes.scores, source, mean_lengths(outcomes.texts, outcomes.sets), warnings)


def _adjust(labels: Sequence[Label], errors: _Errors, given: Flags) -> Estimate:
    scores = errors.scores
    counts = given.sum(axis=0)
    if not scores.multi_label:
        index_of = {label: index for index, label in enumerate([*labels, None])}
        confusion = np.zeros((len(labels), len(index_of)))
        for truth, predicted, count in scores.confusion:
            if truth in index_of:
                confusion[index_of[truth], index_of[predicted]] = count
        return adjusted_count(confusion, np.r_[counts, len(given) - counts.sum()], errors.document_weight)
    each = []
    for row, count in zip(scores.labels, counts, strict=True):
        table = np.array(row.two_by_two(scores.documents))
        each.append(adjusted_count(table, np.array([count, len(given) - count]), errors.document_weight))
    return Estimate(*np.array(each)[:, :, 0].T)


def _have_other_lengths(texts: list[str], given: Flags, shares: dict[Label, float], means: dict[Label, float]) -> bool:
    """Tell whether the texts are clearly longer or shorter than this mix of the measured ones, if that is known."""
    known = [(means[label], share + 1e-9) for label, share in shares.items() if label in means]
    if not known:
        return False
    values, weights = np.transpose(known)
    lengths = log_lengths(texts)
    # A text with several labels is in the mean of each.
    mean = np.average(lengths, weights=given.sum(axis=1).clip(1))
    shift = abs(mean - np.average(values, weights=weights))
    return shift > _MAX_LENGTH_SHIFT + 2 * lengths.std() / np.sqrt(len(texts))


def _warnings(labels: Sequence[Label], estimate: Estimate, is_known: Flags) -> Iterator[str]:
    names = np.array(labels, object)
    if not is_known.all():
        yield (
            f"There is only the model's count for {listing(names[~is_known])}: its measured errors are too many or too "
            f"few to tell, or do not fit these texts. {_ADVICE}"
        )
    if (is_wide := is_known & (estimate.high - estimate.low > _WIDE_INTERVAL)).any():
        yield f"The interval of {listing(names[is_wide])} is too wide to say much. {_ADVICE}"
