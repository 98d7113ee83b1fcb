"""What are the default model's coverage and accuracy at each confidence threshold?

Each set is fitted on NAME.train.jsonl and scored on NAME.test.jsonl. With --quick, it is a part of the bundled corpus.
"""

from pathlib import Path
from statistics import fmean

from rich.table import Table

from common.datasets import TrainTest, check_folder, quick_split, read_split
from common.script import Options, ScriptParser, save_json
from gpboolean import InputError, RuleClassifier
from gpboolean.analysis.outcomes import Coverage, predict_outcomes
from gpboolean.report.terminal import plain, show, table
from gpboolean.utils.templates import percent

QUICK_SEARCH = {"n_rules": 4, "population_size": 50, "generations": 3}


def coverage_curves(split: TrainTest, options: Options) -> list[list[Coverage]]:
    """Return, for each seed, the coverage and accuracy at each threshold."""
    parameters = QUICK_SEARCH if options.quick else {}
    curves = []
    for seed in options.seeds:
        classifier = RuleClassifier(random_state=seed, n_jobs=options.jobs).set_params(**parameters)
        classifier.fit(*split.train)
        curves.append(predict_outcomes(classifier.model_, *split.test).by_confidence())
    return curves


def coverage_table(curves: list[list[Coverage]]) -> Table:
    """Tabulate the means over the seeds."""
    grid = table("min. confidence", "coverage", "accuracy")
    for points in zip(*curves, strict=True):
        coverage = fmean(point.answered for point in points)
        accuracies = [point.accuracy for point in points if point.accuracy is not None]
        accuracy = fmean(accuracies) if accuracies else None
        grid.add_row(f"{points[0].min_confidence:g}", percent(coverage), percent(accuracy))
    return grid


def main() -> None:
    """Run the experiment."""
    parser = ScriptParser(__doc__)
    parser.add_argument("corpora", type=Path, nargs="?", help="the folder of sets")
    parser.add_argument("--sets", nargs="+", default=["banking77"], metavar="NAME", help="default: banking77")
    options = parser.parse_options()
    if not options.quick:
        check_folder(parser, options.corpora, options.sets)
    names = ["movie-reviews"] if options.quick else options.sets
    results = {}
    for name in names:
        try:
            split = quick_split() if options.quick else read_split(options.corpora, name)
            results[name] = coverage_curves(split, options)
        except InputError as error:
            parser.error(str(error))
        show(plain(name, "bold"), coverage_table(results[name]))
    save_json(options, "confidence", results)


if __name__ == "__main__":
    main()
