"""What the publication says outside its tables, measured."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from nltk.util import ngrams

from common.publication import BEST_FITNESS, evolve, model_name, predict, row_name
from gpboolean.estimators.task import Task
from gpboolean.evaluation.harness import Fold, Outcome, Results
from gpboolean.evaluation.significance import Difference
from gpboolean.rules.rule import Operator, Rule
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.presence import Presence, Scanner, to_bits
from gpboolean.utils.progress import tracked
from gpboolean.validation.metrics import correlation, f_beta

PUBLISHED_NGRAMS = (65_044, 500_137, 1_063_137, 1_347_584)

#: The searches by name: first those whose features are studied, and then the best of them with other functions.
FITNESSES = {row_name(fitness): {"metric": fitness} for fitness in ("gp", "c", BEST_FITNESS)}
FUNCTION_SETS = {
    ", ".join(functions): {"metric": BEST_FITNESS, "function_set": functions}
    for functions in (("AND", "XOR", "OR"), ("AND", "XOR", "NAND"), ("AND", "XOR", "OR", "NAND"), ("AND", "OR"))
}

#: A feature amounts to a word list if it matches this share of the documents that have any of its words.
LIST_SHARE = 0.8
#: Where the penalty C begins.
CORRELATION_LIMIT = 0.5


class Traits(NamedTuple):
    """One feature's figures. `best_word` is the highest F-beta among its own words, on the same documents."""

    train: float
    best_word_train: float
    test: float
    best_word_test: float
    correlation: float
    only_xor: bool
    list_share: float


@dataclass(frozen=True)
class FeatureClaims:
    """The features of one fitness, over all the folds. What is not a mean is a share of the features."""

    name: str
    features: int
    beats_words_on_train: float
    beats_words_on_test: float
    mean_train: float
    mean_best_word_train: float
    mean_test: float
    mean_best_word_test: float
    mean_correlation: float
    over_correlation_limit: float
    only_xor: float
    word_lists: float


@dataclass(frozen=True)
class FunctionSetRow:
    """A function set's accuracy, and its difference from AND and XOR."""

    name: str
    alone: float
    alone_difference: Difference | None
    with_words: float
    with_words_difference: Difference | None


def claim_models(fold: Fold, **search: Any) -> dict[str, Outcome]:
    """Each search's last generation, alone and with the unigrams."""
    outcomes = {}
    for name, parameters in (FITNESSES | FUNCTION_SETS).items():
        transformer = evolve(fold, **parameters | search)
        facts = {
            "rules": transformer.get_rules(fold.words().names),
            "classes": transformer.feature_classes_.tolist(),
            "beta": transformer.metric_.penalties().beta,
        }
        for with_words in (False, True):
            outcomes[model_name(name, with_words)] = Outcome(predict(transformer, fold, with_words), facts)
    return outcomes


def feature_claims(task: Task, results: Results, name: str) -> FeatureClaims:
    """How the features of one of the `FITNESSES` relate to their own words."""
    found = list(_all_traits(task, results, model_name(name, False)))
    return FeatureClaims(
        name=name,
        features=len(found),
        beats_words_on_train=fmean(one.train > one.best_word_train for one in found),
        beats_words_on_test=fmean(one.test > one.best_word_test for one in found),
        mean_train=fmean(one.train for one in found),
        mean_best_word_train=fmean(one.best_word_train for one in found),
        mean_test=fmean(one.test for one in found),
        mean_best_word_test=fmean(one.best_word_test for one in found),
        mean_correlation=fmean(one.correlation for one in found),
        over_correlation_limit=fmean(one.correlation > CORRELATION_LIMIT for one in found),
        only_xor=fmean(one.only_xor for one in found),
        word_lists=fmean(one.list_share >= LIST_SHARE for one in found),
    )


def traits(rule: Rule, presence: Presence, wanted: int, train: int, test: int, beta: float) -> Traits:
    """A rule's figures, given the documents of its class and of each side as bit sets."""
    matches, words = presence.matches(rule), [presence.bits[term] for term in rule.terms]

    def score(matched: int, side: int) -> float:
        counts = (matched & side & wanted, matched & side, side & wanted)
        hits, found, positives = map(int.bit_count, counts)
        return f_beta(hits, found, positives, beta)

    def correlation_with(word: int) -> float:
        return abs(correlation(*map(int.bit_count, (matches & word & train, matches & train, word & train, train))))

    as_list = presence.matches(Rule.join(Operator.OR, map(Rule, rule.terms)))
    return Traits(
        train=score(matches, train),
        best_word_train=max(score(word, train) for word in words),
        test=score(matches, test),
        best_word_test=max(score(word, test) for word in words),
        correlation=max(map(correlation_with, words)),
        only_xor=rule.operator is Operator.XOR and rule.depth == 1,
        list_share=(matches & as_list).bit_count() / (matches | as_list).bit_count(),
    )


def function_set_rows(results: Results) -> list[FunctionSetRow]:
    """AND and XOR, and then each of the `FUNCTION_SETS` against them."""
    published, rows = row_name(BEST_FITNESS), []
    for name in (published, *FUNCTION_SETS):
        cells: list[Any] = []
        for with_words in (False, True):
            scores, reference = (results.accuracy(model_name(one, with_words)) for one in (name, published))
            cells += [float(scores.mean()), None if name == published else results.difference(scores, reference)]
        rows.append(FunctionSetRow("AND, XOR" if name == published else name, *cells))
    return rows


def ngram_counts(texts: Sequence[str]) -> dict[str, list[int]]:
    """The numbers of distinct runs of one to four tokens, under two ways of cutting the texts."""
    counts = {}
    for name, cut in (("split on spaces", str.split), ("default tokeniser", Analyzer().tokens)):
        documents, lengths = list(map(cut, texts)), range(1, len(PUBLISHED_NGRAMS) + 1)
        counts[name] = [
            len({run for tokens in documents for run in ngrams(tokens, length)})
            for length in tracked("Counting n-grams", lengths, len(lengths))
        ]
    return counts


def _all_traits(task: Task, results: Results, key: str) -> Iterator[Traits]:
    terms = (term for rules in results.facts(key, "rules") for rule in rules for term in rule.terms)
    presence = Scanner(Analyzer(), terms).scan(task.texts)
    for one, outcomes in zip(results.rounds, results.outcomes, strict=True):
        train, test = (to_bits(np.isin(np.arange(len(task.y)), side)) for side in one.split)
        facts = outcomes[key].facts
        for rule, label in zip(facts["rules"], facts["classes"], strict=True):
            yield traits(rule, presence, to_bits(task.y == label), train, test, facts["beta"])
