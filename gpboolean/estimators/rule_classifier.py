"""A weighted vote of rules, learned from raw texts."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from gpboolean.estimators.base import TextClassifier, seed_from
from gpboolean.estimators.boosted import PHRASE_WORDS, boosted_rehearsals, fit_boosted, rare_word_cut_off, refitted
from gpboolean.estimators.given import as_rules, fit_given, given_rehearsals
from gpboolean.estimators.paper import fit_paper, published_cut_off
from gpboolean.estimators.sampling import MAX_DOCUMENTS, search_sample
from gpboolean.estimators.stacking import with_words
from gpboolean.estimators.task import Task, make_task
from gpboolean.estimators.vote import Vote, to_model
from gpboolean.export.engines import ENGINES
from gpboolean.export.translator import expressible
from gpboolean.gp.fitness import FBetaFitness
from gpboolean.model.base import Model
from gpboolean.model.records import Training
from gpboolean.model.statistics import measure
from gpboolean.rules.rule import Rule
from gpboolean.search.boosted.transformer import BoostedTransformer
from gpboolean.search.boosted.validation import OutOfFoldModel
from gpboolean.search.paper import BooleanTransformer
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.presence import Presence, Scanner
from gpboolean.text.vectorizer import TermVectorizer
from gpboolean.utils.checks import check_choice, check_number
from gpboolean.utils.deadline import Deadline, stop_at
from gpboolean.utils.errors import InputError
from gpboolean.utils.labels import Label
from gpboolean.utils.parameters import store_parameters

SEARCHES = ("boosted", "paper")

_DOCUMENTS_TO_BLEND_ON = 2000
# An engine has no XOR, and a chain of this many terms expands to 256.
_XOR_TERMS_FOR_ENGINES = 16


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
        Let all the unigrams vote too: more accurate, and no longer readable as a whole.
    target : label, optional
        Learn rules for this label alone, against all the rest. The rest is predicted as "not LABEL", so for
        scikit-learn's own scorers give two labels to begin with.
    class_weight : "balanced" or dict, optional
        How much each class's documents count.
    rules : list of str or Rule, optional
        Fit weights to these rules, with no search.
    min_confidence : float, optional
        Below this probability, `predict` gives None.
    fitness, engine : optional
        For "paper": the `metric` and `engine` of `BooleanTransformer`.
    population_size, generations : int, optional
        By default the transformer's.
    search_params : dict, optional
        Any other parameters of the transformer, such as ``{"function_set": ["or"]}``.
    tokenizer, stem, negation, stop_words, banned
        As in `TermVectorizer`.
    max_phrase, prefixes, min_df : optional
        As in `TermVectorizer`; by default what suits the search and the number of documents.
    time_limit : float, optional
        Seconds after which the search hands in its best so far, marked as cut short.
    n_jobs : int, optional
        Workers, as in joblib. The result does not depend on it.
    random_state : int, optional
        The seed.

    Attributes
    ----------
    model_ : Model
        The fitted model as plain data.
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
        store_parameters(self, locals(), RuleClassifier)

    def fit(
        self,
        X: Iterable[str],
        y: Iterable[Any],
        sample_weight: ArrayLike | None = None,
        groups: Iterable[Hashable] | None = None,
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
            Each text's group, such as its author. Validation keeps a group on one side.
        """
        self._check_parameters()
        task = make_task(X, y, self.target, sample_weight, self.class_weight, groups)
        seed = seed_from(self.random_state)
        with stop_at(Deadline.after(self.time_limit)):
            if self.rules is not None:
                model, presence = self._fit_given(task, as_rules(self.rules), seed)
            else:
                model, presence = (self._fit_paper if self.search == "paper" else self._fit_boosted)(task, seed)
        self._check_expressible(model)
        if model.training.cut_short and presence is None:  # Whoever stopped the search will not wait for a long scan.
            task = task.take(np.arange(0, len(task.y), -(-len(task.y) // MAX_DOCUMENTS)))
        model, scores = measure(model, task.texts, task.document_labels(), presence)
        training = replace(model.training, scores=scores)
        self.model_ = replace(
            model, training=training, min_confidence=self.min_confidence and float(self.min_confidence)
        )
        return self

    def predict_proba(self, X: Iterable[str]) -> NDArray[np.float64]:
        """Texts by `classes_`: the probability of each."""
        return self._model().predict_proba(X)

    def _check_parameters(self) -> None:
        check_choice("search", self.search, SEARCHES)
        check_number("time_limit", self.time_limit or 0, 0)
        check_number("min_confidence", self.min_confidence or 0, 0, 1)
        if self.search != "paper" and (self.fitness is not None or self.engine != "compiled"):
            raise InputError("fitness and engine belong to the published search. Add --search paper (search='paper').")
        searching = self._given("n_rules", "max_terms", "population_size", "generations", "search_params", "banned")
        if self.rules is not None and (searching or self.search != "boosted"):
            raise InputError(
                "Given rules are used as they are. Leave out the search's options, such as --rules and --ban."
            )

    def _check_expressible(self, model: Model) -> None:
        if self.tokenizer not in ENGINES:
            return
        if beyond := [str(entry.rule) for entry in model.rules if not expressible(entry.rule, self.tokenizer)]:
            raise InputError(f"{self.tokenizer} cannot express {beyond[0]!r:.200}. Change it, or lower --max-terms.")

    def _vectorizer(self, **defaults: Any) -> TermVectorizer:
        names = ("tokenizer", "stem", "negation", "stop_words", "banned", "max_phrase", "prefixes", "min_df")
        return TermVectorizer(**defaults | self._given(*names))

    def _search_options(self, task: Task, seed: int) -> dict[str, Any]:
        options = self._given("max_terms", "population_size", "generations", "n_jobs")
        return options | {"n_components": self.n_rules, "target": task.target, "random_state": seed}

    def _given(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def _fit_paper(self, task: Task, seed: int) -> tuple[Model, Presence | None]:
        vectorizer = self._vectorizer(min_df=published_cut_off(len(task.texts)))
        options = self._search_options(task, seed)
        if self.tokenizer in ENGINES:
            options.setdefault("max_terms", _XOR_TERMS_FOR_ENGINES)
        transformer = BooleanTransformer(metric=self.fitness, engine=self.engine, **options)
        transformer.set_params(**self.search_params or {})
        vote, generation = fit_paper(task, vectorizer, transformer, self.with_words, seed)
        beta = transformer.metric_.penalties().beta
        training = Training("paper", len(task.texts), seed, beta, generation, transformer.cut_short_)
        return to_model(vote, task, vectorizer.analyzer_, vectorizer.forms_, training), None

    def _fit_boosted(self, task: Task, seed: int) -> tuple[Model, Presence | None]:
        sample = search_sample(task, seed)
        prefixes = self.stem is None
        vectorizer = self._vectorizer(max_phrase=PHRASE_WORDS, prefixes=prefixes, min_df=rare_word_cut_off(sample))
        blending: dict[str, Any] = {"validation_documents": _DOCUMENTS_TO_BLEND_ON} if self.with_words else {}
        transformer = BoostedTransformer(**blending | self._search_options(task, seed))
        transformer.set_params(**self.search_params or {})
        vote, in_sample = fit_boosted(sample, vectorizer, transformer, seed)
        presence = in_sample if sample is task else None
        if sample is not task and not transformer.cut_short_:
            presence = _scan(vectorizer.analyzer_, vote.rules, task)
            vote = refitted(vote, task, presence)
        if self.with_words:
            vote = self._add_words(vote, sample, in_sample, boosted_rehearsals(transformer, task))
        training = Training("boosted", len(task.texts), seed, cut_short=transformer.cut_short_)
        return to_model(vote, task, vectorizer.analyzer_, vectorizer.forms_, training), presence

    def _fit_given(self, task: Task, rules: list[Rule], seed: int) -> tuple[Model, Presence | None]:
        analyzer = Analyzer(self.tokenizer, self.stem, bool(self.negation))
        presence = _scan(analyzer, rules, task)
        vote = fit_given(task, rules, presence)
        if self.with_words:
            vote = self._add_words(vote, task, presence, given_rehearsals(task, rules, presence, seed))
        forms = self._vectorizer(min_df=1).fit(task.texts).forms_ if self.stem else {}
        return to_model(vote, task, analyzer, forms, Training("given", len(task.texts))), presence

    def _add_words(self, vote: Vote, task: Task, presence: Presence, rehearsals: list[OutOfFoldModel]) -> Vote:
        vectorizer = self._vectorizer(min_df=rare_word_cut_off(task) - 1).set_params(max_phrase=1, prefixes=False)
        matrix = vectorizer.fit_transform(task.texts)
        fired = sparse.csr_matrix(presence.fired(vote.rules))
        return with_words(vote, fired, task, vectorizer.terms_, matrix, rehearsals)


def _scan(analyzer: Analyzer, rules: list[Rule], task: Task) -> Presence:
    return Scanner(analyzer, (term for rule in rules for term in rule.terms)).scan(task.texts, "Applying rules")
