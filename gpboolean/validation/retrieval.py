"""Retrieval metrics: how well a query finds the documents of one label."""

from dataclasses import dataclass
from typing import Self

from gpboolean.utils.arrays import Flags
from gpboolean.validation.metrics import f_beta, share, wilson_interval

# Incomplete documents get a warning if they are missed this many times as often as the others.
_MISS_RATE_RATIO = 1.5


@dataclass(frozen=True)
class Retrieval:
    """A query's counts, and its metrics with their 95% intervals.

    Attributes
    ----------
    documents, positives, matches, hits : int
        All the documents, those that have the label, those that the query matches, and those that are both.
    to_read : float or None
        The share of the documents that the query matches.
    """

    documents: int
    positives: int
    matches: int
    hits: int
    precision: float | None
    precision_interval: tuple[float, float]
    recall: float | None
    recall_interval: tuple[float, float]
    f1: float
    to_read: float | None

    @classmethod
    def from_counts(cls, documents: int, positives: int, matches: int, hits: int) -> Self:
        """Work out the metrics of these counts."""
        documents, positives, matches, hits = map(int, (documents, positives, matches, hits))
        return cls(
            documents=documents,
            positives=positives,
            matches=matches,
            hits=hits,
            precision=share(hits, matches),
            precision_interval=wilson_interval(hits, matches),
            recall=share(hits, positives),
            recall_interval=wilson_interval(hits, positives),
            f1=f_beta(hits, matches, positives, 1),
            to_read=share(matches, documents),
        )

    @classmethod
    def of(cls, matched: Flags, positive: Flags) -> Self:
        """Work out a query's metrics, from which documents it matches and which have the label."""
        return cls.from_counts(*retrieval_counts(matched, positive))

    @property
    def missed(self) -> int:
        """The documents that have the label, and that the query does not match."""
        return self.positives - self.hits

    @property
    def counts(self) -> tuple[int, int, int, int]:
        """The arguments of `from_counts`."""
        return self.documents, self.positives, self.matches, self.hits


def retrieval_counts(matched: Flags, positive: Flags) -> tuple[int, int, int, int]:
    """Return the arguments of `Retrieval.from_counts`."""
    return len(positive), int(positive.sum()), int(matched.sum()), int((matched & positive).sum())


def pooled(parts: list[Retrieval]) -> Retrieval:
    """Return the micro-average of several queries."""
    totals = [sum(column) for column in zip(*(part.counts for part in parts), strict=True)]
    return Retrieval.from_counts(*totals)


def incomplete_warning(whole: Retrieval, incomplete: Retrieval | None) -> str | None:
    """Return a warning if the `incomplete` documents, a part of the `whole`, are missed notably more often."""
    if incomplete is None or not 0 < incomplete.positives < whole.positives:
        return None
    missed = incomplete.missed
    all_missed = whole.missed
    miss_rate = missed / incomplete.positives
    usual_miss_rate = (all_missed - missed) / (whole.positives - incomplete.positives)
    if missed < 2 or miss_rate <= _MISS_RATE_RATIO * usual_miss_rate:
        return None
    return (
        f"Documents with an empty text column make up {missed:,} of the {all_missed:,} that were missed: recall is "
        f"{1 - miss_rate:.0%} on them and {1 - usual_miss_rate:.0%} on the others. Fill the column in, or read all "
        f"such documents ({incomplete.documents:,} of {whole.documents:,}) whatever the query says."
    )
