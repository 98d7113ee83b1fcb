"""What a fit is asked to do."""

from dataclasses import dataclass, field
from typing import Any

from gpboolean.codebook.given import GivenRules
from gpboolean.model.records import Options
from gpboolean.search.base import MAX_COMPONENTS
from gpboolean.search.search import Search
from gpboolean.utils.checks import check_integer, check_number
from gpboolean.utils.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """A search, and the steps around it. The other fields are the classifiers' parameters of the same names.

    Attributes
    ----------
    search : Search
    given : GivenRules or None
        The rules to start from.
    term_params : dict
        The parameters of `TermVectorizer` that the user gave.
    options : dict
        What the model is to record as its `Model.options`.
    max_pair_weights : int
        The most weights that `with_words` gives to pairs of words. It bounds the model's file and its time to load.
    weighs_concepts_alone : bool
        Whether a finding is also to have its rules without the other terms, for held-out metrics.
    """

    search: Search
    given: GivenRules | None = None
    term_params: dict[str, Any] = field(default_factory=dict)
    options: Options = field(default_factory=dict)
    max_pair_weights: int = 300_000
    weighs_concepts_alone: bool = False

    extend: bool = False
    n_rules: int | None = None
    with_words: bool = False
    vectors: Any = None
    min_confidence: float | None = None
    holdout: bool = False
    cv: int | None = None
    time_limit: float | None = None

    def __post_init__(self) -> None:
        check_number("time_limit", self.time_limit or 0, 0)
        check_number("min_confidence", self.min_confidence or 0, 0, 1)
        if self.cv is not None:
            check_integer("cv", self.cv, 2)
        if self.holdout not in (True, False):
            raise InputError(f"`holdout` must be True or False, not {self.holdout!r}. For another split, give `test`.")
        if self.extend and self.given is None:
            raise InputError("`extend=True` adds to given rules. Name them with `rules`.")
        if self.n_rules is not None:
            check_integer("n_rules", self.n_rules, 1, MAX_COMPONENTS)

    @property
    def searches(self) -> bool:
        """Whether the fit looks for new rules."""
        return self.given is None or self.extend

    @property
    def search_term_params(self) -> dict[str, Any]:
        """The `term_params`, with a ban on the terms that a person struck, if anything could bring them back."""
        struck: Any = self.options.get("struck")
        if not (struck and self.given and (self.extend or any(entry.is_seed for entry in self.given.rules))):
            return self.term_params
        return self.term_params | {"banned": [*self.term_params.get("banned", ()), *struck]}

    @property
    def wants_metrics(self) -> bool:
        """Whether held-out metrics were asked for."""
        return self.holdout or self.cv is not None
