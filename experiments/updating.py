"""Does a model survive a round trip through its codebook, and an update with more data or a new label?

The old model is fitted on ten elevenths of a training set, so that the whole is a tenth more. On a set of more than two
labels, another old model lacks a label of middling size. With --quick, the set is a part of the bundled corpus.
"""

import warnings
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from common.classifiers import CommandsParser, make_classifier
from common.datasets import REVIEWS, Dataset, TrainTest, read_splits
from common.means import Metrics, mean_of, show_means
from common.script import Options, exit_if_below_floor, run_script, save_json
from gpboolean import Model, Notice, diff_models, write_codebook
from gpboolean.analysis.outcomes import predict_outcomes

SETS = (REVIEWS, "subjectivity", "trec", "waimai", "screening")
#: In points: the most predictions that each way may change, and the most that extending may trail a fresh fit by.
MAX_CHANGED = {"codebook": 1.0, "extended": 3.0}
MAX_BEHIND = 1.0


def measure(command: str, split: TrainTest, seed: int, options: Options) -> dict[str, Metrics]:
    """Return the metrics of the old model, and of each way to a new one."""

    def fit(data: Dataset, **params: Any) -> Model:
        return make_classifier(command, seed, options, holdout=False, **params).fit(*data).model_

    train, test = split
    order = np.random.default_rng(seed).permutation(len(train.texts))
    earlier = train.take(np.sort(order[: len(order) * 10 // 11]))
    old = fit(earlier)
    with TemporaryDirectory() as folder:
        write_codebook(old, Path(folder, "book.xlsx"))
        models = {"old": old, "codebook": fit(earlier, rules=Path(folder, "book.xlsx"))}
    models["plain list"] = fit(earlier, rules=[entry.rule for entry in old.voters])
    models["extended"] = fit(train, rules=old, extend=True)
    models["fresh"] = fit(train)
    results = {name: compare(old, model, test) for name, model in models.items()}

    by_size = [label for label, _ in Counter(train.labels).most_common()]
    if len(by_size) > 2:
        new_label = by_size[len(by_size) // 2]
        lacking = fit(train.take([row for row, label in enumerate(train.labels) if label != new_label]))
        results["a new label, extended"] = compare(lacking, fit(train, rules=lacking, extend=True), test)
    return results


def compare(old: Model, new: Model, test: Dataset) -> Metrics:
    """Return the new model's metrics in percent, and how far it is from the old one."""
    scores = predict_outcomes(new, *test).scores
    kept = {(entry.label, entry.rule) for entry in new.rules}
    n_lost = sum((entry.label, entry.rule) not in kept for entry in old.rules)
    return {
        "accuracy": 100 * scores.accuracy,
        "calibration error": 100 * (np.nan if scores.calibration_error is None else scores.calibration_error),
        "changed": 100 * len(diff_models(old, new, test.texts).changed) / len(test.texts),
        "rules lost": n_lost,
        "rules new": len(new.rules) - len(old.rules) + n_lost,
    }


def missed_floors(means: dict[str, Metrics]) -> list[str]:
    """Name the floors that a command's means miss."""
    missed = [f"{way} changes over {most:g}%" for way, most in MAX_CHANGED.items() if means[way]["changed"] > most]
    missed += [f"{way} loses rules" for way in MAX_CHANGED if means[way]["rules lost"]]
    if means["extended"]["accuracy"] < means["fresh"]["accuracy"] - MAX_BEHIND:
        missed.append("extended trails a fresh fit")
    return missed


def main() -> None:
    """Run the experiment. A full run fails if a command's mean over the sets misses a floor."""
    options = CommandsParser(__doc__, SETS).parse_options()
    warnings.simplefilter("ignore", Notice)

    results = {}
    missed = []
    for command in options.commands:
        by_set = {}
        for name in options.sets:
            splits = read_splits(options, name)
            runs = [measure(command, splits[seed % len(splits)], seed, options) for seed in options.seeds]
            by_set[name] = mean_of(runs)
            show_means(f"{command} on {name}", by_set[name])
        means = mean_of(by_set.values())
        show_means(f"{command}, the mean of the sets", means)
        results[command] = {"mean": means, "sets": by_set}
        missed += [f"{command}: {floor}" for floor in missed_floors(means)]
    save_json(options, "updating", results)
    exit_if_below_floor(options, missed)


if __name__ == "__main__":
    run_script(main)
