"""The rules against their rivals, on any labelled texts."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from time import thread_time
from typing import Any

import numpy as np
from gplearn.genetic import SymbolicTransformer

from gpboolean.estimators.paper import published_cut_off
from gpboolean.estimators.rule_classifier import RuleClassifier
from gpboolean.estimators.task import Task
from gpboolean.evaluation import stock
from gpboolean.evaluation.baselines import LinearSVM, best_words, fitted
from gpboolean.evaluation.harness import Fold, Outcome, Results, cross_validate, plan
from gpboolean.evaluation.significance import Difference
from gpboolean.search.base import MAX_COMPONENTS, MAX_TERMS
from gpboolean.search.boosted.transformer import BoostedTransformer, default_rule_count
from gpboolean.utils.arrays import Indices
from gpboolean.utils.checks import check_choice, check_integer
from gpboolean.utils.errors import NothingFoundError, counted, notify
from gpboolean.utils.labels import Label
from gpboolean.utils.progress import advance

RULES = "rules"
METRICS = ("accuracy", "macro_f1")

#: Past this share of the documents in one class, accuracy hides what happens to the others.
_LOPSIDED = 0.75
_STOCK_STAGE = "Running stock gplearn"


@dataclass(frozen=True)
class Entry:
    """One method's figures, as means over the folds.

    Attributes
    ----------
    key, name : str
        What programs and people call the method.
    interval : tuple of float
        The 95% interval of the comparison's metric.
    lead : Difference or None
        The rules' score less this method's.
    features, terms : float
        What the model weighs, and the distinct terms in that.
    seconds : float
        CPU time for a fold, from raw texts to predictions.
    """

    key: str
    name: str
    accuracy: float
    macro_f1: float
    interval: tuple[float, float]
    lead: Difference | None
    features: float
    terms: float
    seconds: float
    folds: list[float]


@dataclass(frozen=True)
class Comparison:
    """What `compare` found. The rules come first among the `methods`.

    `folds_without_rules` counts the folds, of all the seeds, on which the rules' score is the commonest label's.
    `gplearn_words` is the size that gplearn's vocabulary was cut to, on the fold where it was cut most.
    """

    documents: int
    labels: tuple[Label, ...]
    folds: int
    seeds: list[int]
    grouped: bool
    metric: str
    methods: list[Entry]
    folds_without_rules: int
    gplearn_words: int | None


def compare(
    task: Task,
    *,
    folds: int = 5,
    seeds: Iterable[int] = (0,),
    n_rules: int | None = None,
    max_terms: int | None = None,
    metric: str | None = None,
    with_gplearn: bool = True,
    n_jobs: int | None = None,
    **classifier: Any,
) -> Comparison:
    """Cross-validate `RuleClassifier` against χ², the SVM on all words and gplearn's defaults, on the same folds.

    Parameters
    ----------
    task : Task
        From `make_task`, with its target and groups.
    folds, seeds
        A cross-validation of that many folds for each seed.
    n_rules, max_terms : int, optional
        The rules' budget. χ² gets a word for each rule, and then a word for each term; gplearn a feature for each rule.
    metric : {"accuracy", "macro_f1"}, optional
        What the differences are in. By default accuracy, unless one class has over three quarters of the documents.
    with_gplearn : bool, default=True
        Include stock gplearn, by far the slowest.
    n_jobs : int, optional
        Workers for the folds, as in joblib. Only the times depend on it.
    **classifier
        Further parameters of `RuleClassifier`.
    """
    n_rules = default_rule_count(len(task.labels)) if n_rules is None else n_rules
    max_terms = BoostedTransformer().max_terms if max_terms is None else max_terms
    check_integer("n_rules", n_rules, 1, MAX_COMPONENTS)
    check_integer("max_terms", max_terms, 1, MAX_TERMS)
    metric = metric or ("macro_f1" if np.bincount(task.y).max() > _LOPSIDED * len(task.y) else "accuracy")
    check_choice("metric", metric, METRICS)
    seeds = list(seeds)
    rounds = plan(task, folds, seeds)
    budget = {"n_rules": n_rules, "max_terms": max_terms}
    results = cross_validate(task, rounds, partial(_all_models, with_gplearn, budget | classifier), n_jobs)
    methods = [_entry(results, key, metric) for key in results.outcomes[0]]
    return Comparison(
        documents=len(task.y),
        labels=task.labels,
        folds=len(rounds) // len(seeds),
        seeds=seeds,
        grouped=task.groups is not None,
        metric=metric,
        methods=methods,
        folds_without_rules=_remark_on_rules(results),
        gplearn_words=_remark_on_gplearn(results, task) if with_gplearn else None,
    )


def rule_model(fold: Fold, **parameters: Any) -> dict[str, Outcome]:
    """A `RuleClassifier` with those parameters, as a method for `cross_validate`.

    Where it finds no rule, it is scored as what a vote of no rules would be: a guess of the commonest label.
    """
    task, start = fold.train, thread_time()
    target = None if task.target is None else task.labels[task.target]
    classifier = RuleClassifier(target=target, random_state=fold.seed, n_jobs=1, **parameters)
    try:
        classifier.fit(task.texts, task.document_labels(), groups=task.groups)
    except NothingFoundError:
        if classifier.min_df is not None:
            fold.words(min_df=classifier.min_df)  # A cut-off that leaves no word is the user's mistake, and raises.
        rules, predicted = [], _commonest(fold)
    else:
        numbers = {label: number for number, label in enumerate(task.labels)}
        rules = [entry.rule for entry in classifier.model_.rules]
        predicted = np.array([numbers.get(label, -1) for label in classifier.predict(fold.test_texts).tolist()])
    facts = _facts("our rules", len(rules), len({term for rule in rules for term in rule.terms}), start)
    return {RULES: Outcome(predicted, facts | {"rules": list(map(str, rules))})}


def _commonest(fold: Fold) -> Indices:
    return np.full(len(fold.test_texts), np.bincount(fold.train.y).argmax())


def _all_models(with_gplearn: bool, parameters: dict[str, Any], fold: Fold) -> dict[str, Outcome]:
    outcomes = rule_model(fold, **parameters) | _word_models(fold, parameters["n_rules"], parameters["max_terms"])
    if with_gplearn:
        outcomes["gplearn"] = _stock_model(fold, parameters["n_rules"])
    return outcomes | {"commonest": Outcome(_commonest(fold), _facts("commonest label", 0, 0, thread_time()))}


def _word_models(fold: Fold, n_rules: int, max_terms: int) -> dict[str, Outcome]:
    """The SVM on the best words and on all of them. They share one reading of the texts, and each is charged for it."""
    start = thread_time()
    words = fold.words(min_df=1)
    reading, vocabulary = thread_time() - start, len(words.names)
    budgets = {"chi_squared_rules": n_rules} | ({"chi_squared_terms": n_rules * max_terms} if max_terms > 1 else {})
    outcomes = {}
    for key, count in budgets.items():
        start, kept = thread_time() - reading, min(count, vocabulary)
        predicted = best_words(count, words, fold.train.y).predicted
        outcomes[key] = Outcome(predicted, _facts(f"χ², {counted(count, 'word')}", kept, kept, start))
    start = thread_time() - reading
    predicted = fitted(LinearSVM(), words, fold.train.y).predicted
    return outcomes | {"svm": Outcome(predicted, _facts("full SVM", vocabulary, vocabulary, start))}


def _stock_model(fold: Fold, count: int) -> Outcome:
    """gplearn draws words blindly, so it is spared those that the published search would drop as rare."""
    advance(_STOCK_STAGE, 0, None)
    start, y = thread_time(), fold.train.y
    having = fold.words(min_df=1).train.getnnz(axis=0)
    whole = fold.words(min_df=min(published_cut_off(len(y)), int(having.max())))
    words = stock.cut_to_fit(whole, y)
    cells = stock.dense(words.train)
    programs = list(stock.fit_stock(cells, y, fold.seed, n_components=min(count, SymbolicTransformer().hall_of_fame)))
    predicted = stock.classify(stock.outputs(programs, cells), stock.outputs(programs, stock.dense(words.test)), y)
    advance(_STOCK_STAGE, 1, 1)
    facts = _facts("gplearn's defaults", len(programs), stock.count_words(programs), start)
    return Outcome(predicted, facts | {"vocabulary": (len(words.names), len(whole.names))})


def _facts(name: str, features: int, terms: int, start: float) -> dict[str, Any]:
    return {"name": name, "features": features, "terms": terms, "seconds": thread_time() - start}


def _entry(results: Results, key: str, metric: str) -> Entry:
    scores, ours = (getattr(results, metric)(name) for name in (key, RULES))
    level = results.difference(scores, np.zeros(len(scores)))
    return Entry(
        key=key,
        name=results.facts(key, "name")[0],
        accuracy=float(results.accuracy(key).mean()),
        macro_f1=float(results.macro_f1(key).mean()),
        interval=(max(level.low, 0.0), level.high),
        lead=None if key == RULES else results.difference(ours, scores),
        folds=scores.tolist(),
        **{fact: fmean(results.facts(key, fact)) for fact in ("features", "terms", "seconds")},
    )


def _remark_on_rules(results: Results) -> int:
    """Tell of the folds on which the search found no rule, and give their number."""
    if count := results.facts(RULES, "features").count(0):
        notify(
            f"The search found no rule on {count} of the {len(results.rounds)} folds. Check the text and label "
            "columns (--text, --label), add documents, or allow rarer words (--min-df 1)."
        )
    return count


def _remark_on_gplearn(results: Results, task: Task) -> int | None:
    """Tell of what handicaps stock gplearn on this data, and give the size that its vocabulary was cut to."""
    if len(task.labels) > 2:
        notify("Stock gplearn fits a number, so it saw the labels as 0, 1, 2 and so on. --target is fairer to it.")
    cuts = [(kept, whole) for kept, whole in results.facts("gplearn", "vocabulary") if kept < whole]
    if not cuts:
        return None
    kept, whole = min(cuts)
    notify(f"Stock gplearn needs a dense matrix, so its {whole:,} words were cut to the {kept:,} best by χ².")
    return kept
