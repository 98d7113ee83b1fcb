"""A weighted vote of rules, learned from raw texts."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import Any, Self

from numpy.typing import ArrayLike

from gpboolean.corpus.corpus import Corpus
from gpboolean.estimators.base import VECTORIZER_PARAMS, seed_from
from gpboolean.estimators.boosted import fit_boosted
from gpboolean.estimators.given_rules import fit_given, parse_rules
from gpboolean.estimators.paper import fit_paper
from gpboolean.estimators.task import Task, make_task
from gpboolean.estimators.vote import FittedVote, VoteOptions
from gpboolean.estimators.vote_classifier import VoteClassifier
from gpboolean.gp.fitness import expand_fitness
from gpboolean.gp.gplearn_adapter import Metric
from gpboolean.rules.rule import Rule
from gpboolean.text.tokenizers.base import TokenizerLike
from gpboolean.utils.checks import check_choice
from gpboolean.utils.errors import InputError, parameter
from gpboolean.utils.labels import Label

#: The function behind each value of `search`.
SEARCHES: dict[str, Callable[[Task, VoteOptions], FittedVote]] = {"boosted": fit_boosted, "paper": fit_paper}


class RuleClassifier(VoteClassifier):
    """Classify raw texts by a weighted vote of a few readable rules.

    Parameters
    ----------
    search : {"boosted", "paper"}, default="boosted"
        `BoostedTransformer` with logistic weights, or the published `BooleanTransformer` with a linear SVM.
    n_rules : int, optional
        The most rules. By default 30, or 3 for each class if that is more; for "paper", 15 for each class.
    max_terms : int, optional
        The most terms in a rule. By default 12; for "paper", no limit.
    with_words : bool, default=False
        Stack the rules with all the unigrams: more accurate, and no longer readable as a whole.
    target : label, optional
        Learn rules for this label alone, against all the rest. The rest is predicted as "not LABEL", so for
        scikit-learn's own scorers give ``y == LABEL`` as the labels, with ``target=True``.
    class_weight : "balanced" or dict, optional
        How much each class's documents count.
    rules : list of str or Rule, optional
        Fit weights to these rules, with no search. They may have seen any of the documents, so only `test` gives
        held-out metrics.
    min_confidence : float, optional
        Below this probability the model abstains, and `predict` gives None.
    holdout : bool, default=False
        Also fit on 80% of the documents, for unweighted held-out metrics on the rest. The model sees them all.
    fitness, engine : optional
        For "paper": the `metric` and `engine` of `BooleanTransformer`.
    population_size, generations : int, optional
        By default the transformer's.
    search_params : dict, optional
        Any other parameters of the transformer, such as ``{"function_set": ["or"]}``.
    tokenizer, stem, negation, stop_words, banned
        As in `TermVectorizer`.
    max_phrase, prefixes, min_df : optional
        As in `TermVectorizer`; by default what suits the search and the amount of text.
    time_limit : float, optional
        Seconds after which the search returns its best so far, marked as cut short.
    n_jobs : int, optional
        Workers, as in joblib. The result does not depend on it.
    random_state : int, optional
        The seed.

    Attributes
    ----------
    model_ : VoteModel
        The fitted model as plain data. ``model_.training`` has its training and held-out metrics.
    """

    def __init__(
        self,
        *,
        search: str = "boosted",
        n_rules: int | None = None,
        max_terms: int | None = None,
        with_words: bool = False,
        target: Label | None = None,
        class_weight: str | dict[Label, float] | None = None,
        rules: Sequence[str | Rule] | None = None,
        min_confidence: float | None = None,
        holdout: bool = False,
        fitness: Metric | str | None = None,
        engine: str = "compiled",
        population_size: int | None = None,
        generations: int | None = None,
        search_params: dict[str, Any] | None = None,
        tokenizer: TokenizerLike = "default",
        stem: str | None = None,
        negation: bool = False,
        stop_words: str | Iterable[str] | None = None,
        banned: Iterable[str] | None = None,
        max_phrase: int | None = None,
        prefixes: bool | None = None,
        min_df: int | None = None,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.search = search
        self.n_rules = n_rules
        self.max_terms = max_terms
        self.with_words = with_words
        self.target = target
        self.class_weight = class_weight
        self.rules = rules
        self.min_confidence = min_confidence
        self.holdout = holdout
        self.fitness = fitness
        self.engine = engine
        self.population_size = population_size
        self.generations = generations
        self.search_params = search_params
        self.tokenizer = tokenizer
        self.stem = stem
        self.negation = negation
        self.stop_words = stop_words
        self.banned = banned
        self.max_phrase = max_phrase
        self.prefixes = prefixes
        self.min_df = min_df
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.random_state = random_state

    def set_params(self, **params: Any) -> Self:
        """Set parameters. ``fitness__beta`` and its like work when `fitness` is a name or the default, too."""
        return super().set_params(**expand_fitness(params, "fitness", self.fitness))

    def fit(
        self,
        X: Iterable[str],
        y: Iterable[Any],
        sample_weight: ArrayLike | None = None,
        groups: Iterable[Hashable] | None = None,
        test: Corpus | None = None,
    ) -> Self:
        """Learn rules and their weights.

        Parameters
        ----------
        X : list of str
            The texts.
        y : list
            Each text's label; with a `target`, it may be a list of labels.
        sample_weight : array, optional
            How much each text counts.
        groups : list, optional
            Each text's group, such as its author. Every split keeps a group together.
        test : Corpus, optional
            Unseen documents to take the held-out metrics on, in place of `holdout`. They do not steer the search.
        """
        self._check_parameters()
        task = make_task(X, y, self.target, sample_weight, self.class_weight, groups)
        options = self._options(seed_from(self.random_state))
        fit_vote = partial(self._fit_vote, options=options)
        self.model_ = self._fit_and_measure(fit_vote, task, options.seed, test, given_rules=self.rules is not None)
        return self

    def _check_parameters(self) -> None:
        check_choice("search", self.search, SEARCHES)
        super()._check_parameters()
        if self.search != "paper" and (self.fitness is not None or self.engine != "compiled"):
            raise InputError("`fitness` and `engine` belong to the published search. Add `search='paper'`.")
        if self.rules is not None:
            unused = [*self._given("n_rules", "max_terms", "population_size", "generations", "search_params", "banned")]
            if self.search != "boosted":
                unused.append("search")
            if unused:
                names = ", ".join(map(parameter, unused))
                raise InputError(f"Given rules are used as they are, with no search. Leave out {names}.")

    def _options(self, seed: int) -> VoteOptions:
        transformer_params = self._given("max_terms", "population_size", "generations", "n_jobs")
        transformer_params |= {"n_components": self.n_rules, "random_state": seed}
        if self.search == "paper":
            transformer_params |= {"metric": self.fitness, "engine": self.engine}
        transformer_params |= self.search_params or {}
        return VoteOptions(seed, self.with_words, self._given(*VECTORIZER_PARAMS), transformer_params)

    def _fit_vote(self, task: Task, options: VoteOptions) -> FittedVote:
        if self.rules is None:
            return SEARCHES[self.search](task, options)
        return fit_given(task, options, parse_rules(self.rules))
