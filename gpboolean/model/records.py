"""The records that a model is made of. Their fields are the model file's."""

from dataclasses import dataclass

from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term
from gpboolean.utils.labels import Label
from gpboolean.validation.metrics import Scores
from gpboolean.validation.operating_point import Constraint
from gpboolean.validation.retrieval import Retrieval


@dataclass(frozen=True)
class TermStatistics:
    """What one term does for its rule.

    Attributes
    ----------
    share : float
        The share of the rule's matches that have the term.
    decides : int
        The documents on which the rule would change its answer without the term.
    """

    term: Term
    share: float
    decides: int


@dataclass(frozen=True)
class RuleStatistics:
    """How one rule does, by itself, at finding its label.

    Attributes
    ----------
    coverage : float
        The share of all documents that it matches.
    correlation : float
        Its highest Pearson correlation, in absolute value, with one of its own terms.
    best_term, best_term_f_beta
        The one of its terms with the highest F-beta alone, and that figure.
    """

    matches: int
    hits: int
    coverage: float
    precision: float | None
    recall: float | None
    f_beta: float
    correlation: float
    best_term: Term | None
    best_term_f_beta: float
    terms: tuple[TermStatistics, ...]


@dataclass(frozen=True)
class ModelRule:
    """A rule, the label that it was learned for, and what it adds to each label's score when it is true.

    In a query model the one weight is the rule's precision.
    """

    rule: Rule
    label: Label
    weights: dict[Label, float]
    figures: RuleStatistics | None = None

    @property
    def weight(self) -> float:
        """What it adds to the score of its own label."""
        return self.weights.get(self.label, 0.0)


@dataclass(frozen=True)
class WordWeights:
    """The unigrams of a model that has them: `weights[i][j]` is what word `j` adds to the score of `labels[i]`."""

    words: tuple[Term, ...]
    labels: tuple[Label, ...]
    weights: tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class SizeStatistics:
    """How a label's queries of at most `max_terms` terms did in cross-validation; `terms` is their mean size."""

    max_terms: int
    terms: float
    held_out: Retrieval


@dataclass(frozen=True)
class QueryStatistics:
    """What can be expected of one label's query on unseen documents.

    Attributes
    ----------
    beta : float
        The beta that it was evolved for. Under a promise, cross-validation chose it.
    trained : Retrieval or None
        The figures on the training documents. What they have above a promise is its margin.
    held_out, incomplete : Retrieval or None
        The figures on the unseen documents, and on those of them that have an empty text column.
    sizes : tuple of SizeStatistics
        The table of size against quality, the smallest first.
    """

    label: Label
    beta: float
    trained: Retrieval | None = None
    held_out: Retrieval | None = None
    incomplete: Retrieval | None = None
    sizes: tuple[SizeStatistics, ...] = ()


@dataclass(frozen=True)
class Training:
    """How a model came to be, and how it did.

    Attributes
    ----------
    search : str
        "boosted", "paper", "given" or "query".
    beta : float
        The beta of the rules' F-beta figures.
    generation : int or None
        The published search's tuned generation.
    cut_short : bool
        Whether a time limit or an interruption ended the search.
    scores, held_out : Scores or None
        The figures on the training documents, and on unseen ones.
    held_out_on : str or None
        What the unseen documents were.
    promise, queries
        For a query model: what was promised, if anything, and the figures of each label that was to get a query.
    """

    search: str
    documents: int
    seed: int | None = None
    beta: float = 1.0
    generation: int | None = None
    cut_short: bool = False
    scores: Scores | None = None
    held_out: Scores | None = None
    held_out_on: str | None = None
    promise: Constraint | None = None
    queries: tuple[QueryStatistics, ...] = ()
