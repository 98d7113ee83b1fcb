"""Is one multi-label model as good as a separate model for each label?

The labels are the ten largest of the set. With --quick, the set is a part of the bundled corpus.
"""

import time
import warnings
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from common.classifiers import COMMANDS, make_classifier
from common.datasets import TrainTest, check_folder, read_splits
from common.means import Metrics, mean_of, show_means
from common.script import Options, ScriptParser, exit_if_below_floor, run_script, save_json
from gpboolean import Notice
from gpboolean.utils.labels import labels_of
from gpboolean.validation.retrieval import Retrieval, pooled

N_LABELS = 10
JOINT = "one model"
SEPARATE = "separate models"
#: In points of micro-F1: the most that the one model may trail by, and what queries must reach.
MAX_BEHIND = 0.5
QUERY_FLOOR = 87.0


def measure(command: str, targets: list[Any], split: TrainTest, seed: int, options: Options) -> Metrics:
    """Fit a model for each target, which is a label or a list of labels, and score their predictions together."""
    train, test = split
    retrievals = []
    n_terms = 0
    start = time.perf_counter()
    for target in targets:
        classifier = make_classifier(command, seed, options, target=target, holdout=False).fit(*train)
        n_terms += sum(rule["size"] for rule in classifier.rules_)
        predicted = classifier.predict(test.texts)
        for label in labels_of(target):
            flags = ([label in labels_of(entry) for entry in entries] for entries in (predicted, test.labels))
            retrievals.append(Retrieval.of(*map(np.array, flags)))
    return {
        "micro-F1": 100 * pooled(retrievals).f1,
        "macro-F1": 100 * fmean(retrieval.f1 for retrieval in retrievals),
        "terms a label": n_terms / len(retrievals),
        "seconds": time.perf_counter() - start,
    }


def main() -> None:
    """Run the experiment. A full run fails if a floor is missed."""
    parser = ScriptParser(__doc__)
    add = parser.add_argument
    add("corpora", type=Path, nargs="?", help="the folder of sets; not needed with --quick")
    add("--set", default="reuters", metavar="NAME", help="default: reuters")
    add("--commands", nargs="+", choices=COMMANDS, default=list(COMMANDS), help="default: all")
    add("--develop", action="store_true", help="score on a fold of the training side, for tuning")
    options = parser.parse_options()
    if not options.quick:
        check_folder(parser, options.corpora, [options.set])
    warnings.simplefilter("ignore", Notice)

    split = read_splits(options, options.set)[0]
    counts = Counter(label for entry in split.train.labels for label in labels_of(entry))
    labels = [label for label, _ in counts.most_common(N_LABELS)]
    results = {}
    missed = []
    for command in options.commands:
        ways: dict[str, list[Any]] = {JOINT: [labels], SEPARATE: labels}
        means = mean_of(
            {way: measure(command, ways[way], split, seed, options) for way in ways} for seed in options.seeds
        )
        show_means(command, means)
        results[command] = means
        floor = max(means[SEPARATE]["micro-F1"] - MAX_BEHIND, QUERY_FLOOR if command == "query" else 0)
        if means[JOINT]["micro-F1"] < floor:
            missed.append(f"{command}, micro-F1 {floor:.1f}")
    save_json(options, "multi_label", results)
    exit_if_below_floor(options, missed)


if __name__ == "__main__":
    run_script(main)
