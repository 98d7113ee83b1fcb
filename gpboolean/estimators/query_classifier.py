"""One stand-alone rule for each label, learned from raw texts."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, Self

from numpy.typing import ArrayLike
from scipy import sparse

from gpboolean.codebook.given import GivenRules, Origin
from gpboolean.corpus.corpus import Corpus
from gpboolean.estimators.base import VECTORIZER_PARAMS, TextClassifier, seed_from
from gpboolean.estimators.given_queries import GivenQueries
from gpboolean.estimators.holdout import TOO_FEW_TO_SPLIT, check_test_set, count_copies, hold_out, with_notices
from gpboolean.estimators.label_sets import choose_labels
from gpboolean.estimators.query_validation import CrossValidation, catch_all_labels, cross_validate_queries
from gpboolean.estimators.task import MultiLabelTask, make_query_task, make_tagging_task
from gpboolean.estimators.vote import used_word_forms
from gpboolean.gp.trees import to_rule
from gpboolean.model.base import Model, QueryModel
from gpboolean.model.records import ModelRule, Training
from gpboolean.model.statistics import with_training_metrics
from gpboolean.model.warnings import GIVEN_RULES, catch_all_warning, notify_all
from gpboolean.search.query.settings import SETTINGS, Plan, TermInfo
from gpboolean.search.terms import default_min_df, term_costs
from gpboolean.text.prefixes import SHORTEST_PREFIX
from gpboolean.text.tokenizers.base import TokenizerLike
from gpboolean.text.vectorizer import TermVectorizer
from gpboolean.utils.arrays import Flags
from gpboolean.utils.checks import check_integer, check_number
from gpboolean.utils.deadline import Deadline, out_of_time, stop_at
from gpboolean.utils.errors import InputError, NothingFoundError, parameter
from gpboolean.utils.labels import Label
from gpboolean.validation.operating_point import Constraint
from gpboolean.validation.splits import Split, factorize

#: The search engines all take this many, and no reader would.
MAX_TERMS = 256
MAX_BETA = 1000
MAX_POPULATION = 100_000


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
    max_terms : int, default=16
        The most terms in a query. Cross-validation chooses the smallest query that is as good.
    beta : float, optional
        The query has the best F-beta; above 1, recall counts more than precision. By default 1, or 1.25 where each
        text has exactly one of three or more labels.
    min_recall, min_precision : float, optional
        In place of `beta`, a constraint on unseen documents: the query has the best precision at this recall, or the
        best recall at this precision. Cross-validation chooses the beta that meets it.
    cv : int, default=5
        The folds of the cross-validation.
    holdout : bool, default=True
        Take held-out metrics from the folds. A constraint takes them anyway, and they never change the queries.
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

    _kind = "query"
    _search_params = ("max_terms", "beta", "min_recall", "min_precision", "population_size", "generations", "banned")

    def __init__(
        self,
        *,
        target: Label | list[Label] | None = None,
        default_label: Label | None = None,
        rules: Any = None,
        extend: bool = False,
        multi_label: bool = False,
        max_terms: int = 16,
        beta: float | None = None,
        min_recall: float | None = None,
        min_precision: float | None = None,
        cv: int = 5,
        holdout: bool = True,
        population_size: int = 12,
        generations: int = 30,
        tokenizer: TokenizerLike = "default",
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
        self._check_parameters()
        return self._fit_configured(X, y, test, groups=groups, incomplete=incomplete)

    def _fit(self, X: Iterable[str], y: Any, given: GivenRules | None, test: Corpus | None, **others: Any) -> Model:
        seed = seed_from(self.random_state)
        task = self._make_task(X, y, given, **others)
        self._merges_labels = task.strata.merges_labels
        data = Corpus(task.strata.texts, task.label_sets, incomplete=task.incomplete.tolist(), multi_label=True)
        if test is not None:
            check_test_set(test, data, self.target)
        copies = count_copies(task.strata, test)
        vectorizer = TermVectorizer(min_df=default_min_df(data.texts)).set_params(**self._given(*VECTORIZER_PARAMS))
        splits = task.strata.folds(self.cv, seed)
        wants_metrics = self.holdout or self._constraint() is not None
        fold_models: dict[int, Model] = {}
        if given is None:
            model, fold_models = self._learn(task, vectorizer, splits, seed, covered={})
        else:
            queries = GivenQueries(given, task, vectorizer, self._beta(task))
            found = self._learn(task, vectorizer, splits, seed, queries.covered)[0] if self.extend else None
            model = queries.model(found)
            splits = []  # The given rules may have been learned from any of the documents.
        if not model.rules:
            raise NothingFoundError(
                "The search found no query: no term tells any documents apart. Check that `X` gives the texts."
            )
        if self.multi_label:
            model = _as_multi_label(model, chosen_labels=self.target is not None)
            fold_models = {fold: _as_multi_label(fitted) for fold, fitted in fold_models.items()}
        if self.holdout and not (splits or test) and (given or not self._constraint()):
            model = with_notices(model, TOO_FEW_TO_SPLIT if given is None else GIVEN_RULES)
        model = with_training_metrics(model, data.texts, data.labels)
        held_out = splits if wants_metrics else []
        model = hold_out(model, data, held_out, fold_models.get, test, copies, grouped=task.strata.groups is not None)
        notify_all(model.summary.findings)
        return with_notices(model, *task.strata.notices)

    def _inherit(self, origin: Origin) -> None:
        super()._inherit(origin)
        if self._given("beta", "min_recall", "min_precision"):
            return
        if origin.promise is None:
            self.beta = origin.beta
        else:
            setattr(self, f"min_{origin.promise.figure}", origin.promise.at_least)

    def _make_task(self, X: Iterable[str], y: Any, given: GivenRules | None, **others: Any) -> MultiLabelTask:
        if not self.multi_label:
            return make_query_task(X, y, self.target, default_label=self.default_label, **others)
        if self.default_label is not None:
            raise InputError("With `multi_label=True` a text that no query matches has no label. Drop `default_label`.")
        return make_tagging_task(X, y, partial(choose_labels, self.target, given, self.extend), **others)

    def _learn(
        self,
        task: MultiLabelTask,
        vectorizer: TermVectorizer,
        splits: list[Split],
        seed: int,
        covered: dict[Label, Flags],
    ) -> tuple[Model, dict[int, Model]]:
        """Return the queries that add most to the `covered` documents, and those of each fold that had time."""
        constraint = self._constraint()
        with stop_at(Deadline.after(self.time_limit)):
            matrix = vectorizer.fit_transform(task.strata.texts)
            task, validation = self._search(task, matrix, _term_info(vectorizer), splits, seed, covered)
        catch_alls = [] if covered or self.multi_label else catch_all_labels(validation, matrix, task)
        training = Training(
            search="query",
            documents=len(task.label_sets),
            seed=seed,
            beta=1.0 if constraint else validation.plan.betas[0],
            # Without all its folds, the choice of size and beta is unfinished too.
            cut_short=len(validation.folds) < len(splits) or any(fit.cut_short for fit in validation.final.values()),
            promise=constraint,
            queries=tuple(map(validation.statistics, task.positives)),
            notices=(catch_all_warning(catch_alls),) if catch_alls else (),
        )
        folds = {fold: _to_model(validation, fold, task, vectorizer, training) for fold in validation.folds}
        return _to_model(validation, None, task, vectorizer, training), folds

    def _search(
        self,
        task: MultiLabelTask,
        matrix: sparse.csr_matrix,
        term_info: TermInfo,
        splits: list[Split],
        seed: int,
        covered: dict[Label, Flags],
    ) -> tuple[MultiLabelTask, CrossValidation]:
        """Search for the queries. Return them with the task, in which a catch-all label may have become the default."""
        constraint = self._constraint()

        def search(task: MultiLabelTask, beta: float) -> CrossValidation:
            plan = self._plan(constraint.betas if constraint else (beta,))
            return cross_validate_queries(matrix, task, term_info, plan, constraint, splits, seed, self.n_jobs, covered)

        validation = search(task, self._beta(task))
        if covered or self.multi_label:
            return task, validation
        found = [label for label in task.positives if len(validation.choose(label).tree)]
        if task.default_label is not None or len(found) < 2 or not task.is_single_label():
            return task, validation
        catch_alls = catch_all_labels(validation, matrix, task)
        if len(catch_alls) == 1:
            return task.with_default(catch_alls[0]), validation
        if len(catch_alls) == len(task.labels) == 2 and self.beta is None and not out_of_time():
            task = task.with_default(max(catch_alls, key=lambda label: len(task.positives[label])))
            validation = search(task, SETTINGS.two_catch_alls_beta)
        return task, validation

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
        return (
            SETTINGS.routing_beta if len(task.labels) > 2 and task.is_single_label() and not self.multi_label else 1.0
        )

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


def _as_multi_label(model: Model, chosen_labels: bool = False) -> Model:
    training = replace(model.training, chosen_labels=chosen_labels)
    return replace(model, thresholds=(0.0,) * len(model.labels), training=training)


def _term_info(vectorizer: TermVectorizer) -> TermInfo:
    families = factorize(term.text.partition(" ")[0][:SHORTEST_PREFIX] for term in vectorizer.terms_)
    return TermInfo(term_costs(vectorizer.terms_), families, vectorizer.min_df)


def _to_model(
    validation: CrossValidation, fold: int | None, task: MultiLabelTask, vectorizer: TermVectorizer, training: Training
) -> Model:
    """Return the final queries, or a fold's, as a model. A query's weight is its training precision."""
    entries = []
    for label in task.positives:
        choice = validation.choose(label, fold)
        if len(choice.tree):
            rule = to_rule(choice.tree, vectorizer.terms_.__getitem__)
            entries.append(ModelRule(rule, label, {label: round(choice.trained.precision or 0.0, 6)}))
    return QueryModel(
        analyzer=vectorizer.analyzer_,
        labels=task.labels,
        rules=tuple(entries),
        intercepts=(0.0,) * len(task.labels),
        training=training,
        target=task.target,
        word_forms=used_word_forms((entry.rule for entry in entries), vectorizer.analyzer_, vectorizer.forms_),
        default_label=task.default_label,
    )
