"""The concept search's constants, and what one fit asks of it."""

from dataclasses import dataclass
from typing import NamedTuple

from scipy import sparse

from gpboolean.rules.term import Term
from gpboolean.search.fixed_rules import FixedRules
from gpboolean.text.vectors.terms import TermVectors
from gpboolean.utils.arrays import Floats, Indices


@dataclass(frozen=True)
class ConceptSettings:
    """The constants of the concept search. Penalties are in nats of total log loss unless they say otherwise."""

    #: Synthetic samples top the documents up to this many, divided by one less than the number of classes.
    distillation_documents: int = 20_000
    #: Each is mixed from this many. With two, the terms that the concepts lack still give away a parent's label.
    n_parents: int = 4

    #: The candidate terms that the classes share out, or that many for each concept if that is more.
    candidates: int = 2200
    candidates_per_concept: int = 20
    #: A phrase may narrow one of its words if it takes back this much of the word's weight.
    narrowing_share: float = 0.5
    #: What narrowing adds to a term's cost, where a word's is 1.
    narrowing_cost: float = 3.0

    #: The nearest words whose evidence is pooled with a term's.
    neighbours: int = 20
    #: A term has evidence in a resample if its pooled z-score is above the first, or its own is above the second.
    min_pooled_z: float = 1.3
    min_own_z: float = 3.0
    #: A term is no candidate unless it has evidence in this share of the resamples.
    min_stability: float = 0.2
    #: Evidence is taken beyond this part of what a text's length predicts. The whole would hide a word that is all
    #: the difference in length.
    length_adjustment: float = 0.9

    #: The first groups are clusters whose parts have at least this mean similarity.
    group_similarity: float = 0.1
    #: Evolution starts with this many times the concepts that are wanted.
    surplus: float = 3.0
    #: The last generations keep the number of concepts, and make no new ones.
    settling_generations: int = 2
    #: The most concepts that a generation splits, and that it founds, as a share of those that are wanted.
    renewal: float = 0.2
    #: A branch can displace only those that match at most this many times its documents.
    max_displacement: int = 4
    #: Two concepts are tried as one if their branches have this mean similarity.
    merging_similarity: float = 0.05
    #: Sweeps over the weights: after each change to the concepts, and at the end.
    sweeps: int = 4
    final_sweeps: int = 12

    #: The penalty of a branch that is unrelated to the rest of its concept, as a share of what an average concept would
    #: take off the loss if the concepts matched the teacher. So easy and hard tasks get equally coherent concepts.
    incoherence_penalty: float = 0.02
    #: That penalty falls by a factor of e with each such step in the branch's mean similarity to the rest.
    similarity_scale: float = 0.1
    #: The penalty for a word, which is multiplied by the square of a term's cost; and for a concept.
    term_penalty: float = 0.01
    concept_penalty: float = 0.3

    #: A seed grows by the terms that are at least this similar to its words.
    seed_similarity: float = 0.3
    #: A concept that is added to given ones must take this share of the loss off, beyond its penalties.
    extension_gain: float = 0.005

    #: A name has up to this many terms, or one more to be distinct. The others must be this similar to the first.
    name_words: int = 2
    name_similarity: float = 0.25


SETTINGS = ConceptSettings()


class Problem(NamedTuple):
    """The data and parameters of one fit.

    Rows of `matrix` beyond the length of `y` are unlabelled, and its columns are the `terms`. Only the
    `rule_classes` get concepts. `coherence` multiplies the incoherence penalty. The concepts are to add to any that are
    `given`, and use only the first `n_offered` terms.
    """

    matrix: sparse.csr_matrix
    y: Indices
    weights: Floats
    terms: list[Term]
    term_costs: Floats
    vectors: TermVectors
    n_classes: int
    rule_classes: list[int]
    n_concepts: int
    max_terms: int
    generations: int
    coherence: float = 1.0
    given: FixedRules | None = None
    n_offered: int | None = None
