"""What a fit asks of any search, and what it gets back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

from gpboolean.model.base import Model
from gpboolean.model.records import Calibration, Training
from gpboolean.rules.rule import Rule
from gpboolean.search.dataset import Dataset
from gpboolean.search.rule_set import RuleSet
from gpboolean.utils.errors import NothingFoundError
from gpboolean.validation.splits import Split

#: The default limit on rules, or that many for each class if that is more.
RULES = 30
RULES_PER_CLASS = 3


def default_rule_count(n_classes: int) -> int:
    """Return the most rules by default, for that many classes that get rules."""
    return max(RULES, RULES_PER_CLASS * n_classes)


class OutOfFold(NamedTuple):
    """Weighted rules that were learned from a split's training documents alone."""

    split: Split
    rules: RuleSet


class Finding(NamedTuple):
    """What a search found.

    Attributes
    ----------
    rules : RuleSet
        The new rules, with the intercepts that go with them and the fixed ones together.
    training : Training
        What the search knows of the fit, such as its own name and whether a deadline ended it.
    folds : list of OutOfFold
        What it found on those of its own validation splits that there was time for.
    n_folds : int
        How many it set out to fit.
    teacher_calibration : Calibration or None
        What the teachers of its folds show, if it fitted its own.
    without_other_terms : RuleSet or None
        The concepts with the weights that they would have alone, if that was asked for.
    """

    rules: RuleSet
    training: Training
    folds: Sequence[OutOfFold] = ()
    n_folds: int = 0
    teacher_calibration: Calibration | None = None
    without_other_terms: RuleSet | None = None


@dataclass(frozen=True, kw_only=True)
class Search:
    """An algorithm that finds rules. A subclass's fields are its options, named as the classifier's parameters.

    Attributes
    ----------
    seed : int
        All of a fit's randomness comes from it.
    n_jobs : int or None
        Workers, as in joblib.
    """

    seed: int
    n_jobs: int | None = None

    #: What `Training.search` calls it, and the class of its models.
    name: ClassVar[str]
    kind: ClassVar[type[Model]]
    #: The terms that it is offered by default.
    default_max_phrase: ClassVar[int] = 3
    default_prefixes: ClassVar[bool] = True
    #: Whether it, and so its teacher, uses word vectors.
    uses_vectors: ClassVar[bool] = False
    #: Whether its intercepts are moved towards the small labels.
    favours_small_labels: ClassVar[bool] = False
    #: Whether it reads only a sample of a large corpus.
    reads_sample: ClassVar[bool] = True
    #: Whether no fold of its findings was chosen on its own test documents, so that they give held-out metrics.
    has_unseen_folds: ClassVar[bool] = False
    #: The default limit for each label of a multi-label model, unless so few labels share the usual limit.
    rules_per_label: ClassVar[int] = RULES

    def default_budget(self, n_labels: int) -> int:
        """Return the most rules by default, for that many labels that get rules."""
        return default_rule_count(n_labels)

    def for_one_label(self, rank: int, n_labels: int, start: RuleSet, own: RuleSet) -> Self:
        """Return the search for the label of that `rank` in size, whose part of the starting rules is its `own`."""
        return self

    def find(self, data: Dataset, fixed: RuleSet, budget: int) -> Finding:
        """Find up to `budget` rules that add most to the weighted `fixed` ones, which may be none."""
        raise NotImplementedError

    def describe(self, data: Dataset, rules: RuleSet) -> Training:
        """Return the record of a fit that took these rules as they are."""
        return Training("given", len(data.y))

    def grow(self, data: Dataset, rules: RuleSet, seeds: list[int]) -> dict[int, Rule]:
        """Return the rules at these indices with more terms, if this search can grow any."""
        raise NotImplementedError


def nothing_found(noun: str, data: Dataset) -> NothingFoundError:
    """Return the error for a search that found no rule, by whatever `noun` it calls one."""
    rarer_words = " Or allow rarer words (`min_df=1`)." if data.terms.columns.vectorizer.min_df > 1 else ""
    return NothingFoundError(
        f"The search found no {noun}: no term tells the classes apart. Check that `X` gives the texts and `y` the "
        f"labels, or add documents.{rarer_words}"
    )
