"""A weighted vote of rules, learned from raw texts."""

from collections.abc import Hashable, Iterable
from typing import Any, Self

from numpy.typing import ArrayLike

from gpboolean.corpus.corpus import Corpus
from gpboolean.estimators.base import TextClassifier
from gpboolean.gp.fitness import expand_fitness
from gpboolean.gp.gplearn_adapter import Metric
from gpboolean.search.boosted.search import BoostedSearch
from gpboolean.search.paper_svm import PaperSearch
from gpboolean.search.search import Search
from gpboolean.text.tokenizers.base import TokenizerLike
from gpboolean.utils.checks import check_choice
from gpboolean.utils.errors import InputError
from gpboolean.utils.labels import Label

#: The search behind each value of `search`.
SEARCHES: dict[str, type[Search]] = {search.name: search for search in (BoostedSearch, PaperSearch)}


class RuleClassifier(TextClassifier):
    """Classify raw texts by a weighted vote of a few readable rules.

    Parameters
    ----------
    search : {"boosted", "paper"}, default="boosted"
        `BoostedTransformer` with logistic weights, or the published `BooleanTransformer` with a linear SVM.
    n_rules : int, optional
        The most rules. By default 30, or 3 for each class if that is more; for "paper", 15 for each class.
        With `multi_label` the default is 30 for each label.
    max_terms : int, optional
        The most terms in a rule. By default 12; for "paper", no limit.
    with_words : bool, default=False
        Stack the rules with all the unigrams: more accurate, and no longer readable as a whole. Where the search takes
        a sample of a large corpus, pairs of words vote too.
    target : label, optional
        Learn rules for this label alone, against all the rest. The rest is predicted as "not LABEL", so for
        scikit-learn's own scorers give ``y == LABEL`` as the labels, with ``target=True``.
    class_weight : "balanced" or dict, optional
        How much each class's documents count.
    rules : list, model or path, optional
        Rules to use in place of a search: a list of `Rule` or of their texts, a `Model`, or the path of a file that
        `read_rules` reads. They may have seen any of the documents, so only `test` gives held-out metrics.
        A model or its codebook brings its own value for each parameter that is None here, apart from `n_rules`.
    extend : bool, default=False
        Keep the given `rules`, and search for what they miss.
    multi_label : bool, default=False
        Give each text a list of all its labels. `target` may then be a list of those to learn; by default they are
        all that have 10 examples. A list as `target`, or an indicator matrix as `y`, implies it.
    min_confidence : float, optional
        Below this probability the model abstains, and `predict` gives None.
    holdout : bool, default=False
        Also fit on 80% of the documents, for unweighted held-out metrics on the rest. The model sees them all.
    cv : int, optional
        Take the held-out metrics from that many folds, each with a fit of its own, in place of `holdout`'s one split.
    fitness, engine : optional
        For "paper": the `metric` and `engine` of `BooleanTransformer`.
    population_size, generations : int, optional
        By default the transformer's.
    search_params : dict, optional
        Any other parameters of the transformer, such as ``{"function_set": ["or"]}``.
    tokenizer, stem, negation, stop_words, banned
        As in `TermVectorizer`.
    max_phrase, prefixes, min_df : optional
        As in `TermVectorizer`; by default phrases of three words, prefixes, and a cut-off that suits the amount of
        text. The published search gets words alone.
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
        target: Label | list[Label] | None = None,
        class_weight: str | dict[Label, float] | None = None,
        rules: Any = None,
        extend: bool = False,
        multi_label: bool = False,
        min_confidence: float | None = None,
        holdout: bool = False,
        cv: int | None = None,
        fitness: Metric | str | None = None,
        engine: str = "compiled",
        population_size: int | None = None,
        generations: int | None = None,
        search_params: dict[str, Any] | None = None,
        tokenizer: TokenizerLike | None = None,
        stem: str | None = None,
        negation: bool | None = None,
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
        self.extend = extend
        self.multi_label = multi_label
        self.min_confidence = min_confidence
        self.holdout = holdout
        self.cv = cv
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
            Each text's label; with a `target` or `multi_label`, it may be a list of labels. Or an indicator matrix.
        sample_weight : array, optional
            How much each text counts.
        groups : list, optional
            Each text's group, such as its author. Every split keeps a group together.
        test : Corpus, optional
            Unseen documents to take the held-out metrics on, in place of `holdout`. They do not steer the search.
        """
        return self._fit(X, y, test, sample_weight=sample_weight, groups=groups)

    def search_class(self) -> type[Search]:
        check_choice("search", self.search, SEARCHES)
        if self.search != "paper" and (self.fitness is not None or self.engine != "compiled"):
            raise InputError("`fitness` and `engine` belong to the published search. Add `search='paper'`.")
        if self.rules is not None and self.search == "paper":
            raise InputError("The published search does not start from given rules. Leave out `search` or `rules`.")
        return SEARCHES[self.search]
