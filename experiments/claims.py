"""Do the claims that the publication makes outside its tables hold?"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from nltk.util import ngrams
from rich.console import Group

from common.corpus import NLTK_TOKENIZER, CorpusParser, first_fold_report, read_study, rules_by_model
from common.plots import Figure, plot_bars, save_figure
from common.publication import BEST_FITNESS, describe_features, evolve, model_name, predict_with_features
from common.script import run_script, save_json, search_options
from gpboolean import Rule, TermVectorizer
from gpboolean.evaluation.harness import Fold, Outcome, Results, cross_validate
from gpboolean.evaluation.significance import Difference
from gpboolean.report.comparison import format_difference, titled
from gpboolean.report.progress import progress_bars
from gpboolean.report.terminal import show, table
from gpboolean.rules.rule import Operator
from gpboolean.rules.term import Term
from gpboolean.search.dataset import Dataset
from gpboolean.text.analyzer import Analyzer
from gpboolean.utils.arrays import Flags, Indices
from gpboolean.utils.progress import tracked
from gpboolean.validation.metrics import correlation, f_beta
from gpboolean.validation.splits import Split

#: The published numbers of distinct unigrams, bigrams, trigrams and four-grams.
PUBLISHED_NGRAMS = (65_044, 500_137, 1_063_137, 1_347_584)

#: The configurations whose features are studied.
FITNESSES = ("GP", "GP+C", BEST_FITNESS)
#: The function sets that the best configuration is also run with.
OTHER_FUNCTION_SETS = ("AND, XOR, OR", "AND, XOR, NAND", "AND, XOR, OR, NAND", "AND, OR")

#: A feature amounts to a word list if its Jaccard similarity with the OR of its words is at least this.
WORD_LIST_SIMILARITY = 0.8
#: The correlation at which the penalty C begins.
CORRELATION_THRESHOLD = 0.5

#: Gives the documents that have a term.
ColumnOf = Callable[[Term], Flags]


class FeatureStatistics(NamedTuple):
    """How one feature relates to its own words.

    Attributes
    ----------
    train, test : float
        Its F-beta on the training set and on the test set.
    best_word_train, best_word_test : float
        The highest F-beta of any of its words, on the same documents.
    correlation : float
        Its highest absolute correlation with one of its words, on the training set.
    only_xor : bool
        Whether it is words joined by XOR, and nothing else.
    list_similarity : float
        Its Jaccard similarity with the OR of its words.
    """

    train: float
    best_word_train: float
    test: float
    best_word_test: float
    correlation: float
    only_xor: bool
    list_similarity: float


@dataclass(frozen=True)
class FeatureSummary:
    """The `FeatureStatistics` of one fitness over all the folds. What is not a mean is a share of the features."""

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
    """A function set's accuracy, and its difference from that of AND and XOR."""

    name: str
    alone: float
    alone_difference: Difference | None
    with_words: float
    with_words_difference: Difference | None


def claim_models(fold: Fold, **search: Any) -> dict[str, Outcome]:
    """Fit the SVM on the last generation of each fitness and function set, alone and with the unigrams."""
    searches: dict[str, dict[str, Any]] = {fitness: {"metric": fitness} for fitness in FITNESSES}
    for functions in OTHER_FUNCTION_SETS:
        searches[functions] = {"metric": BEST_FITNESS, "function_set": functions.split(", ")}
    outcomes = {}
    for name, parameters in searches.items():
        transformer = evolve(fold, **search | parameters)
        facts = describe_features(transformer, transformer.generations - 1, fold, with_words=False) | {
            "classes": transformer.feature_classes_.tolist(),
            "beta": transformer.metric_.penalties().beta,
        }
        for with_words in (False, True):
            predicted = predict_with_features(transformer, fold, with_words=with_words)
            outcomes[model_name(name, with_words=with_words)] = Outcome(predicted, facts)
    return outcomes


def term_columns(texts: Sequence[str], vectorizer_params: Mapping[str, Any]) -> ColumnOf:
    """Index the texts, and return the function that looks up a word in them."""
    vectorizer = TermVectorizer(**vectorizer_params).set_params(min_df=1)
    X = vectorizer.fit_transform(texts).tocsc()
    column_numbers = {term: number for number, term in enumerate(vectorizer.terms_)}

    @cache
    def column_of(term: Term) -> Flags:
        return X[:, column_numbers[term]].toarray().ravel() > 0

    return column_of


def feature_statistics(
    rule: Rule, column_of: ColumnOf, positive: Flags, split: Split, beta: float
) -> FeatureStatistics:
    """Compare a rule with its own words, at finding the `positive` documents."""
    matched = rule.evaluate(column_of)
    words = [column_of(term) for term in rule.terms]
    any_word = np.any(words, axis=0)

    def counts(first: Flags, second: Flags, rows: Indices) -> tuple[int, int, int]:
        return int((first & second)[rows].sum()), int(first[rows].sum()), int(second[rows].sum())

    def score(feature: Flags, rows: Indices) -> float:
        return f_beta(*counts(feature, positive, rows), beta)

    correlations = [correlation(*counts(matched, word, split.train), len(split.train)) for word in words]
    return FeatureStatistics(
        train=score(matched, split.train),
        best_word_train=max(score(word, split.train) for word in words),
        test=score(matched, split.test),
        best_word_test=max(score(word, split.test) for word in words),
        correlation=max(map(abs, correlations)),
        only_xor=rule.operator is Operator.XOR and rule.depth == 1,
        list_similarity=(matched & any_word).sum() / (matched | any_word).sum(),
    )


def summarise_features(task: Dataset, column_of: ColumnOf, results: Results, fitness: str) -> FeatureSummary:
    """Summarise how the features of one of the `FITNESSES` relate to their own words."""
    features = []
    for fold, outcomes in zip(results.rounds, results.outcomes, strict=True):
        facts = outcomes[model_name(fitness, with_words=False)].facts
        for rule, label in zip(facts["rules"], facts["classes"], strict=True):
            features.append(feature_statistics(rule, column_of, task.y == label, fold.split, facts["beta"]))
    return FeatureSummary(
        name=fitness,
        features=len(features),
        beats_words_on_train=fmean(feature.train > feature.best_word_train for feature in features),
        beats_words_on_test=fmean(feature.test > feature.best_word_test for feature in features),
        mean_train=fmean(feature.train for feature in features),
        mean_best_word_train=fmean(feature.best_word_train for feature in features),
        mean_test=fmean(feature.test for feature in features),
        mean_best_word_test=fmean(feature.best_word_test for feature in features),
        mean_correlation=fmean(feature.correlation for feature in features),
        over_correlation_limit=fmean(feature.correlation > CORRELATION_THRESHOLD for feature in features),
        only_xor=fmean(feature.only_xor for feature in features),
        word_lists=fmean(feature.list_similarity >= WORD_LIST_SIMILARITY for feature in features),
    )


def function_set_rows(results: Results) -> list[FunctionSetRow]:
    """Return a row for AND and XOR, and then one for each of the `OTHER_FUNCTION_SETS`."""
    published_alone = results.accuracy(model_name(BEST_FITNESS, with_words=False))
    published_joined = results.accuracy(model_name(BEST_FITNESS, with_words=True))
    rows = [FunctionSetRow("AND, XOR", float(published_alone.mean()), None, float(published_joined.mean()), None)]
    for name in OTHER_FUNCTION_SETS:
        alone = results.accuracy(model_name(name, with_words=False))
        joined = results.accuracy(model_name(name, with_words=True))
        row = FunctionSetRow(
            name=name,
            alone=float(alone.mean()),
            alone_difference=results.difference(alone, published_alone),
            with_words=float(joined.mean()),
            with_words_difference=results.difference(joined, published_joined),
        )
        rows.append(row)
    return rows


def count_ngrams(texts: Sequence[str]) -> dict[str, list[int]]:
    """Count the distinct n-grams of one to four tokens, under three tokenisers."""
    tokenizers: dict[str, Any] = {
        "split on spaces": str.split,
        "default tokeniser": Analyzer().tokens,
        "NLTK treebank": Analyzer(NLTK_TOKENIZER).tokens,
    }
    lengths = range(1, len(PUBLISHED_NGRAMS) + 1)
    counts: dict[str, list[int]] = {}
    for name, tokenize in tokenizers.items():
        documents = [tokenize(text) for text in texts]
        counts[name] = []
        for n in tracked("Counting n-grams", lengths, len(lengths)):
            distinct = {ngram for tokens in documents for ngram in ngrams(tokens, n)}
            counts[name].append(len(distinct))
    return counts


def feature_table(summaries: Sequence[FeatureSummary]) -> Group:
    """Tabulate the summaries, with a column for each fitness."""
    grid = table("", *(summary.name for summary in summaries))
    for heading, attribute, number_format in (
        ("features", "features", ","),
        ("beat all their words on the training set", "beats_words_on_train", ".1%"),
        ("beat all their words on the test set", "beats_words_on_test", ".1%"),
        ("mean F-beta on the training set", "mean_train", ".2f"),
        ("  that of their best word", "mean_best_word_train", ".2f"),
        ("mean F-beta on the test set", "mean_test", ".2f"),
        ("  that of their best word", "mean_best_word_test", ".2f"),
        ("are words joined by XOR and nothing else", "only_xor", ".1%"),
        ("amount to a word list", "word_lists", ".1%"),
        ("mean highest correlation with a word", "mean_correlation", ".2f"),
        (f"have one above {CORRELATION_THRESHOLD}", "over_correlation_limit", ".1%"),
    ):
        grid.add_row(heading, *(format(getattr(summary, attribute), number_format) for summary in summaries))
    return titled("The last generation's features and their own words", grid)


def function_set_table(rows: Sequence[FunctionSetRow]) -> Group:
    """Tabulate whether OR and NAND help."""
    grid = table("", "alone", "gain (95%)", "joined", "gain (95%)")
    for row in rows:
        grid.add_row(
            row.name,
            f"{100 * row.alone:.1f}",
            format_difference(row.alone_difference),
            f"{100 * row.with_words:.1f}",
            format_difference(row.with_words_difference),
        )
    return titled("GP+CH's last generation with other functions, alone and joined to the unigrams", grid)


def ngram_table(counts: Mapping[str, Sequence[int]]) -> Group:
    """Tabulate the numbers of distinct n-grams."""
    grid = table("", "unigrams", "bigrams", "trigrams", "four-grams")
    for name, row in counts.items():
        grid.add_row(name, *(f"{count:,}" for count in row))
    return titled("Distinct n-grams", grid)


def plot_features(summaries: Sequence[FeatureSummary]) -> Figure:
    """Plot the three shares that the publication's claims rest on."""
    return plot_bars(
        {
            "beat their words when held out, %": {row.name: 100 * row.beats_words_on_test for row in summaries},
            "amount to word lists, %": {row.name: 100 * row.word_lists for row in summaries},
            "correlate over 0.5 with a word, %": {row.name: 100 * row.over_correlation_limit for row in summaries},
        }
    )


def main() -> None:
    """Run the experiment."""
    options = CorpusParser(__doc__).parse_options()
    task, rounds, is_published = read_study(options)
    with progress_bars():
        results = cross_validate(task, rounds, partial(claim_models, **search_options(options)), options.jobs)
        column_of = term_columns(task.texts, rounds[0].vectorizer_params)
        features = [summarise_features(task, column_of, results, fitness) for fitness in FITNESSES]
        ngram_counts = {"published": list(PUBLISHED_NGRAMS)} if is_published else {}
        ngram_counts |= count_ngrams(task.texts)
    function_sets = function_set_rows(results)
    summary = {"features": features, "function_sets": function_sets, "ngrams": ngram_counts}
    save_json(options, "claims", summary | {"rules": rules_by_model(results)})
    save_figure(options, "claims", plot_features(features))
    show(first_fold_report(task, results, model_name(BEST_FITNESS, with_words=False)))
    show(feature_table(features), function_set_table(function_sets), ngram_table(ngram_counts))


if __name__ == "__main__":
    run_script(main)
