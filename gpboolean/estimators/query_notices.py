"""What a user should know before trusting a query model."""

from collections.abc import Iterator

from gpboolean.model.base import Model
from gpboolean.utils.errors import counted, listing
from gpboolean.validation.operating_point import Constraint
from gpboolean.validation.retrieval import Retrieval, incomplete_warning, pooled

_NEARLY_EVERYTHING = 0.9


def query_notices(model: Model) -> Iterator[str]:
    """The notices, with one of each kind however many labels it concerns."""
    training = model.training
    if bare := model.labels_without_query:
        yield f"No query was found for {listing(bare)}: no term tells those documents from the rest. Add examples."
    if training.promise is not None:
        yield from _too_few(model, training.promise)
        yield from _shortfalls(model, training.promise)
    if partial := [(one.held_out, one.incomplete) for one in training.queries if one.held_out and one.incomplete]:
        # The labels share their documents, which must be counted once.
        whole, incomplete = (
            Retrieval.from_counts(side[0].documents, *pooled(list(side)).counts[1:])
            for side in zip(*partial, strict=True)
        )
        if warning := incomplete_warning(whole, incomplete):
            yield warning


def _too_few(model: Model, promise: Constraint) -> Iterator[str]:
    needed = promise.examples_needed
    if needed is None:
        yield f"No number of examples can show {promise} on unseen documents. Go by the held-out interval."
        return
    evidence = {query.label: query.held_out or query.trained for query in model.training.queries}
    trials = {label: promise.trials(figures) for label, figures in evidence.items() if figures}
    if few := {label: number for label, number in trials.items() if number < needed}:
        unit = "example" if promise.figure == "recall" else "matched document"
        most = f"{'have at most' if len(few) > 1 else 'has'} {counted(max(few.values()), unit)}"
        yield (
            f"Too few examples to support the promise: showing {promise} takes {needed:,} hits in {needed:,}, "
            f"and {listing(few)} {most} to show it on. Label more documents, or promise less."
        )


def _shortfalls(model: Model, promise: Constraint) -> Iterator[str]:
    held_out = {query.label: query.held_out for query in model.training.queries if query.held_out}
    if not held_out:
        yield (
            f"No documents could be held out, so the promise of {promise} rests on the training documents "
            "alone and may not hold. Allow more time, or add documents or groups."
        )
    if short := [label for label, one in held_out.items() if promise.trials(one) and not promise.kept_by(one)]:
        yield (
            f"The held-out {promise.figure} of {listing(short)} is below the promise of {promise}. "
            "Add examples, allow more terms (--max-terms), or promise less."
        )
    if broad := [label for label, one in held_out.items() if (one.to_read or 0) > _NEARLY_EVERYTHING]:
        yield f"At {promise}, the query for {listing(broad)} takes nearly every document. Try promising less."
