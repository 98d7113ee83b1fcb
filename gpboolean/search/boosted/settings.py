"""The boosted search's constants, and what one fit asks of it."""

from dataclasses import dataclass
from typing import NamedTuple

from gpboolean.gp.trees import Opcodes
from gpboolean.search.fixed_rules import FixedRules
from gpboolean.search.training_set import TrainingSet


@dataclass(frozen=True)
class BoostedSettings:
    """The constants of the boosted search. Those that a user can set are parameters of `BoostedTransformer`."""

    #: The terms that the teacher selects, or that many for each class if that is more. More only let it overfit.
    selected_terms: int = 1000
    selected_terms_per_class: int = 40

    #: A class gets the next rule if it has this share of the best gain. At 1, classes that tie are all worked out
    #: anew for every rule.
    lazy_gain_ratio: float = 0.9
    #: A greedy start tries only this many terms, the best by themselves. Evolution draws on all of them.
    greedy_terms: int = 150
    #: The L2 penalty in a greedy start's Newton gain.
    greedy_l2: float = 1.0
    #: Where no list gains on the labels, the pairs of this many common terms are tried.
    paired_terms: int = 64
    #: Guided mutation draws its new terms from this many.
    promising_terms: int = 200
    #: A rule is dropped if its matches are more alike than this, by Jaccard's index, to another rule's.
    max_overlap: float = 0.8

    #: Complexity penalties, in multiples of a word's: for a rule, an AND, an XOR, and each other use of a term.
    rule_penalty: float = 1.0
    and_penalty: float = 1.0
    xor_penalty: float = 5.0
    reuse_penalty: float = 3.0
    #: With fewer documents than this the penalties shrink with the square of their number: a term has less to gain,
    #: and validation fewer documents to show it on.
    documents_for_full_penalty: int = 1500
    #: The regularisation path has up to this many more candidates, each at this multiple of the penalty before.
    path_steps: int = 7
    path_ratio: float = 3.0

    #: One of several labels is rare below this share of the documents. Its rules are made of only this many terms.
    rare_share: float = 0.02
    rare_label_terms: int = 30

    #: Sweeps over the weights: between the steps of a search, and for a finished model.
    sweeps: int = 3
    final_sweeps: int = 12


SETTINGS = BoostedSettings()


class Problem(NamedTuple):
    """The data and parameters that the final and the validation fits share.

    The rules use only the first `n_offered` terms, and are to add to any that are `given`.
    """

    data: TrainingSet
    n_offered: int
    rule_classes: list[int]
    n_rules: int
    max_terms: int
    opcodes: Opcodes
    population_size: int
    generations: int
    tournament_size: int
    term_penalty: float
    backfitting_passes: int
    max_synthetic: int
    given: FixedRules | None = None
