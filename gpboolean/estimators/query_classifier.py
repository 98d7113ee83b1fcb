"""One stand-alone rule for each label, learned from raw texts."""

from collections.abc import Hashable, Iterable
from typing import Any, Self

from numpy.typing import ArrayLike

from gpboolean.corpus.corpus import Corpus
from gpboolean.estimators.base import VECTORIZER_PARAMS, TextClassifier, seed_from
from gpboolean.estimators.holdout import TOO_FEW_TO_SPLIT, check_test_set, count_copies, hold_out
from gpboolean.estimators.query_validation import CrossValidation, cross_validate_queries
from gpboolean.estimators.task import MultiLabelTask, make_multilabel_task
from gpboolean.estimators.vote import used_word_forms
from gpboolean.gp.trees import to_rule
from gpboolean.model.base import Model, QueryModel
from gpboolean.model.records import ModelRule, Training
from gpboolean.model.statistics import with_training_metrics
from gpboolean.model.warnings import notify_all
from gpboolean.search.query.settings import SETTINGS, Plan, TermInfo
from gpboolean.search.terms import default_min_df, term_costs
from gpboolean.text.prefixes import SHORTEST_PREFIX
from gpboolean.text.vectorizer import TermVectorizer
from gpboolean.utils.checks import check_integer, check_number
from gpboolean.utils.deadline import Deadline, stop_at
from gpboolean.utils.errors import InputError, NothingFoundError, parameter
from gpboolean.utils.labels import Label
from gpboolean.validation.operating_point import Constraint
from gpboolean.validation.retrieval import Retrieval
from gpboolean.validation.splits import factorize

#: The search engines all take this many, and no reader would.
MAX_TERMS = 256
MAX_BETA = 1000
MAX_POPULATION = 100_000


class QueryClassifier(TextClassifier):
    """Learn one rule for each label that works by itself, in a search box or a filter.

    Where several rules match a text, the most precise gives the label. Where none does, `predict` gives None.

    Parameters
    ----------
    target : label, optional
        Learn a query for this label alone.
    max_terms : int, default=16
        The most terms in a query.
    beta : float, optional
        The query has the best F-beta; above 1, recall counts more than precision. By default 1, or 1.25 where each
        text has exactly one of three or more labels.
    min_recall, min_precision : float, optional
        In place of `beta`, a constraint on unseen documents: the query has the best precision at this recall, or the
        best recall at this precision. Cross-validation chooses the beta that meets it.
    cv : int, default=5
        The folds of the cross-validation.
    holdout : bool, default=True
        Take held-out metrics, which costs a search for each fold. A constraint takes them anyway.
    population_size, generations : int
        The effort of each search.
    tokenizer, stem, negation, stop_words, banned, max_phrase, prefixes
        As in `TermVectorizer`. With a search engine's tokeniser, every query can be exported to that engine.
    min_df : int, optional
        As in `TermVectorizer`; by default what suits the amount of text.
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
        target: Label | None = None,
        max_terms: int = 16,
        beta: float | None = None,
        min_recall: float | None = None,
        min_precision: float | None = None,
        cv: int = 5,
        holdout: bool = True,
        population_size: int = 12,
        generations: int = 30,
        tokenizer: str = "default",
        stem: str | None = None,
        negation: bool = False,
        stop_words: str | Iterable[str] | None = None,
        banned: Iterable[str] | None = None,
        max_phrase: int = 2,
        prefixes: bool = True,
        min_df: int | None = None,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.target = target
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
            Each text's label, or its list of labels.
        groups : list, optional
            Each text's group, such as its author. Cross-validation keeps a group together.
        incomplete : list of bool, optional
            `Corpus.incomplete`, for a notice if those are the documents being missed.
        test : Corpus, optional
            Unseen documents to take the held-out metrics on, in place of the folds. They do not steer the search.
        """
        self._check_parameters()
        seed = seed_from(self.random_state)
        task = make_multilabel_task(X, y, self.target, groups, incomplete)
        data = Corpus(task.strata.texts, task.label_sets, incomplete=task.incomplete.tolist(), multi_label=True)
        if test is not None:
            check_test_set(test, data, self.target)
        copies = count_copies(task.strata, test)
        constraint = self._constraint()
        beta = 1.0 if constraint else self._beta(task)
        splits = task.strata.folds(self.cv, seed) if constraint or self.holdout else []
        notices = [TOO_FEW_TO_SPLIT] if self.holdout and not (splits or constraint or test) else []

        with stop_at(Deadline.after(self.time_limit)):
            vectorizer = TermVectorizer(min_df=default_min_df(data.texts)).set_params(**self._given(*VECTORIZER_PARAMS))
            matrix = vectorizer.fit_transform(data.texts)
            plan = self._plan(constraint.betas if constraint else (beta,))
            validation = cross_validate_queries(
                matrix, task.positives, _term_info(vectorizer), plan, constraint, splits, seed, self.n_jobs
            )
        if test is not None and len(validation.folds) < len(splits):
            done = f"{len(validation.folds)} of the {len(splits)} folds"
            notices.append(f"There was time for {done} behind the table of sizes.")
        # Without all its folds, the choice of beta for a constraint is unfinished too.
        folds_missing = constraint is not None and len(validation.folds) < len(splits)
        training = Training(
            search="query",
            documents=len(data),
            seed=seed,
            beta=beta,
            cut_short=folds_missing or any(fit.cut_short for fit in validation.final.values()),
            promise=constraint,
            queries=tuple(map(validation.statistics, task.positives)),
            notices=tuple(notices),
        )
        model = _to_model(validation, None, task, vectorizer, training)
        if not model.rules:
            raise NothingFoundError(
                "The search found no query: no term tells any documents apart. Check that `X` gives the texts."
            )
        model = with_training_metrics(model, data.texts, data.labels)

        def fold_model(fold: int) -> Model | None:
            return _to_model(validation, fold, task, vectorizer, training) if fold in validation.folds else None

        self.model_ = hold_out(model, data, splits, fold_model, test, copies, grouped=groups is not None)
        notify_all(self.model_.summary.findings)
        return self

    def _check_parameters(self) -> None:
        aims = self._given("beta", "min_recall", "min_precision")
        if len(aims) > 1:
            names = " and ".join(map(parameter, aims))
            raise InputError(f"{names} each set the balance of recall and precision. Give only one.")
        for name, value in aims.items():
            check_number(name, value, 0.001, MAX_BETA if name == "beta" else 1)
        check_integer("max_terms", self.max_terms, 1, MAX_TERMS)
        check_integer("cv", self.cv, 2)
        check_integer("population_size", self.population_size, 1, MAX_POPULATION)
        check_integer("generations", self.generations, 0)
        check_number("time_limit", self.time_limit or 0, 0)

    def _constraint(self) -> Constraint | None:
        if self.min_recall is not None:
            return Constraint("recall", float(self.min_recall))
        if self.min_precision is not None:
            return Constraint("precision", float(self.min_precision))
        return None

    def _beta(self, task: MultiLabelTask) -> float:
        if self.beta is not None:
            return float(self.beta)
        is_routing = len(task.labels) > 2 and all(len(labels) == 1 for labels in task.label_sets)
        return SETTINGS.routing_beta if is_routing else 1.0

    def _plan(self, betas: tuple[float, ...]) -> Plan:
        max_terms = int(self.max_terms)
        smaller_powers_of_two = [2**power for power in range((max_terms - 1).bit_length())]
        return Plan(
            betas=betas,
            sizes=(max_terms, *reversed(smaller_powers_of_two)),
            word_dropout=(self.min_recall or 0) >= SETTINGS.dropout_recall,
            population_size=int(self.population_size),
            generations=int(self.generations),
        )


def _term_info(vectorizer: TermVectorizer) -> TermInfo:
    families = factorize(term.text.partition(" ")[0][:SHORTEST_PREFIX] for term in vectorizer.terms_)
    return TermInfo(term_costs(vectorizer.terms_), families, vectorizer.min_df)


def _to_model(
    validation: CrossValidation, fold: int | None, task: MultiLabelTask, vectorizer: TermVectorizer, training: Training
) -> Model:
    """Return the final queries, or a fold's, as a model. A query's weight is its training precision."""
    entries = []
    for label in task.positives:
        fit, beta = validation.choose(label, fold)
        tree = fit.trees[beta][0]
        if len(tree):
            precision = Retrieval.from_counts(*fit.training[beta, 0]).precision or 0.0
            rule = to_rule(tree, vectorizer.terms_.__getitem__)
            entries.append(ModelRule(rule, label, {label: round(precision, 6)}))
    return QueryModel(
        analyzer=vectorizer.analyzer_,
        labels=task.labels,
        rules=tuple(entries),
        intercepts=(0.0,) * len(task.labels),
        training=training,
        target=task.target,
        word_forms=used_word_forms((entry.rule for entry in entries), vectorizer.analyzer_, vectorizer.forms_),
    )
