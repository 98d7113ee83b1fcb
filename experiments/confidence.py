"""How many documents does the default model answer at each confidence threshold, and how many of those are right?

Each set is fitted on NAME.train.jsonl and scored on NAME.test.jsonl. With --quick, it is a part of the bundled corpus.
"""

import argparse
from pathlib import Path
from statistics import fmean
from typing import Any

from common.options import make_parser, parse, save_json

from gpboolean import InputError, RuleClassifier, read_corpus
from gpboolean.model.outcomes import Answered, predict_outcomes
from gpboolean.report.terminal import percent, plain, show, table

Side = tuple[list[str], list[Any]]

_QUICK = {"n_rules": 4, "population_size": 50, "generations": 3}


def read_sides(options: argparse.Namespace, name: str) -> tuple[Side, Side]:
    """The training and the test documents."""
    if options.quick:
        corpus = read_corpus(name)
        return (corpus.texts[::8], corpus.labels[::8]), (corpus.texts[1::8], corpus.labels[1::8])
    train, test = (read_corpus(options.corpora / f"{name}.{side}.jsonl") for side in ("train", "test"))
    return (train.texts, train.labels), (test.texts, test.labels)


def measure_set(options: argparse.Namespace, name: str) -> list[list[Answered]]:
    """For each seed, a row for each threshold."""
    train, test = read_sides(options, name)
    classifier = RuleClassifier(n_jobs=options.jobs).set_params(**_QUICK if options.quick else {})
    models = (classifier.set_params(random_state=seed).fit(*train).model_ for seed in options.seeds)
    return [predict_outcomes(model, *test).by_confidence() for model in models]


def print_set(name: str, runs: list[list[Answered]]) -> None:
    """Print the means over the seeds."""
    grid = table("min. confidence", "answered", "accuracy")
    for rows in zip(*runs, strict=True):
        accuracies = [row.accuracy for row in rows if row.accuracy is not None]
        answered, accuracy = fmean(row.answered for row in rows), fmean(accuracies) if accuracies else None
        grid.add_row(f"{rows[0].min_confidence:g}", percent(answered), percent(accuracy))
    show(plain(name, "bold"), grid)


def main() -> None:
    """Run the experiment."""
    parser = make_parser(__doc__)
    parser.add_argument("corpora", type=Path, nargs="?", help="the folder of sets")
    parser.add_argument("--sets", nargs="+", default=["banking77"], metavar="NAME", help="default: banking77")
    options = parse(parser)
    if options.corpora is None and not options.quick:
        parser.error("give the folder of sets, or --quick")
    results = {}
    for name in ["movie-reviews"] if options.quick else options.sets:
        try:
            results[name] = measure_set(options, name)
        except InputError as error:
            parser.error(str(error))
        print_set(name, results[name])
    save_json(options, "confidence", results)


if __name__ == "__main__":
    main()
