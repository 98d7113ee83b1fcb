"""One stand-alone rule for each label, learned from raw texts."""

from collections.abc import Hashable, Iterable
from typing import Any, Self

from numpy.typing import ArrayLike

from gpboolean.codebook.given import GivenRules
from gpboolean.corpus.corpus import Corpus
from gpboolean.estimators.base import TextClassifier
from gpboolean.estimators.parameters import Parameters
from gpboolean.search.query.search import QuerySearch
from gpboolean.search.search import Search
from gpboolean.text.tokenizers.base import TokenizerLike
from gpboolean.utils.errors import InputError
from gpboolean.utils.labels import Label


class QueryClassifier(TextClassifier):
    """Learn one rule for each label that works by itself, in a search box or a filter.

    Where several rules match a text, the most precise gives the label. Where none does, `predict` gives the
    default label, or None if the model has none.

    Parameters
    ----------
    target : label, optional
        Learn a query for this label alone.
    default_label : label, optional
        The label of the texts that no query matches, which gets no query itself. With a `target`, it names the rest.
        Without either, a label becomes the default if its query would mean "any text, except ...".
    rules, extend, multi_label
        As in `RuleClassifier`. With `extend`, a label gets one more query if that improves on its given ones.
    max_terms : int, optional
        The most terms in a query; by default 16. Cross-validation chooses the smallest query that is as good.
    beta : float, optional
        The query has the best F-beta; above 1, recall counts more than precision. By default 1, or 1.25 where each
        text has exactly one of three or more labels.
    min_recall, min_precision : float, optional
        In place of `beta`, a constraint on unseen documents: the query has the best precision at this recall, or the
        best recall at this precision. Cross-validation chooses the beta that meets it.
    cv : int, optional
        The folds of the cross-validation; by default 5.
    holdout : bool, default=True
        Take held-out metrics from the folds. A constraint takes them anyway, and they never change the queries.
    population_size, generations : int, optional
        The effort of each search; by default 12 and 30.
    tokenizer, stem, negation, stop_words, banned
        As in `TermVectorizer`. With a search engine's tokeniser, every query can be exported to that engine.
    max_phrase, prefixes, min_df : optional
        As in `TermVectorizer`; by default phrases of two words, prefixes, and a cut-off that suits the amount of text.
    time_limit : float, optional
        Seconds after which the search returns its best so far, marked as cut short.
    n_jobs : int, optional
        Workers, as in joblib. The result does not depend on it.
    random_state : int, optional
        The seed.

    Attributes
    ----------
    model_ : QueryModel
        The fitted model as plain data. ``model_.training.queries`` has each label's held-out metrics.
    """

    def __init__(
        self,
        *,
        target: Label | list[Label] | None = None,
        default_label: Label | None = None,
        rules: Any = None,
        extend: bool = False,
        multi_label: bool = False,
        max_terms: int | None = None,
        beta: float | None = None,
        min_recall: float | None = None,
        min_precision: float | None = None,
        cv: int | None = None,
        holdout: bool = True,
        population_size: int | None = None,
        generations: int | None = None,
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
        self.target = target
        self.default_label = default_label
        self.rules = rules
        self.extend = extend
        self.multi_label = multi_label
        self.max_terms = max_terms
        self.beta = beta
        self.min_recall = min_recall
        self.min_precision = min_precision
        self.cv = cv
        self.holdout = holdout
        self.population_size = population_size
        self.generations = generations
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
        groups: Iterable[Hashable] | None = None,
        incomplete: ArrayLike | None = None,
        test: Corpus | None = None,
    ) -> Self:
        """Learn the queries.

        Parameters
        ----------
        X : list of str
            The texts.
        y : list
            Each text's label, or its list of labels; or an indicator matrix.
        groups : list, optional
            Each text's group, such as its author. Cross-validation keeps a group together.
        incomplete : list of bool, optional
            `Corpus.incomplete`, for a notice if those are the documents being missed.
        test : Corpus, optional
            Unseen documents to take the held-out metrics on, in place of the folds. They do not steer the search.
        """
        return self._fit(X, y, test, groups=groups, incomplete=incomplete)

    def search_class(self) -> type[Search]:
        return QuerySearch

    def _parameters(self, given: GivenRules | None, multi_label: bool) -> Parameters:
        params = super()._parameters(given, multi_label)
        if params["multi_label"] and "default_label" in params:
            raise InputError("With `multi_label=True` a text that no query matches has no label. Drop `default_label`.")
        has_constraint = "min_recall" in params or "min_precision" in params
        return params | {"holdout": self.holdout or (has_constraint and given is None)}
