"""The sentences about a model that the terminal, the page and the notebook share, as plain strings."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import ClassVar, NamedTuple

from gpboolean.analysis.warnings import caveats, findings
from gpboolean.model.base import Model
from gpboolean.model.records import Evidence, ModelRule, QueryStatistics, RuleStatistics, SizeStatistics, Training
from gpboolean.utils.errors import counted
from gpboolean.utils.labels import Label
from gpboolean.utils.templates import interval, percent
from gpboolean.validation.agreement import agreement
from gpboolean.validation.metrics import Scores, f_beta, share
from gpboolean.validation.operating_point import Constraint
from gpboolean.validation.retrieval import Retrieval, pooled

#: What follows a term that no labelled training text has.
UNLABELLED_MARK = "†"
UNLABELLED_NOTE = f"{UNLABELLED_MARK} No labelled text has this term, only unlabelled ones."

_MAX_MISLEADING = 10
_EVIDENCE = (
    "Out of fold is the precision, with its 95% interval, when the terms are chosen again without the documents that "
    "they are counted on. Concepts were kept for beating the base rate there, so with few documents expect less."
)


class Remark(NamedTuple):
    """A sentence, and whether it is bad news."""

    text: str
    warning: bool = False


class MetricRow(NamedTuple):
    """One metric of a query, ready to print."""

    name: str
    value: str
    details: str = ""


class HeldOutQueries(NamedTuple):
    """How the queries did on unseen documents: the metrics, with the lines that go before and after them."""

    title: str
    preamble: list[str]
    rows: list[MetricRow]
    remarks: list[Remark]


@dataclass(frozen=True)
class Summary:
    """What every report says of a model. A part that does not apply is None or empty.

    Attributes
    ----------
    warnings : list of str
        Every warning about the model and its saved metrics.
    source : str
        What the model was learned from.
    baseline : str or None
        The `baseline_sentence` of the held-out metrics.
    given : str or None
        Which of the rules were given, and what became of their weights.
    words : str or None
        That unigrams or other terms vote beside the rules.
    default : str or None
        Which label a text gets that no query matches.
    constraint : str or None
        The recall or precision constraint.
    held_out_queries : HeldOutQueries or None
    query_remarks : dict
        For each label, what to say beside its query.
    size_rows : list of list of str
        The cells under `size_columns`, pooled over the labels.
    vectors : str or None
        A phrase that names the word vectors.
    evidence, unlabelled : str or None
        What the concepts' out-of-fold precision means, and what the `unlabelled_mark` does.
    base_rates : dict
        The share of the documents that have each label, where a concept has evidence for it.
    starts_without_rule : dict
        The intercept of each label that can be predicted although it has no rule of its own.
    """

    warnings: list[str]
    source: str
    baseline: str | None
    given: str | None
    words: str | None
    default: str | None
    constraint: str | None
    held_out_queries: HeldOutQueries | None
    query_remarks: dict[Label, list[str]]
    size_rows: list[list[str]]
    vectors: str | None
    evidence: str | None
    unlabelled: str | None
    base_rates: dict[Label, float]
    starts_without_rule: dict[Label, float]

    unlabelled_mark: ClassVar = UNLABELLED_MARK
    size_title: ClassVar = "Size against quality, by cross-validation"
    size_columns: ClassVar = ("at most", "terms used", "precision", "recall", "F1", "to read")
    #: What goes before `starts_without_rule`.
    without_rule_title: ClassVar = "Labels with no rule of their own, and their intercepts"


def summarise(model: Model) -> Summary:
    """Write a model's `Summary`."""
    training = model.training
    rules = model.rules
    default_label = model.default_label
    with_rule = {entry.label for entry in rules}
    return Summary(
        warnings=[*findings(model), *caveats(model)],
        source=_source_phrase(training),
        baseline=baseline_sentence(training.held_out) if training.held_out and not model.rules_stand_alone else None,
        given=_given_sentence(training, len(rules)),
        words=_words_sentence(model),
        default=None if default_label is None else f"A text that no query matches gets the default, {default_label!r}.",
        constraint=_constraint_sentence(training.promise) if training.promise else None,
        held_out_queries=_held_out_queries(training, model.target),
        query_remarks={query.label: _query_remarks(query, training) for query in training.queries},
        size_rows=_size_rows(training.queries),
        vectors=_vectors_phrase(model.vectors) if model.vectors else None,
        evidence=_EVIDENCE if any(entry.evidence for entry in rules) else None,
        unlabelled=UNLABELLED_NOTE if any(entry.unlabelled_terms for entry in rules) else None,
        base_rates={entry.label: entry.evidence.base_rate for entry in rules if entry.evidence},
        starts_without_rule={label: start for label, start in model.label_intercepts.items() if label not in with_rule},
    )


def out_of_fold(evidence: Evidence | None) -> str:
    """Format a concept's out-of-fold precision with its interval."""
    if evidence is None:
        return "-"
    low, high = (round(100 * end) for end in evidence.interval)
    return f"{percent(evidence.precision, digits=0)} ({low}-{high})"


def baseline_sentence(scores: Scores) -> str | None:
    """Say what an accuracy hides: how much of it the commonest label gives, and which label is found least."""
    if scores.commonest is None:
        return None
    weakest = min(scores.labels, key=lambda row: (not row.documents, row.recall or 0, -row.documents))
    return (
        f"Always giving {scores.commonest.label!r} would score {percent(scores.baseline)}. "
        f"The lowest recall is {percent(weakest.recall)}, for {weakest.label!r} "
        f"({weakest.hits:,} of {weakest.documents:,})."
    )


def agreement_sentence(scores: Scores) -> str | None:
    """Give Cohen's kappa and Krippendorff's alpha of the model's labels against the true ones."""
    found = agreement(scores)
    if found is None:
        return None
    kappa, alpha = (f"{value:.2f}" + (" ({:.2f} to {:.2f})".format(*ends) if ends else "") for value, ends in found)
    which = "as means over the labels" if scores.multi_label else "with 95% intervals"
    return f"Cohen's kappa is {kappa} and Krippendorff's alpha {alpha}, {which}."


def precision_phrase(statistics: RuleStatistics) -> str:
    """Format a rule's precision with its interval."""
    return _with_interval(statistics.precision, statistics.precision_interval)


def misleading_sentence(entry: ModelRule) -> str | None:
    """Name the terms of a rule that do not point to its label in the documents that its statistics are from."""
    found = entry.figures.misleading if entry.figures else {}
    terms = [f"{term.forms[0]} ({hits:,} of {matches:,})" for term, (hits, matches) in found.items()]
    if not terms:
        return None
    more = f" and {len(terms) - _MAX_MISLEADING} more" if terms[_MAX_MISLEADING:] else ""
    return f"Misleading here, by the texts that have the label: {', '.join(terms[:_MAX_MISLEADING])}{more}."


def coverage_phrase(coverage: float, accuracy: float | None) -> str:
    """Say what share of the documents get a label, and what share of those are right."""
    if not coverage:
        return "no document gets a label"
    return f"{percent(coverage)} of the documents get a label, and {percent(accuracy)} of those are right"


def scores_coverage_phrase(scores: Scores) -> str:
    """Return `coverage_phrase` for scores, in which a document with no label counts as wrong."""
    return coverage_phrase(scores.answered, share(scores.accuracy, scores.answered))


def metric_rows(metrics: Retrieval, *, with_to_read: bool = True) -> list[MetricRow]:
    """Format a query's precision, recall and F1, and the share of the documents that it leaves to read."""
    right = f"{metrics.hits:,} of {metrics.matches:,} matched are right"
    found = f"{metrics.hits:,} of {metrics.positives:,} wanted are found"
    precision_details = f"(95% interval {interval(metrics.precision_interval)}): {right}"
    recall_details = f"(95% interval {interval(metrics.recall_interval)}): {found}"
    rows = [
        MetricRow("precision", percent(metrics.precision), precision_details),
        MetricRow("recall", percent(metrics.recall), recall_details),
        MetricRow("F1", percent(metrics.f1)),
    ]
    if with_to_read:
        rows.append(MetricRow("to read", percent(metrics.to_read), "of the documents are matched"))
    return rows


def held_out_title(training: Training, documents: int) -> str:
    """Say how many documents the held-out metrics are from, and what they were."""
    return f"{_held_out_heading(training).capitalize()}: {counted(documents, 'document')}, {training.held_out_on}"


def _held_out_heading(training: Training) -> str:
    return "test set" if training.held_out_name == "test" else "held out"


def _source_phrase(training: Training) -> str:
    phrase = counted(training.documents, "document")
    if training.duplicates:
        phrase += f" ({counted(training.duplicates, 'near-duplicate')})"
    if training.unlabelled:
        phrase += f" and {counted(training.unlabelled, 'unlabelled text')}"
    return phrase


def _words_sentence(model: Model) -> str | None:
    if model.words:
        return f"{counted(len(model.words.words), model.words.noun)} vote as well, and are not shown."
    if not model.other_terms:
        return None
    sentence = f"{counted(len(model.other_terms), 'other term')} {'vote' if model.other_terms[1:] else 'votes'} too"
    if alone := model.training.held_out_without_other_terms:
        metric, value = alone.headline
        sentence += f"; without them the {model.training.held_out_name} {metric} is {percent(value)}"
    return f"{sentence}."


def _given_sentence(training: Training, n_rules: int) -> str | None:
    if not training.given:
        return None
    sentence = f"Given: {counted(training.given, 'rule')}"
    if not training.queries:
        sentence += f", of which {training.given - training.refitted:,} kept their weights"
        sentence += f" and {training.refitted:,} had them fitted" if training.refitted else ""
    return f"{sentence}." if training.search == "given" else f"{sentence}. Added: {n_rules - training.given:,}."


def _vectors_phrase(vectors: str) -> str:
    return "word vectors learned from the texts" if vectors == "corpus" else f"word vectors from {vectors}"


def _constraint_sentence(constraint: Constraint) -> str:
    other = "precision" if constraint.figure == "recall" else "recall"
    return f"Constraint: the best {other} at {constraint} on unseen documents."


def _query_remarks(query: QueryStatistics, training: Training) -> list[str]:
    remarks = []
    if training.promise and query.trained:
        metric = training.promise.figure
        reached = percent(getattr(query.trained, metric))
        remarks.append(f"margin: {reached} {metric} in training, from a beta of {query.beta:.3g}")
    if query.sizes and query.chosen_size and query.chosen_size.max_terms < query.sizes[-1].max_terms:
        remarks.append(_size_remark(query.chosen_size, query.sizes[-1], training))
    # A single query's held-out metrics are those of the whole model.
    if query.held_out and len(training.queries) > 1:
        precision = _with_interval(query.held_out.precision, query.held_out.precision_interval)
        recall = _with_interval(query.held_out.recall, query.held_out.recall_interval)
        remarks.append(f"{_held_out_heading(training)}: precision {precision}, recall {recall}")
    return remarks


def _size_remark(chosen: SizeStatistics, largest: SizeStatistics, training: Training) -> str:
    def quality(metrics: Retrieval) -> str:
        if training.promise:
            return f"precision {percent(metrics.precision)} at recall {percent(metrics.recall)}"
        return f"F {f_beta(metrics.hits, metrics.matches, metrics.positives, training.beta):.2f}"

    return (
        f"size: up to {counted(chosen.max_terms, 'term')}, by cross-validation "
        f"({quality(chosen.held_out)}; with {largest.max_terms}, {quality(largest.held_out)})"
    )


def _held_out_queries(training: Training, target: Label | None) -> HeldOutQueries | None:
    metrics = list(training.held_out_queries.values())
    if not metrics:
        return None
    preamble = []
    if target is None and training.held_out and not training.held_out.multi_label:
        preamble.append(f"{scores_coverage_phrase(training.held_out).capitalize()}.")
    if len(metrics) > 1:
        preamble.append(f"Of the {len(metrics)} queries, each by itself, taken together:")
    remarks = []
    if training.promise:
        remarks.append(_constraint_verdict(training.promise, metrics, training.held_out_name))
    incomplete = training.queries[0].incomplete
    if len(training.queries) == 1 and incomplete and incomplete.positives:
        recall = _with_interval(incomplete.recall, incomplete.recall_interval)
        remarks.append(Remark(f"Where a text column is empty, recall is {recall}."))
    return HeldOutQueries(
        title=held_out_title(training, metrics[0].documents),
        preamble=preamble,
        rows=metric_rows(pooled(metrics), with_to_read=len(metrics) == 1),
        remarks=remarks,
    )


def _constraint_verdict(constraint: Constraint, metrics: list[Retrieval], held_out_name: str) -> Remark:
    met = sum(constraint.is_met(query) for query in metrics)
    if len(metrics) > 1:
        text = f"{met} of the {len(metrics)} queries reach {constraint} on the {held_out_name} documents."
        return Remark(text, warning=met < len(metrics))
    if not met:
        return Remark(f"That falls short of the required {constraint}.", warning=True)
    lower_end, _ = getattr(metrics[0], f"{constraint.figure}_interval")
    if lower_end < constraint.at_least:
        return Remark(f"That reaches the required {constraint}, though the interval allows less.")
    return Remark(f"That reaches the required {constraint}, with the whole interval.")


def _size_rows(queries: Sequence[QueryStatistics]) -> list[list[str]]:
    tables = [query.sizes for query in queries if query.sizes]
    rows = []
    for by_label in zip(*tables, strict=False):
        metrics = pooled([size.held_out for size in by_label])
        mean_terms = fmean(size.terms for size in by_label)
        shares = (metrics.precision, metrics.recall, metrics.f1, metrics.to_read)
        rows.append([str(by_label[0].max_terms), f"{mean_terms:.1f}", *map(percent, shares)])
    return rows


def _with_interval(value: float | None, ends: tuple[float, float]) -> str:
    return "-" if value is None else f"{percent(value)} ({interval(ends, digits=0)})"
