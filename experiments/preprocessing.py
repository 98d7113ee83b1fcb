"""What do the tokeniser, stemming and negation marking do to the publication's tables?"""

from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import Any

from rich.console import Group

from common.corpus import CorpusParser, first_fold_report, read_study, rules_by_model
from common.publication import (
    BEST_FITNESS,
    CHI2_UNIGRAMS,
    UNIGRAMS,
    describe_features,
    evolve,
    model_name,
    predict_with_features,
)
from common.script import run_script, save_json, search_options
from gpboolean.evaluation.baselines import chi2_baseline, svm_baseline
from gpboolean.evaluation.harness import Fold, Outcome, Results, cross_validate
from gpboolean.evaluation.significance import Difference
from gpboolean.report.comparison import format_difference, titled
from gpboolean.report.progress import progress_bars
from gpboolean.report.terminal import show, table
from gpboolean.search.paper_svm import tuned_generation

#: Each row's parameters of `TermVectorizer`, on top of the tables' own, which are the first row's.
READINGS: dict[str, dict[str, Any]] = {
    "NLTK treebank": {},
    "+ stemming": {"stem": "english"},
    "+ negation": {"negation": True},
    "+ both": {"stem": "english", "negation": True},
    "NLTK tweet": {"tokenizer": "tweet"},
    "our default": {"tokenizer": "default"},
    "split on spaces": {"tokenizer": str.split},
}

JOINED = model_name(BEST_FITNESS, with_words=True)
ALONE = model_name(BEST_FITNESS, with_words=False)
#: The heading of each model's column.
COLUMNS = {UNIGRAMS: "unigrams", JOINED: "with GP+CH", ALONE: "GP+CH alone", CHI2_UNIGRAMS: "χ² alone"}


@dataclass(frozen=True)
class Row:
    """A way to read text: the words that it leaves, and by column the accuracy and its change from the first row."""

    name: str
    words: float
    accuracy: dict[str, float]
    change: dict[str, Difference]


def tuned_models(fold: Fold, **search: Any) -> dict[str, Outcome]:
    """Fit the unigram SVM, GP+CH at its tuned generations, and χ² with as many features."""
    words = fold.words()
    y = fold.train.y
    outcomes = {UNIGRAMS: svm_baseline(words, y)._replace(facts={"words": len(words.names)})}
    transformer = evolve(fold, **{"metric": BEST_FITNESS} | search)
    for name in (JOINED, ALONE):
        with_words = name == JOINED
        tuned = tuned_generation(transformer, words.train, y, with_words)
        predicted = predict_with_features(transformer.at_generation(tuned), fold, with_words=with_words)
        outcomes[name] = Outcome(predicted, describe_features(transformer, tuned, fold, with_words=with_words))
    outcomes[CHI2_UNIGRAMS] = chi2_baseline(words, y, k=len(outcomes[ALONE].facts["rules"]))
    return outcomes


def summarise(name: str, results: Results, first: Results) -> Row:
    """Average one reading's results, and pair them by fold with those of the first."""
    accuracy = {heading: float(results.accuracy(model).mean()) for model, heading in COLUMNS.items()}
    change = {}
    if results is not first:
        for model, heading in COLUMNS.items():
            change[heading] = results.difference(results.accuracy(model), first.accuracy(model))
    return Row(name, fmean(results.facts(UNIGRAMS, "words")), accuracy, change)


def reading_tables(rows: list[Row]) -> Group:
    """Tabulate the accuracies, and the changes in the unigrams and in the features alone."""
    accuracies = table("", "words", *COLUMNS.values())
    tested = (COLUMNS[UNIGRAMS], COLUMNS[ALONE])
    changes = table("", *tested)
    for row in rows:
        accuracies.add_row(row.name, f"{row.words:,.0f}", *(f"{100 * share:.1f}" for share in row.accuracy.values()))
        if row.change:
            changes.add_row(row.name, *(format_difference(row.change[heading]) for heading in tested))
    return Group(titled("Accuracy by how text is read", accuracies), titled(f"Minus {rows[0].name} (95%)", changes))


def main() -> None:
    """Run the experiment."""
    options = CorpusParser(__doc__, tokenizer=None).parse_options()
    task, rounds, _ = read_study(options)
    method = partial(tuned_models, **search_options(options))
    by_reading = {}
    with progress_bars():
        for name, reading in READINGS.items():
            own_rounds = [one._replace(vectorizer_params=one.vectorizer_params | reading) for one in rounds]
            by_reading[name] = cross_validate(task, own_rounds, method, options.jobs, stage=name)
    first = next(iter(by_reading.values()))
    rows = [summarise(name, results, first) for name, results in by_reading.items()]
    rules = {name: rules_by_model(results) for name, results in by_reading.items()}
    save_json(options, "preprocessing", {"rows": rows, "rules": rules})
    show(first_fold_report(task, first, ALONE), reading_tables(rows))


if __name__ == "__main__":
    run_script(main)
