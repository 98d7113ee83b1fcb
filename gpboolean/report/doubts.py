"""What a saved model's own figures say against it, whatever its held-out figure is."""

from gpboolean.model.base import Model
from gpboolean.report.terminal import interval, percent
from gpboolean.utils.errors import listing


def doubts(model: Model) -> list[str]:
    """Warnings from the training figures. The held-out ones usually come from a second fit, which may differ."""
    trained, held_out = model.training.scores, model.training.held_out
    if trained is None:
        return []
    found = []
    if held_out and trained.accuracy < held_out.accuracy_interval[0]:
        found.append(
            f"The saved model gets only {percent(trained.accuracy)} of its own training documents right, below the "
            f"held-out interval of {interval(held_out.accuracy_interval)}. The held-out figure probably flatters it."
        )
    # A label that has no query is told of with the queries.
    accounted_for = {guess for _, guess, _ in trained.confusion} | set(model.labels_without_query)
    if unused := [label for label in model.labels if label not in accounted_for]:
        found.append(
            f"The saved model gives none of its training documents the label{'s' * (len(unused) > 1)} "
            f"{listing(unused)}, and will seldom or never do so for new texts."
        )
    return found
