"""A weighted vote of rules, learned from raw texts."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from math import ceil
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from gpboolean.corpus.corpus import Corpus
from gpboolean.estimators.base import VECTORIZER_PARAMS, TextClassifier, seed_from
from gpboolean.estimators.boosted import fit_boosted
from gpboolean.estimators.given_rules import fit_given, parse_rules
from gpboolean.estimators.holdout import check_test_set, hold_out
from gpboolean.estimators.paper import fit_paper
from gpboolean.estimators.task import Task, make_task
from gpboolean.estimators.vote import FittedVote, VoteOptions
from gpboolean.export.targets import ENGINES
from gpboolean.export.translator import expressible
from gpboolean.gp.fitness import FBetaFitness
from gpboolean.model.base import Model
from gpboolean.model.statistics import measure
from gpboolean.rules.rule import Rule
from gpboolean.search.base import MAX_COMPONENTS
from gpboolean.utils.arrays import Floats
from gpboolean.utils.checks import check_choice, check_integer, check_number
from gpboolean.utils.deadline import Deadline, out_of_time, stop_at
from gpboolean.utils.errors import InputError, parameter
from gpboolean.utils.labels import Label
from gpboolean.validation.splits import holdout_split

#: The function behind each value of `search`.
SEARCHES: dict[str, Callable[[Task, VoteOptions], FittedVote]] = {"boosted": fit_boosted, "paper": fit_paper}

# Whoever stopped a search will not wait for a long scan, so its training metrics are taken on at most this many.
_MAX_DOCUMENTS_IF_CUT_SHORT = 50_000
_GIVEN_RULES_CAVEAT = (
    "Only the weights were held out: if the rules were learned from these documents, these metrics are far too high. "
    "Judge such rules on a separate test file"
)


class RuleClassifier(TextClassifier):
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
        scikit-learn's own scorers give two labels to begin with.
    class_weight : "balanced" or dict, optional
        How much each class's documents count.
    rules : list of str or Rule, optional
        Fit weights to these rules, with no search.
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
        fitness: FBetaFitness | str | None = None,
        engine: str = "compiled",
        population_size: int | None = None,
        generations: int | None = None,
        search_params: dict[str, Any] | None = None,
        tokenizer: str = "default",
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
        data = Corpus(task.texts, task.document_labels())
        splits = []
        if test is not None:
            check_test_set(test, data, self.target)
        elif self.holdout:
            splits = [holdout_split(data.texts, data.labels, options.seed, task.groups)]

        def fit_split(index: int) -> Model | None:
            if out_of_time():
                return None
            model = self._fit_vote(task.take(splits[index].train), options).model
            return None if model.training.cut_short else model

        with stop_at(Deadline.after(self.time_limit)):
            # The model itself comes first, so that a deadline costs the held-out metrics first.
            model = _with_training_metrics(self._fit_vote(task, options), task)
            model = hold_out(model, data, splits, fit_split, test, grouped=groups is not None)
        if self.rules is not None and splits and model.training.held_out:
            source = f"{model.training.held_out_on}. {_GIVEN_RULES_CAVEAT}"
            model = replace(model, training=replace(model.training, held_out_on=source))
        if self.min_confidence is not None:
            model = replace(model, min_confidence=float(self.min_confidence))
        self.model_ = model
        return self

    def predict_proba(self, X: Iterable[str]) -> Floats:
        """Return the probability of each of the `classes_`, as texts by classes."""
        return self._model().predict_proba(X)

    def _check_parameters(self) -> None:
        check_choice("search", self.search, SEARCHES)
        check_number("time_limit", self.time_limit or 0, 0)
        check_number("min_confidence", self.min_confidence or 0, 0, 1)
        if self.n_rules is not None:
            check_integer("n_rules", self.n_rules, 1, MAX_COMPONENTS)
        if self.holdout not in (True, False):
            raise InputError(f"`holdout` must be True or False, not {self.holdout!r}. For another split, give `test`.")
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
            fitted = SEARCHES[self.search](task, options)
        else:
            fitted = fit_given(task, options, parse_rules(self.rules))
        if self.tokenizer in ENGINES:
            for entry in fitted.model.rules:
                if not expressible(entry.rule, self.tokenizer):
                    rule = str(entry.rule)[:200]
                    raise InputError(f"{self.tokenizer} cannot express {rule!r}. Change it, or lower `max_terms`.")
        return fitted


def _with_training_metrics(fitted: FittedVote, task: Task) -> Model:
    if fitted.model.training.cut_short and fitted.presence is None:
        step = ceil(len(task.y) / _MAX_DOCUMENTS_IF_CUT_SHORT)
        task = task.take(np.arange(0, len(task.y), step))
    model, scores = measure(fitted.model, task.texts, task.document_labels(), fitted.presence)
    return replace(model, training=replace(model.training, scores=scores))
