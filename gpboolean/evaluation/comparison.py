"""The cross-validated comparison of the rules with the baselines, on any labelled texts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import fmean
from time import thread_time
from typing import Any

import numpy as np
from gplearn.genetic import SymbolicTransformer

from gpboolean.analysis.warnings import giveaway_warning
from gpboolean.estimators.concept_classifier import ConceptClassifier
from gpboolean.estimators.rule_classifier import SEARCHES, RuleClassifier
from gpboolean.evaluation import baselines
from gpboolean.evaluation.harness import Fold, Outcome, Results, cross_validate, plan, plan_warnings
from gpboolean.evaluation.significance import Difference
from gpboolean.rules.term import Term
from gpboolean.search.base import MAX_COMPONENTS, MAX_TERMS
from gpboolean.search.boosted.transformer import BoostedTransformer
from gpboolean.search.concepts.search import ConceptSearch
from gpboolean.search.dataset import Dataset
from gpboolean.search.history import History, history_of
from gpboolean.search.search import default_rule_count
from gpboolean.search.terms import default_min_df
from gpboolean.text.vectors.encoders import CORPUS, choose_encoder
from gpboolean.utils.arrays import Indices
from gpboolean.utils.checks import check_choice, check_integer
from gpboolean.utils.errors import InputError, NothingFoundError, counted, notify
from gpboolean.utils.labels import Label
from gpboolean.utils.progress import advance
from gpboolean.validation.duplicates import count_duplicates

RULES = "rules"
GPLEARN = "gplearn"
CONCEPTS = "concepts"
COMMONEST = "commonest"
METRICS = ("accuracy", "macro_f1")

#: Past this share of the documents in one class, accuracy hides what happens to the others.
_IMBALANCED_SHARE = 0.75
_GPLEARN_STAGE = "Running stock gplearn"


@dataclass(frozen=True)
class Entry:
    """One method's results. Each number is a mean over the folds.

    Attributes
    ----------
    key, name : str
        The method's name for programs, and for people.
    accuracy, macro_f1 : float
        Its scores, from 0 to 1.
    interval : tuple of float
        The 95% confidence interval of the comparison's metric.
    lead : Difference or None
        The rules' score minus this method's; None for the rules themselves.
    features, terms : float
        The number of features in the model, and of distinct terms in those.
    seconds : float
        CPU time for a fold, from raw texts to predictions.
    folds : list of float
        The comparison's metric on each fold.
    history : tuple of GenerationStatistics
        How its evolution went on the first fold, if it has one.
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
    history: History = ()


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`.

    Attributes
    ----------
    documents : int
        The number of documents.
    labels : tuple
        The classes.
    folds : int
        The number of folds for each seed.
    seeds : list of int
        The seed of each cross-validation.
    grouped : bool
        Whether the folds hold whole groups.
    metric : {"accuracy", "macro_f1"}
        The metric of the intervals and differences.
    methods : list of Entry
        The rules, and then the baselines.
    folds_without_rules : int
        The folds, of all the seeds, on which no rule was found, so that the rules predict the majority class.
    gplearn_words : int or None
        The smallest size that stock gplearn's vocabulary was cut to, if it was cut on any fold.
    near_duplicates : int
        The documents that are copies or near-copies of an earlier one.
    warnings : list of str
        What a reader should know before trusting the scores.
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
    near_duplicates: int = 0
    warnings: list[str] = field(default_factory=list)


def compare(
    task: Dataset,
    *,
    folds: int = 5,
    seeds: Iterable[int] = (0,),
    n_rules: int | None = None,
    max_terms: int | None = None,
    metric: str | None = None,
    with_gplearn: bool = True,
    n_jobs: int | None = None,
    search: str = "boosted",
    vectors: Any = None,
    fitness: Any = None,
    with_words: bool = False,
    search_params: dict[str, Any] | None = None,
    **classifier: Any,
) -> Comparison:
    """Cross-validate our rules against χ², the SVM on all words and gplearn's defaults, on the same folds.

    Parameters
    ----------
    task : Dataset
        From `make_task`, with its target and groups.
    folds : int, default=5
        The number of folds.
    seeds : iterable of int, default=(0,)
        The cross-validation is repeated for each seed.
    n_rules, max_terms : int, optional
        The rules' budget. χ² gets a word for each rule, and then a word for each term; gplearn a feature for each rule.
    metric : {"accuracy", "macro_f1"}, optional
        The metric of the differences. By default accuracy, unless one class has over three quarters of the documents.
    with_gplearn : bool, default=True
        Include stock gplearn, which is by far the slowest method.
    n_jobs : int, optional
        Workers for the folds, as in joblib. Only the times depend on it.
    search : {"boosted", "paper", "concepts"}, default="boosted"
        One of `RuleClassifier`'s searches, or `ConceptClassifier` without other terms.
    vectors : optional
        For concepts, as in `ConceptClassifier`.
    fitness, with_words, search_params : optional
        As in `RuleClassifier`.
    **classifier
        Further parameters of the classifier.

    Returns
    -------
    Comparison
        Each method's scores, size and time, and its difference from the rules.
    """
    if n_rules is None:
        n_rules = default_rule_count(len(task.labels))
    if max_terms is None:
        max_terms = ConceptSearch.max_terms if search == CONCEPTS else BoostedTransformer().max_terms
    metric = metric or ("macro_f1" if np.bincount(task.y).max() > _IMBALANCED_SHARE * len(task.y) else "accuracy")
    check_integer("n_rules", n_rules, 1, MAX_COMPONENTS)
    check_integer("max_terms", max_terms, 1, MAX_TERMS)
    check_choice("metric", metric, METRICS)

    check_choice("search", search, [*SEARCHES, CONCEPTS])
    classifier["search"] = search
    if fitness is not None and search != "paper":
        raise InputError("`fitness` belongs to the published search. Add `search='paper'`.")
    if search == CONCEPTS:
        if with_words:
            raise InputError("Concepts are not stacked with the single words. Leave out `with_words`.")
        if search_params:
            raise InputError("The concept search has no transformer. Leave out `search_params`.")
        # Chosen once, so that the folds share one download or one notice.
        classifier["vectors"] = choose_encoder(vectors, task.texts) or CORPUS
        # The rivals get as many features as there are concepts.
        classifier.setdefault("other_terms", 0)
    elif vectors is not None:
        raise InputError("`vectors` belongs to the concept search. Add `search='concepts'`.")
    else:
        classifier |= {"fitness": fitness, "with_words": with_words, "search_params": search_params}

    seeds = list(seeds)
    rounds = plan(task, folds, seeds)
    method = partial(_all_models, n_rules=n_rules, max_terms=max_terms, with_gplearn=with_gplearn, **classifier)
    results = cross_validate(task, rounds, method, n_jobs)

    vocabularies = results.facts(GPLEARN, "vocabulary") if with_gplearn else []
    vocabulary_cut = min(((kept, total) for kept, total in vocabularies if kept < total), default=None)
    comparison = Comparison(
        documents=len(task.y),
        labels=task.labels,
        folds=len(rounds) // len(seeds),
        seeds=seeds,
        grouped=task.groups is not None,
        metric=metric,
        methods=[_summarise(results, key, metric) for key in results.outcomes[0]],
        folds_without_rules=results.facts(RULES, "features").count(0),
        gplearn_words=None if vocabulary_cut is None else vocabulary_cut[0],
        near_duplicates=count_duplicates(task.duplicates),
    )
    of_scores = list(_warnings(comparison, task, vocabulary_cut))
    leaks = [model.training.giveaways for model in results.facts(RULES, "model") if model and model.training.giveaways]
    if leaks:
        of_scores.insert(0, giveaway_warning(leaks[0]))
    for warning in of_scores:
        notify(warning)
    of_data = [*task.notices, *plan_warnings(task, folds, rounds)]
    return replace(comparison, warnings=[*of_scores, *of_data, *results.notices])


def rule_model(fold: Fold, search: str = "boosted", **parameters: Any) -> dict[str, Outcome]:
    """Fit the classifier of that `search` with those parameters on a fold, as a method for `cross_validate`.

    If the search finds no rule, the prediction is that of an empty vote: the majority class.
    """
    start = thread_time()
    task = fold.train
    make_classifier = ConceptClassifier if search == CONCEPTS else partial(RuleClassifier, search=search)
    classifier = make_classifier(target=task.target_label, random_state=fold.seed, n_jobs=1, **parameters)
    try:
        classifier.fit(task.texts, task.document_labels(), groups=task.groups)
    except NothingFoundError:
        if classifier.min_df is not None:
            fold.words(min_df=classifier.min_df)  # A cut-off that leaves no word is the user's mistake, and raises.
        rules = []
        words: set[Term] = set()
        predicted = _predict_majority(fold)
    else:
        rules = [entry.rule for entry in classifier.model_.voters]
        words = set(classifier.model_.words.words if classifier.model_.words else ())
        class_of = {label: number for number, label in enumerate(task.labels)}
        labels = classifier.predict(fold.test_texts).tolist()
        predicted = np.array([class_of.get(label, -1) for label in labels])  # An abstention counts as wrong.
    terms = words.union(*(rule.terms for rule in rules))
    name = "our concepts" if search == CONCEPTS else "our rules"
    if parameters.get("with_words"):
        name += " and words"
    facts = _facts(name, features=len(rules) + len(words), terms=len(terms), seconds=thread_time() - start)
    facts["rules"] = [str(rule) for rule in rules]
    facts["model"] = getattr(classifier, "model_", None)
    facts["history"] = classifier.model_.training.history if rules else ()
    return {RULES: Outcome(predicted, facts)}


def _warnings(comparison: Comparison, task: Dataset, vocabulary_cut: tuple[int, int] | None) -> Iterator[str]:
    """Yield what makes a row of the table mean less than it seems to."""
    leads = {entry.key: entry.lead for entry in comparison.methods if entry.lead is not None}
    if leads[COMMONEST].low <= 0:
        yield f"The rules are not clearly better than always answering {task.labels[np.bincount(task.y).argmax()]!r}."
    if comparison.folds_without_rules:
        yield (
            f"The search found no rule on {comparison.folds_without_rules} of the {len(comparison.methods[0].folds)} "
            "folds, so our row predicts the commonest label there. Check the text and label columns (`text`, "
            "`label`), add documents, or allow rarer words (`min_df=1`)."
        )
    if GPLEARN in leads and len(task.labels) > 2:
        yield "Stock gplearn fits a number, so it saw the labels as 0, 1, 2 and so on. `target` is fairer to it."
    if vocabulary_cut is not None:
        kept, total = vocabulary_cut
        yield f"Stock gplearn needs a dense matrix, so its {total:,} words were cut to the {kept:,} best by χ²."


def _all_models(fold: Fold, n_rules: int, max_terms: int, with_gplearn: bool, **classifier: Any) -> dict[str, Outcome]:
    """Fit the rules and every baseline on a fold, in the order of the report."""
    outcomes = rule_model(fold, n_rules=n_rules, max_terms=max_terms, **classifier)
    outcomes |= _unigram_models(fold, n_rules, max_terms)
    if with_gplearn:
        outcomes[GPLEARN] = _gplearn_model(fold, n_rules)
    facts = _facts("commonest label", features=0, terms=0, seconds=0.0)
    outcomes[COMMONEST] = Outcome(_predict_majority(fold), facts)
    return outcomes


def _predict_majority(fold: Fold) -> Indices:
    return np.full(len(fold.test_texts), np.bincount(fold.train.y).argmax())


def _unigram_models(fold: Fold, n_rules: int, max_terms: int) -> dict[str, Outcome]:
    """Fit the SVM on the best words by χ², and on all words. Each is charged for the vectorising that they share."""
    start = thread_time()
    words = fold.words(min_df=1)
    vectorising_seconds = thread_time() - start

    def fit(k: int | None) -> Outcome:
        start = thread_time()
        if k is None:
            name = "full SVM"
            size = len(words.names)
            outcome = baselines.svm_baseline(words, fold.train.y)
        else:
            name = f"χ², {counted(k, 'word')}"
            size = min(k, len(words.names))
            outcome = baselines.chi2_baseline(words, fold.train.y, k)
        seconds = vectorising_seconds + thread_time() - start
        return Outcome(outcome.predicted, _facts(name, features=size, terms=size, seconds=seconds))

    outcomes = {"chi_squared_rules": fit(k=n_rules)}
    if max_terms > 1:
        outcomes["chi_squared_terms"] = fit(k=n_rules * max_terms)
    outcomes["svm"] = fit(k=None)
    return outcomes


def _gplearn_model(fold: Fold, n_features: int) -> Outcome:
    """Fit the SVM on stock gplearn's features."""
    advance(_GPLEARN_STAGE, 0, None)
    start = thread_time()
    y = fold.train.y
    # gplearn draws words uniformly, so it is spared the rare ones, as the published search is.
    highest_df = int(fold.words(min_df=1).train.getnnz(axis=0).max())
    frequent_words = fold.words(min_df=min(default_min_df(fold.train.texts), highest_df))
    words = baselines.limit_vocabulary(frequent_words, y)

    X_train = baselines.to_dense(words.train)
    n_components = min(n_features, SymbolicTransformer().hall_of_fame)
    transformer = baselines.fit_gplearn(X_train, y, fold.seed, n_components=n_components)
    programs = list(transformer)
    train = baselines.execute_programs(programs, X_train)
    test = baselines.execute_programs(programs, baselines.to_dense(words.test))
    predicted = baselines.classify_features(train, test, y)
    advance(_GPLEARN_STAGE, 1, 1)

    n_terms = baselines.count_terminals(programs)
    facts = _facts("gplearn's defaults", features=len(programs), terms=n_terms, seconds=thread_time() - start)
    facts["history"] = history_of(transformer.run_details_)
    facts["vocabulary"] = (len(words.names), len(frequent_words.names))
    return Outcome(predicted, facts)


def _facts(name: str, *, features: int, terms: int, seconds: float) -> dict[str, Any]:
    """Return the facts that `_summarise` needs of every model."""
    return {"name": name, "features": features, "terms": terms, "seconds": seconds, "history": ()}


def _summarise(results: Results, key: str, metric: str) -> Entry:
    """Average one method's results over the folds, and test it against the rules."""
    scores_of = results.accuracy if metric == "accuracy" else results.macro_f1
    scores = scores_of(key)
    # The interval of a score is that of its difference from zero.
    estimate = results.difference(scores, np.zeros(len(scores)))
    return Entry(
        key=key,
        name=results.facts(key, "name")[0],
        accuracy=float(results.accuracy(key).mean()),
        macro_f1=float(results.macro_f1(key).mean()),
        interval=(max(estimate.low, 0.0), estimate.high),
        lead=None if key == RULES else results.difference(scores_of(RULES), scores),
        features=fmean(results.facts(key, "features")),
        terms=fmean(results.facts(key, "terms")),
        seconds=fmean(results.facts(key, "seconds")),
        folds=scores.tolist(),
        history=results.facts(key, "history")[0],
    )
