"""The query search's constants, and what one fit asks of it."""

from dataclasses import dataclass
from typing import NamedTuple

from gpboolean.utils.arrays import Floats, Indices


@dataclass(frozen=True)
class QuerySettings:
    """The constants of the query search. Those that a user can set are parameters of `QueryClassifier`."""

    #: The default beta where queries compete for a text: a wrong match is often overruled, and a miss never is.
    routing_beta: float = 1.25
    #: The beta where both of two labels are catch-alls. Unlike F1, it gains nothing from texts with no evidence.
    two_catch_alls_beta: float = 0.5

    #: The terms to search among: the teacher's best, and the commonest in the positive documents.
    selected_terms: int = 400
    common_terms: int = 40
    #: The teacher's part in a document's label. It makes odd documents cheaper to give up.
    soft_label_weight: float = 0.3
    #: The most positives that are sampled. Hard and easy negatives may each be twice as many.
    max_positives: int = 8192
    #: The hard negatives are twice as many as the positives, or this number or this share of all if that is more.
    min_hard_negatives: int = 300
    min_hard_share: float = 1 / 32
    #: Of the easy negatives this number is sampled, or this share if that is more.
    min_easy_negatives: int = 2500
    min_easy_share: float = 1 / 4

    #: From this required recall up, word dropout stands in for the unseen positives that lack the usual words.
    dropout_recall: float = 0.9
    #: The number of such copies, the share of words that they keep, and their total weight against the positives'.
    dropout_documents: int = 2048
    dropout_keep: float = 0.25
    dropout_weight: float = 0.2

    #: The complexity penalty of a word: this part of one hit's recall, plus a minimum.
    penalty_in_hits: float = 0.25
    min_penalty: float = 0.0002
    #: A term's penalty is a word's times ``cost ** cost_exponent``: in a query, no vote outweighs a chance term.
    cost_exponent: float = 2.0
    #: The penalty for a NOT or a pair of parentheses, as a multiple of a word's.
    group_penalty: float = 0.5
    #: The teacher's lower-ranked terms cost ``rank_penalty * log(1 + rank / rank_scale)`` words more.
    rank_penalty: float = 0.55
    rank_scale: float = 10.0
    #: The most levels, as in ``(a OR (b AND (c OR d))) AND NOT e``. Deeper rules are hard to read.
    max_depth: int = 4
    #: In a series of betas, the coverage allowed up to a beta of 2, as a multiple of the share of positives.
    min_coverage_ratio: float = 1.5

    #: A label is a catch-all if "any text", less its query's exclusions, comes this close to the query's F-beta.
    catch_all_tolerance: float = 0.01

    #: With this many positives all the generations run. With fewer, a run ends once it has stalled for a part of
    #: them, which is the square root of their share of this.
    patient_positives: int = 1000
    #: Every child is a local optimum already, so selection is gentle.
    tournament_size: int = 2
    #: Guided mutation draws its new terms from this many, which are chosen anew after so many generations.
    promising_terms: int = 100
    generations_per_guide: int = 4
    #: The weight of a term's false matches in choosing those. It is low, since a new term can be narrowed afterwards.
    false_match_weight: float = 0.1
    #: A document counts as missed if it would gain at least this share of what any would.
    missed_share: float = 1 / 3
    #: The range to which the best F-beta so far is clipped, in judging which matches would raise it.
    f_beta_range: tuple[float, float] = (0.1, 0.95)
    #: How far a child may pass the term limit before it is pruned, so that it can trade old terms for new.
    extra_terms: int = 2
    #: The nodes at which hill climbing tries to insert a term, for each child.
    insertions: int = 3
    #: A population that is fit for one beta needs this many times fewer generations for the next.
    warm_start_speedup: int = 6

    def word_penalty(self, n_positives: int) -> float:
        """Return what a plain word takes off a query's F-beta."""
        return self.penalty_in_hits / max(n_positives, 1) + self.min_penalty


SETTINGS = QuerySettings()


class TermInfo(NamedTuple):
    """What the search knows of the terms.

    Attributes
    ----------
    costs : ndarray
        Each term's cost, where a plain word's is 1.
    families : ndarray
        A number that is the same for terms that come and go together, as a word does with its prefixes.
    min_df : int
        The fewest documents that a term must be in.
    """

    costs: Floats
    families: Indices
    min_df: int


class Plan(NamedTuple):
    """The queries to find for a label, and the effort.

    Attributes
    ----------
    betas : tuple of float
        Each beta's run starts from the last population of the one before.
    sizes : tuple of int
        The term limits that the population is pruned to and that the report lists, the largest first.
    word_dropout : bool
        Whether to add copies of the positives that have lost most of their words.
    """

    betas: tuple[float, ...]
    sizes: tuple[int, ...]
    word_dropout: bool
    population_size: int
    generations: int
