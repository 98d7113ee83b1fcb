"""One stand-alone rule for a label, learned from raw texts."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from numpy.typing import ArrayLike

from gpboolean.corpus.corpus import Corpus
from gpboolean.estimators.base import TextClassifier, seed_from
from gpboolean.estimators.query_figures import choose_step, precision_of, query_figures, routing_scores, tested_on
from gpboolean.estimators.query_notices import query_notices
from gpboolean.estimators.query_task import QueryTask, make_query_task
from gpboolean.estimators.query_terms import describe_terms
from gpboolean.estimators.query_trials import Trials, run_trials
from gpboolean.estimators.vote import forms_behind
from gpboolean.gp.trees import to_rule
from gpboolean.model.base import Model
from gpboolean.model.records import ModelRule, Training
from gpboolean.model.statistics import measure
from gpboolean.search.query.evolution import Plan
from gpboolean.text.vectorizer import TermVectorizer
from gpboolean.utils.checks import check_integer, check_number
from gpboolean.utils.deadline import Deadline, stop_at
from gpboolean.utils.errors import InputError, counted, notify
from gpboolean.utils.labels import Label
from gpboolean.utils.parameters import store_parameters
from gpboolean.validation.operating_point import Constraint

#: The search engines all take this many, and no reader would.
MAX_TERMS = 256

_LARGEST_BETA = 1000
#: Where the queries compete for a text, a wrong match is often overruled by a more precise one, and a miss never is.
_ROUTING_BETA = 1.25
#: From here up, recall hangs on the documents that lack the usual words.
_HIGH_RECALL = 0.9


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
        In place of `beta`, a promise about unseen documents: the query has the best precision at this recall, or the
        best recall at this precision. Cross-validation chooses the beta that keeps it.
    cv : int, default=5
        The folds of the cross-validation.
    holdout : bool, default=True
        Take held-out figures, which costs a search for each fold. A promise takes them anyway.
    population_size, generations : int
        The effort of each search.
    tokenizer, stem, negation, stop_words, banned, max_phrase, prefixes
        As in `TermVectorizer`. With a search engine's tokeniser, every query can be exported to that engine.
    min_df : int, optional
        As in `TermVectorizer`; by default what suits the number of documents.
    time_limit : float, optional
        Seconds after which the search hands in its best so far, marked as cut short.
    n_jobs : int, optional
        Workers, as in joblib. The result does not depend on it.
    random_state : int, optional
        The seed.

    Attributes
    ----------
    model_ : Model
        The fitted model as plain data. ``model_.training.queries`` has each label's held-out figures.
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
        store_parameters(self, locals(), QueryClassifier)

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
            Each text's group, such as its author. Cross-validation keeps a group on one side.
        incomplete : list of bool, optional
            `Corpus.incomplete`, for a notice if those are the documents being missed.
        test : Corpus, optional
            Unseen documents to take the held-out figures on, in place of the folds. They do not steer the search.
        """
        promise, seed = self._promise(), seed_from(self.random_state)
        task = make_query_task(X, y, self.target, groups, incomplete)
        beta = 1.0 if promise else self._beta(task)
        plan = self._plan(promise, beta)
        with stop_at(Deadline.after(self.time_limit)):
            vectorizer = self._vectorizer(len(task.sets))
            matrix = vectorizer.fit_transform(task.strata.texts)
            splits = task.strata.folds(self.cv, seed) if promise or self.holdout else []
            trials = run_trials(matrix, task, describe_terms(vectorizer), plan, splits, seed, self.n_jobs)
        unfinished = len(trials.splits) < len(splits)
        cut_short = any(trial.cut_short for trial in trials.final.values()) or (unfinished and promise is not None)
        training = Training("query", len(task.sets), seed, beta, cut_short=cut_short, promise=promise)
        model = _to_model(task, trials, vectorizer, _with_figures(training, task, trials, plan))
        if test is not None:
            name = Path(test.sources[0].name).name if test.sources else "the test documents"
            model = tested_on(model, test.texts, test.labels, test.incomplete, name)
        if unfinished:
            notify(f"There was time for {len(trials.splits)} of the {len(splits)} folds of the held-out figures.")
        elif self.holdout and not (splits or promise or test):
            notify("There are too few distinct texts, or groups, to hold any out.")
        for notice in query_notices(model):
            notify(notice)
        self.model_ = model
        return self

    def _beta(self, task: QueryTask) -> float:
        if self.beta is not None:
            return float(self.beta)
        return _ROUTING_BETA if len(task.labels) > 2 and all(len(some) == 1 for some in task.sets) else 1.0

    def _promise(self) -> Constraint | None:
        aims = {"--beta": self.beta, "--min-recall": self.min_recall, "--min-precision": self.min_precision}
        given = {name: value for name, value in aims.items() if value is not None}
        if len(given) > 1:
            raise InputError(f"{' and '.join(given)} each set the balance of recall and precision. Give only one.")
        for option, value in given.items():
            name = option[2:].replace("-", "_")
            check_number(name, value, 0.001, _LARGEST_BETA if option == "--beta" else 1)
        if self.min_recall is not None:
            return Constraint("recall", float(self.min_recall))
        return None if self.min_precision is None else Constraint("precision", float(self.min_precision))

    def _plan(self, promise: Constraint | None, beta: float) -> Plan:
        check_integer("max_terms", self.max_terms, 1, MAX_TERMS)
        check_integer("cv", self.cv, 2)
        check_integer("population_size", self.population_size, 1, 100_000)
        check_integer("generations", self.generations, 0)
        check_number("time_limit", self.time_limit or 0, 0)
        limit = int(self.max_terms)
        sizes = (limit, *(2**power for power in reversed(range((limit - 1).bit_length()))))
        betas = promise.betas if promise else (beta,)
        thinned = (self.min_recall or 0) >= _HIGH_RECALL
        return Plan(betas, sizes, thinned, int(self.population_size), int(self.generations))

    def _vectorizer(self, documents: int) -> TermVectorizer:
        names = ("tokenizer", "stem", "negation", "stop_words", "banned", "max_phrase", "prefixes")
        suitable = 1 if documents < 50 else 2 + documents // 20_000
        min_df = suitable if self.min_df is None else self.min_df
        return TermVectorizer(min_df=min_df, **{name: getattr(self, name) for name in names})


def _with_figures(training: Training, task: QueryTask, trials: Trials, plan: Plan) -> Training:
    queries = tuple(query_figures(label, task, trials, plan, training.promise) for label in task.members)
    if (scores := routing_scores(task, trials, training.promise)) is None:
        return replace(training, queries=queries)
    source = f"in {counted(len(trials.splits), 'fold')}{'' if task.strata.groups is None else ' of whole groups'}"
    return replace(
        training, queries=queries, held_out=scores, held_out_on=f"{source}, each scored by a fit on the rest"
    )


def _to_model(task: QueryTask, trials: Trials, vectorizer: TermVectorizer, training: Training) -> Model:
    entries = []
    for label, trial in trials.final.items():
        step = choose_step(training.promise, trial, trials.folds[label])
        if len(tree := trial.trees[step][0]):
            rule = to_rule(tree, vectorizer.terms_.__getitem__)
            entries.append(ModelRule(rule, label, {label: precision_of(trial, step)}))
    if not entries:
        raise InputError(
            "The search found no query: no term tells any documents apart. Check the text column (--text)."
        )
    model = Model(
        kind="query",
        analyzer=vectorizer.analyzer_,
        labels=task.labels,
        rules=tuple(entries),
        intercepts=(0.0,) * len(task.labels),
        training=training,
        target=task.target,
        word_forms=forms_behind((entry.rule for entry in entries), vectorizer.analyzer_, vectorizer.forms_),
    )
    model, scores = measure(model, task.strata.texts, task.sets)
    return replace(model, training=replace(training, scores=scores))
