"""The records that a model is made of. Their fields are the model file's."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, Self

from gpboolean.model.serialization import StoredDict, StoredRule, StoredTerm, to_plain
from gpboolean.rules.term import Term
from gpboolean.text.shapes import is_phrase
from gpboolean.utils.arrays import Floats
from gpboolean.utils.labels import Label
from gpboolean.validation.fingerprint import Fingerprint
from gpboolean.validation.metrics import Scores, wilson_interval
from gpboolean.validation.operating_point import Constraint
from gpboolean.validation.retrieval import Retrieval

#: What a document with an empty list of labels is scored as.
UNLABELLED = "(no label)"
# A term in fewer documents than this is not called misleading.
_MIN_MISLEADING = 5

ClassWeight = Literal["balanced"] | StoredDict[str, float] | None
#: A classifier's parameters that are plain data, by name.
Options = StoredDict[str, Label | tuple[Label, ...] | StoredDict[str, Label | tuple[Label, ...]]]


@dataclass(frozen=True)
class TermStatistics:
    """What one term does for its rule.

    Attributes
    ----------
    share : float
        The share of the rule's matches that have the term.
    decides : int
        The documents on which the rule would have another value without the term.
    hits : int or None
        The rule's matches that have the term and the rule's label. Older files lack it.
    """

    term: StoredTerm
    share: float
    decides: int
    hits: int | None = None


@dataclass(frozen=True)
class RuleStatistics:
    """How one rule does, by itself, at finding its label. A concept matches a document whose count is not zero.

    Attributes
    ----------
    matches, hits : int
        The documents on which it fires, and those of them that have its label.
    coverage : float
        The share of all documents that it matches.
    correlation : float
        The highest absolute Pearson correlation of its values with one of its own terms.
    best_term, best_term_f_beta
        The one of its terms with the highest F-beta alone, and that score.
    """

    matches: int
    hits: int
    coverage: float
    precision: float | None
    recall: float | None
    f_beta: float
    correlation: float
    best_term: StoredTerm | None
    best_term_f_beta: float
    terms: tuple[TermStatistics, ...]

    @property
    def precision_interval(self) -> tuple[float, float]:
        """The precision's 95% interval."""
        return wilson_interval(self.hits, self.matches)

    @property
    def misleading(self) -> dict[Term, tuple[int, int]]:
        """The hits and matches of each term that does no better than chance, and clearly worse than the rest."""
        if not (self.recall and self.matches):
            return {}
        base_rate = self.hits / self.recall * self.coverage / self.matches
        found = {}
        for term in self.terms:
            matches = round(term.share * self.matches)
            if term.hits is None or not (0 <= term.hits <= matches and _MIN_MISLEADING <= matches < self.matches):
                continue
            others = (self.hits - term.hits) / (self.matches - matches)
            if term.hits <= base_rate * matches and wilson_interval(term.hits, matches)[1] < others:
                found[term.term] = (term.hits, matches)
        return dict(sorted(found.items(), key=lambda pair: pair[1][0] - pair[1][1]))


@dataclass(frozen=True)
class Evidence:
    """How a concept did on each fold of the training documents, with its terms chosen again without that fold.

    Attributes
    ----------
    matches : int
        The documents that it matched; in a sample of a large corpus, their effective number.
    precision, base_rate : float
        The share of those that have its label, and the share of all documents that do.
    """

    matches: int
    precision: float
    base_rate: float

    def __post_init__(self) -> None:
        if self.matches < 1 or not (0 <= self.precision <= 1 and 0 <= self.base_rate <= 1):
            raise ValueError("it needs a count of matches, and two shares from 0 to 1")

    @property
    def interval(self) -> tuple[float, float]:
        """The precision's 95% interval."""
        return wilson_interval(round(self.precision * self.matches), self.matches)


@dataclass(frozen=True)
class ModelRule:
    """A rule, the label that it was learned for, its weight for each label, and its statistics in `figures`.

    In a query model the one weight is the rule's precision. A concept's weights count once for each branch that a text
    matches, and its branches are in order of importance.

    Attributes
    ----------
    name : str or None
        A concept's short name, which no other concept of the model has.
    evidence : Evidence or None
        That of a concept that a search found.
    stability : float or None
        What concepts had in place of `evidence` before version 3: the share of resamples that kept their terms.
    unlabelled_terms : tuple of Term
        The terms that no labelled training text has, but unlabelled ones do.
    typed : bool
        Whether a person chose its weights, which a later fit from these rules then keeps.
    """

    rule: StoredRule
    label: Label
    weights: StoredDict[Label, float]
    figures: RuleStatistics | None = None
    name: str | None = None
    stability: float | None = None
    unlabelled_terms: tuple[StoredTerm, ...] = ()
    typed: bool = False
    evidence: Evidence | None = None

    @property
    def weight(self) -> float:
        """Its weight for its own label."""
        return self.weights.get(self.label, 0.0)

    @property
    def other_weights(self) -> dict[Label, float]:
        """Its weights for other labels."""
        return {label: weight for label, weight in self.weights.items() if label != self.label}

    def as_record(self) -> dict[str, Any]:
        """Return it as a row of a table."""
        return {
            "rule": str(self.rule),
            "label": self.label,
            "size": self.rule.size,
            "weight": self.weight,
            "weights": dict(self.weights),
            **(to_plain(self.figures) or {}),
            "precision_interval": self.figures and list(self.figures.precision_interval),
            "misleading": list(map(str, self.figures.misleading)) if self.figures else [],
            "name": self.name,
            "out_of_fold_precision": self.evidence and self.evidence.precision,
            "out_of_fold_interval": self.evidence and list(self.evidence.interval),
            "out_of_fold_matches": self.evidence and self.evidence.matches,
            "base_rate": self.evidence and self.evidence.base_rate,
            "stability": self.stability,
            "unlabelled_terms": to_plain(self.unlabelled_terms),
        }


@dataclass(frozen=True)
class OtherTerm(ModelRule):
    """A term that fits no concept, and votes beside the concepts with weights of its own. It has no name."""


@dataclass(frozen=True)
class WordWeights:
    """The words, and any pairs of words, that vote beside the rules.

    `weights[i][j]` is what ``words[j]`` adds to the score of ``labels[i]``.
    """

    words: tuple[StoredTerm, ...]
    labels: tuple[Label, ...]
    weights: tuple[tuple[float, ...], ...]

    @property
    def noun(self) -> str:
        """What a report calls one of them."""
        return "other term" if any(map(is_phrase, self.words)) else "single word"


@dataclass(frozen=True)
class Scope:
    """The `digests` of the words that a model is familiar with, and the `usual` familiarity of its training texts.

    A text's familiarity is the share of its tokens that are such words, counting its end as one.
    """

    digests: tuple[str, ...]
    usual: float

    #: Dividing the familiarity by the usual one and raising it to this power gives the `trust`.
    power: ClassVar[int] = 3

    def __post_init__(self) -> None:
        if not (self.digests and all(map(str.isalnum, self.digests)) and 0 < self.usual <= 1):
            raise ValueError("it needs some digests, and a usual familiarity above 0, up to 1")

    def trust(self, familiarity: Floats) -> Floats:
        """Return what each text's scores are multiplied by before the softmax: 1, unless the text is unusual."""
        return (familiarity.clip(max=self.usual) / self.usual) ** self.power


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
        The beta that it was evolved for. Under a constraint, cross-validation chose it.
    trained : Retrieval or None
        The metrics on the training documents. What they have above a constraint is its margin.
    held_out, incomplete : Retrieval or None
        The metrics on the unseen documents, and on those of them that have an empty text column.
    sizes : tuple of SizeStatistics
        The table of size against quality, the smallest first.
    chosen_size : SizeStatistics or None
        The row for the size that cross-validation chose, which may lie between those of the table.
    """

    label: Label
    beta: float
    trained: Retrieval | None = None
    held_out: Retrieval | None = None
    incomplete: Retrieval | None = None
    sizes: tuple[SizeStatistics, ...] = ()
    chosen_size: SizeStatistics | None = None


@dataclass(frozen=True)
class Giveaway:
    """A term that by itself tells a label's training documents from the others, and its counts as a query."""

    term: StoredTerm
    label: Label
    counts: Retrieval


@dataclass(frozen=True)
class GenerationStatistics:
    """The fitness and the nodes of a generation's best tree, and their means. A fitness is None if no tree had one."""

    generation: int
    best_fitness: float | None
    mean_fitness: float | None
    best_size: float
    mean_size: float


@dataclass(frozen=True)
class Optimism:
    """The share of its kappa in training that a model lost on unseen documents. Only older files have it."""

    label: Label | None
    documents: int
    kappa: float
    loss: float


@dataclass(frozen=True)
class Calibration:
    """The scale and each class's shift that calibrate a teacher, and its mean log loss on unseen documents.

    It holds for a teacher of the same documents, with as many `terms` and the same `vectors`.
    """

    scale: float
    shifts: tuple[float, ...]
    loss: float
    terms: int = 0
    vectors: str | None = None


@dataclass(frozen=True)
class Training:
    """How a model was fitted, and how it did.

    Attributes
    ----------
    search : str
        "boosted", "paper", "given", "concepts" or "query".
    fingerprint : Fingerprint or None
        That of the training `documents`. Files before version 3 have none.
    several_labels : bool
        Whether some of them had several labels, or none.
    beta : float
        The beta of the rules' F-beta scores.
    generation : int or None
        The published search's tuned generation.
    cut_short : bool
        Whether a time limit or an interruption ended the search.
    scores, held_out : Scores or None
        The metrics on the training documents, and on unseen ones.
    held_out_on : str or None
        What the unseen documents were, in a reader's words.
    second_fit : bool
        Whether the held-out metrics are of fits on a part of the documents, and not of this model on a test set.
    promise, queries
        For a query model: its recall or precision constraint, if any, and the statistics of each label's query.
    unlabelled : int
        The number of unlabelled texts that the search used beside the labelled `documents`.
    duplicates : int
        The training documents that are near-copies of an earlier one.
    test_overlap : int
        The test documents that are near-copies of a training document.
    giveaways : tuple of Giveaway
        For each label that one of the rules' terms gives away, that term.
    notices : tuple of str
        The warnings that cannot be worked out from the other fields, such as why nothing was held out.
    edited : bool
        Whether the model's file was edited after the fit. It then has no metrics.
    given, refitted : int
        How many of the rules, other terms apart, were given to this fit, and how many of those got new weights.
    calibrations : dict
        The teacher's, under the label that it told from the rest, or else None. They spare a correction of the rules
        the teacher's validation fits.
    held_out_without_other_terms : Scores or None
        The held-out metrics of the concepts alone, with weights fitted for that.
    held_out_lengths : dict
        The `mean_lengths` of the held-out documents, by which shares tell texts that are unlike them.
    sketch : tuple of int
        The lowest `text_codes` of the training documents, by which shares tell a sample that was learned from.
    history : tuple of GenerationStatistics
        How the evolution went, for the published and the boosted search.
    """

    search: str
    documents: int
    fingerprint: Fingerprint | None = None
    several_labels: bool = False
    seed: int | None = None
    beta: float = 1.0
    generation: int | None = None
    cut_short: bool = False
    scores: Scores | None = None
    held_out: Scores | None = None
    held_out_on: str | None = None
    second_fit: bool = False
    promise: Constraint | None = None
    queries: tuple[QueryStatistics, ...] = ()
    unlabelled: int = 0
    duplicates: int = 0
    test_overlap: int = 0
    giveaways: tuple[Giveaway, ...] = ()
    notices: tuple[str, ...] = ()
    edited: bool = False
    given: int = 0
    refitted: int = 0
    calibrations: StoredDict[Label | None, Calibration] = field(default_factory=dict)
    optimism: tuple[Optimism, ...] = ()
    held_out_without_other_terms: Scores | None = None
    held_out_lengths: StoredDict[Label, float] = field(default_factory=dict)
    sketch: tuple[int, ...] = ()
    history: tuple[GenerationStatistics, ...] = ()

    def with_notices(self, *notices: str) -> Self:
        """Return the record with more warnings stored in it."""
        return replace(self, notices=(*self.notices, *notices))

    @property
    def has_given_rules(self) -> bool:
        """Whether some rules were given, and so may have been learned from any document."""
        return self.search == "given" or self.given > 0

    @property
    def held_out_name(self) -> str:
        """What to call the `held_out` documents, which may have been seen: as copies, or by rules that were given."""
        return "test" if self.test_overlap or self.has_given_rules else "held-out"

    @property
    def held_out_queries(self) -> dict[Label, Retrieval]:
        """The held-out metrics of each label's query, if there are any."""
        return {query.label: query.held_out for query in self.queries if query.held_out}

    @property
    def trained_queries(self) -> dict[Label, Retrieval]:
        """The training metrics of each label's query."""
        return {query.label: query.trained for query in self.queries if query.trained}
