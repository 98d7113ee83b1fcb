"""Every warning about a model or its metrics. The terminal, the JSON, the page and the notebook all show these."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from gpboolean.model.base import Model
from gpboolean.model.records import UNLABELLED, Giveaway, Training
from gpboolean.utils.errors import ReportedNotice, counted, listing, notify
from gpboolean.utils.labels import Label
from gpboolean.utils.templates import interval, percent
from gpboolean.validation.metrics import Scores
from gpboolean.validation.operating_point import Constraint
from gpboolean.validation.retrieval import Retrieval, incomplete_warning, pooled

NO_METRICS = "No held-out metrics were taken"
GIVEN_RULES = (
    f"{NO_METRICS}, because the given rules may have been learned from the training documents. "
    "To get them, give documents that the rules have not seen as `test`."
)
NO_ROOM_FOR_UNLABELLED = "The unlabelled texts were not used: the labelled ones are as many as the search reads."
TRAINING_DATA = "These are the training documents, so the metrics are optimistic."

_EDITED = (
    "The model was edited after it was fitted. Its saved metrics and statistics no longer hold and are left out, "
    "and its confidences may be wrong."
)
_CUT_SHORT = "The search was cut short: these are the best rules found by then."
_GIVEN_RULES_TESTED = "The rules were given, so the test documents are unseen only if the rules were made without them."
_FILTER = (
    "If the training documents are the results of an earlier search, use the query only to narrow that search: "
    "its metrics do not hold for a whole database."
)
_SEVERAL_LABELS = (
    "Some documents have several labels, and the model gives one; `multi_label=True` gives all. Accuracy and the "
    "confusion matrix, with each label's metrics beside it, count a document once: under the predicted label if it has "
    "that, or else under its first. "
    "A rule's or a query's own metrics count every document that has its label."
)

# A query that matches more than this share of the documents is of no use.
_NEARLY_EVERYTHING = 0.9
# A minority label has less than this share of the commonest label's documents.
_MINORITY = 0.25
# Most real corpora have a smaller share of near-duplicates than this.
_NOTABLE_DUPLICATES = 0.01


def notify_all(warnings: Iterable[str]) -> None:
    """Issue each warning as a notice."""
    for warning in warnings:
        notify(warning, ReportedNotice)


def findings(model: Model) -> Iterator[str]:
    """Yield what is wrong with a model, its data or its saved metrics, the gravest first."""
    training = model.training
    with_rule = {entry.label for entry in model.rules}
    labels_without_query = [query.label for query in training.queries if query.label not in with_rule]
    if training.edited:
        yield _EDITED
    if training.held_out and training.test_overlap:
        yield _overlap(training.test_overlap, training.held_out.documents)
    if training.giveaways:
        yield giveaway_warning(training.giveaways)
    if training.cut_short:
        yield _CUT_SHORT
    yield from training.notices
    if training.held_out:
        found = [row.label for row in training.held_out.labels if row.documents and row.label != UNLABELLED]
        source = f"the {training.held_out_name} documents"
        yield from label_warnings(model.labels, model.target, found)
        yield from baseline_warnings(training.held_out, training.held_out_queries, source, model.labels)
    elif training.scores:
        yield from baseline_warnings(training.scores, training.trained_queries, "the training documents", model.labels)
    yield from _query_warnings(training, labels_without_query)
    # A label that has no query has its own warning.
    yield from _training_warnings(training, [label for label in model.labels if label not in labels_without_query])
    yield from duplicate_warnings(training.duplicates, training.documents, "training documents")


def caveats(model: Model) -> Iterator[str]:
    """Yield the limits of the saved metrics. They follow from what was asked for, so a fit gives no notice of them."""
    training = model.training
    target = model.target
    if training.has_given_rules and training.held_out:
        yield _GIVEN_RULES_TESTED
    if _is_filter(model):
        yield _FILTER
    queries = training.held_out_queries or training.trained_queries
    positives = {label: query.positives for label, query in queries.items()}
    if training.held_out and target is None:
        support = {row.label: row.documents for row in training.held_out.labels} | positives
        if untested := [label for label in model.labels if not support.get(label)]:
            yield f"No {training.held_out_name} document has {listing(untested)}, so the metrics say nothing of that."
    if scores := training.held_out or training.scores:
        yield from counting_warnings(scores, positives)


def model_warnings(model: Model) -> Iterator[str]:
    """Yield those of the `findings` and `caveats` that hold whatever documents the model is measured on."""
    training = model.training
    if training.edited:
        yield _EDITED
    if training.giveaways:
        yield giveaway_warning(training.giveaways)
    if training.cut_short:
        yield _CUT_SHORT
    if _is_filter(model):
        yield _FILTER


def _is_filter(model: Model) -> bool:
    promise = model.training.promise
    wants_recall = promise is not None and promise.figure == "recall"
    return model.training.search == "query" and (model.target is not None or wants_recall)


def duplicate_warnings(duplicates: int, documents: int, noun: str = "documents") -> Iterator[str]:
    """Yield a warning if near-duplicates are common enough to matter. The reports count them in any case."""
    if duplicates >= _NOTABLE_DUPLICATES * documents > 0:
        verb = "repeats" if duplicates == 1 else "repeat"
        yield (
            f"Near-duplicates: {duplicates:,} of the {documents:,} {noun} {verb} an earlier one, or nearly so. "
            "Every split keeps them together, so held-out metrics are for new texts, and repeats will do better. "
            "Each copy counts in the metrics, which makes their intervals too narrow."
        )


def label_warnings(labels: Sequence[Label], target: Label | None, found: Collection[Label]) -> Iterator[str]:
    """Yield a warning if the labels `found` in some documents do not suit a model with these `labels`."""
    if target is not None:
        if target not in found:
            yield f"None of the documents to measure on has the model's target label, {target!r}."
    elif unknown := set(found).difference(labels):
        yield f"The model cannot predict {listing(sorted(unknown, key=str))}; those documents count as errors."


def baseline_warnings(
    scores: Scores, queries: Mapping[Label, Retrieval], source: str, labels: Collection[Label]
) -> Iterator[str]:
    """Yield what the metrics on `source` may hide: that a constant answer does as well, or that a minority is missed.

    Queries give up accuracy for recall on purpose, so they are judged by their precision.
    """
    if scores.multi_label and not queries:
        missed = [row.label for row in scores.labels if row.documents and not row.hits]
        if missed:
            yield f"In {source}, no document of {listing(missed)} is found. Add examples, or leave such labels out."
        return
    if queries:
        weak = [label for label, query in queries.items() if _is_no_better_than_everything(query)]
        if weak:
            noun = "query" if len(weak) == 1 else "queries"
            yield (
                f"On {source}, the precision of the {noun} for {listing(weak)} is not clearly better than always "
                "answering that label."
            )
        return
    present = [row for row in scores.labels if row.documents]
    if not present:
        return
    commonest = max(present, key=lambda row: row.documents)
    rarest = min((row for row in present if row.label in labels), key=lambda row: row.documents, default=commonest)
    baseline = commonest.documents / max(scores.documents, 1)
    if scores.accuracy_interval[0] <= baseline:
        yield (
            f"Always answering {commonest.label!r} scores {percent(baseline)} on {source}: "
            f"the model's {percent(scores.accuracy)} is not clearly better."
        )
    if rarest.documents < _MINORITY * commonest.documents and (rarest.recall or 0) < 0.5:
        yield (
            f"Most of {rarest.label!r} is missed in {source}. "
            "Try `class_weight='balanced'`, or a query with `min_recall`."
        )


def overlap_warnings(scores: Scores, held_out: Scores | None) -> Iterator[str]:
    """Yield a warning if scores are so far above the held-out ones that their documents may be training documents."""
    if held_out and scores.accuracy_interval[0] > held_out.accuracy_interval[1]:
        yield (
            f"The accuracy of {percent(scores.accuracy)} is clearly above the {percent(held_out.accuracy)} that was "
            "saved with the model. If it learned from some of these documents, the metrics are optimistic."
        )


def counting_warnings(scores: Scores, positives: Mapping[Label, int]) -> Iterator[str]:
    """Yield how the scores count documents, if that differs from the number of `positives` that each label has."""
    support = {row.label: row.documents for row in scores.labels}
    if any(count > support.get(label, 0) for label, count in positives.items()):
        yield _SEVERAL_LABELS


def unexported_words(model: Model) -> Iterator[str]:
    """Yield a warning if words vote beside the rules that are being exported."""
    if model.words is not None:
        yield f"The {counted(len(model.words.words), model.words.noun)} that vote beside the rules are not exported."
    if model.other_terms:
        yield f"The concepts are exported without the {counted(len(model.other_terms), 'other term')} beside them."


def no_concept(n_other_terms: int) -> str:
    """Return the warning for a model without concepts."""
    if n_other_terms:
        return "No concept did better than chance on unseen documents, so only other terms vote. Add documents."
    return (
        "No concept did better than chance, so the model gives every text the same label. "
        "Check that `X` gives the texts and `y` the labels, or add documents."
    )


def catch_all_warning(labels: Sequence[Label]) -> str:
    """Return the warning for labels whose queries take any text that they do not exclude."""
    return (
        f"No words of its own mark {listing(labels)}: in {'that query' if len(labels) == 1 else 'those queries'}, "
        'common words only stand for "any text". If such a label means "everything else", learn queries for the other '
        "labels only: give it as `default_label`, and not as `target`."
    )


def _is_no_better_than_everything(query: Retrieval) -> bool:
    return query.positives > 0 and query.precision_interval[0] * query.documents <= query.positives


def _overlap(overlap: int, documents: int) -> str:
    copies = "is also a training text, or a near-copy" if overlap == 1 else "are also training texts, or near-copies"
    return (
        f"{overlap:,} of the test texts {copies}, so the metrics on all {documents:,} are optimistic. "
        "Leave such texts out of the test set."
    )


def giveaway_warning(giveaways: Sequence[Giveaway]) -> str:
    """Return the warning for terms that each give a label away."""
    first, *others = giveaways
    counts = first.counts
    warning = (
        f"The term {str(first.term)!r} gives the label {first.label!r} away: it is in {counts.hits:,} of that label's "
        f"{counts.positives:,} training documents, and in {counts.matches - counts.hits:,} of the others."
    )
    if others:
        terms = listing(str(giveaway.term) for giveaway in others)
        warning += f" The same holds for {counted(len(others), 'more label')}, with {terms}."
    return f"{warning} If this is a leak, such as a header that new texts will lack, remove it from the texts."


def _training_warnings(training: Training, labels: Sequence[Label]) -> Iterator[str]:
    """Check the saved model itself, since the held-out metrics usually come from a second fit."""
    scores = training.scores
    if scores is None:
        return
    if training.held_out and scores.accuracy < training.held_out.accuracy_interval[0]:
        name = training.held_out_name
        yield (
            f"The saved model gets only {percent(scores.accuracy)} of its own training documents right, below the "
            f"{name} interval of {interval(training.held_out.accuracy_interval)}. "
            f"The {name} accuracy is probably optimistic."
        )
    predicted = {label for _, label, _ in scores.confusion} | {row.label for row in scores.labels if row.matches}
    never_predicted = [label for label in labels if label not in predicted]
    # In a multi-label model, `baseline_warnings` has named such labels.
    if never_predicted and not scores.multi_label:
        noun = "label" if len(never_predicted) == 1 else "labels"
        yield (
            f"The saved model gives none of its training documents the {noun} {listing(never_predicted)}, "
            "and will seldom or never do so for new texts."
        )


def _query_warnings(training: Training, labels_without_query: Sequence[Label]) -> Iterator[str]:
    """Yield one warning of each kind, for all the labels."""
    if labels_without_query:
        labels = listing(labels_without_query)
        yield f"No query was found for {labels}: no term tells those documents from the rest. Add examples."
    if training.promise is not None:
        yield from _too_few_examples(training, training.promise)
        yield from _shortfalls(training, training.promise)
    whole = list(training.held_out_queries.values())
    incomplete = [query.incomplete for query in training.queries if query.incomplete]
    if whole and incomplete and (warning := incomplete_warning(_pool_labels(whole), _pool_labels(incomplete))):
        yield warning


def _pool_labels(parts: list[Retrieval]) -> Retrieval:
    """Pool the metrics of several labels on the same documents, which are counted once."""
    total = pooled(parts)
    return Retrieval.from_counts(parts[0].documents, total.positives, total.matches, total.hits)


def _too_few_examples(training: Training, constraint: Constraint) -> Iterator[str]:
    needed = constraint.examples_needed
    if needed is None:
        yield f"No number of examples can show {constraint} on unseen documents. Go by the held-out interval."
        return
    queries = training.trained_queries | training.held_out_queries
    too_few = {label: constraint.support(own) for label, own in queries.items() if constraint.support(own) < needed}
    if too_few:
        verb = "have at most" if len(too_few) > 1 else "has"
        amount = counted(max(too_few.values()), "example" if constraint.figure == "recall" else "matched document")
        yield (
            f"Too few examples to support the constraint: showing {constraint} takes {needed:,} hits in {needed:,}, "
            f"and {listing(too_few)} {verb} {amount} to show it on. Label more documents, or ask for less."
        )


def _shortfalls(training: Training, constraint: Constraint) -> Iterator[str]:
    held_out = training.held_out_queries
    if not held_out:
        yield (
            f"No documents could be held out, so the constraint of {constraint} rests on the training documents "
            "alone and may not hold. Give others as `test`, or else more time, documents or groups."
        )
    unmet = [label for label, own in held_out.items() if constraint.support(own) and not constraint.is_met(own)]
    if unmet:
        yield (
            f"The {training.held_out_name} {constraint.figure} of {listing(unmet)} is below the constraint of "
            f"{constraint}. Add examples, raise `max_terms`, or ask for less."
        )
    too_broad = [label for label, own in held_out.items() if (own.to_read or 0) > _NEARLY_EVERYTHING]
    if too_broad:
        yield f"At {constraint}, the query for {listing(too_broad)} matches nearly every document. Ask for less."
