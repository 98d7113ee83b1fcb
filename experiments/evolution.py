"""Where does evolution pay, and which of its mutations are needed?

The boosted search is set against its own greedy lists, FIGS and an SVM: on planted tasks whose labels depend on how
words combine, and on real sets of short texts. There it also runs without phrases, which are ready-made combinations.
"""

import warnings
from collections.abc import Callable
from functools import partial
from statistics import fmean
from typing import Any
from unittest.mock import patch

from joblib import Parallel, delayed
from sklearn.metrics import accuracy_score

from common.baselines import predict_by_figs, predict_by_svm
from common.datasets import SetsParser, TrainTest, read_splits
from common.means import show_means
from common.planted import TASKS, planted_split
from common.script import Options, run_script, save_json
from gpboolean import BoostedTransformer, Notice, RuleClassifier, watch
from gpboolean.gp import guided_mutation
from gpboolean.utils.errors import NothingFoundError

SETS = ("trec", "waimai", "goemotions")
DOCUMENTS = 2000
QUICK_DOCUMENTS = 200
MUTATIONS = ("ADD_PAIR", "NARROW", "NARROW_TO_EITHER", "EXCLUDE", "XOR_TERM")

Method = Callable[[TrainTest, int], Any]


def by_rules(split: TrainTest, seed: int, settings: dict[str, Any], without: str = "", **parameters: Any) -> Any:
    """Predict by the boosted search, perhaps `without` one mutation."""
    left_out = getattr(guided_mutation, without, None)
    kept = {mutation: own for mutation, own in guided_mutation.MUTATIONS.items() if mutation != left_out}
    classifier = RuleClassifier(random_state=seed, n_jobs=1, search_params=settings, **parameters)
    with patch.object(guided_mutation, "MUTATIONS", kept):
        return classifier.fit(*split.train).predict(split.test.texts)


def by_svm(split: TrainTest, seed: int) -> Any:
    """Predict by a linear SVM on all the unigrams."""
    return predict_by_svm(*split.train, split.test.texts)


def by_figs(split: TrainTest, seed: int) -> Any:
    """Predict by FIGS."""
    return predict_by_figs(*split.train, split.test.texts)


def make_methods(options: Options, is_planted: bool) -> dict[str, Method]:
    """Return the columns of a table."""
    ours = partial(by_rules, settings=options.set)
    greedy = partial(by_rules, settings=options.set | {"generations": 0})
    if options.mutations:
        return {"fit": ours} | {name.lower(): partial(ours, without=name) for name in MUTATIONS}
    methods: dict[str, Method] = {"fit": ours, "greedy lists": greedy, "FIGS": by_figs, "SVM": by_svm}
    if not is_planted:
        methods |= {"fit, no phrases": partial(ours, max_phrase=1), "lists, no phrases": partial(greedy, max_phrase=1)}
    return methods


def accuracy(method: Method, split: TrainTest, seed: int) -> float:
    """Return a method's accuracy in percent."""
    with watch(None), warnings.catch_warnings(action="ignore", category=Notice):
        try:
            predicted = method(split, seed)
        except NothingFoundError:
            predicted = [split.train.labels[0]] * len(split.test.texts)
    return 100 * accuracy_score(split.test.labels, predicted)


def measure(methods: dict[str, Method], runs: list[tuple[TrainTest, int]], options: Options) -> dict[str, float]:
    """Return each method's mean accuracy over some splits, each with its seed."""
    with Parallel(options.jobs) as parallel:
        return {name: fmean(parallel(delayed(accuracy)(own, *run) for run in runs)) for name, own in methods.items()}


def main() -> None:
    """Run the experiment."""
    parser = SetsParser(__doc__, SETS, needs=["imodels"], transformer=BoostedTransformer)
    parser.add_argument("--mutations", action="store_true", help="leave out each mutation in turn instead")
    options = parser.parse_options()
    size = QUICK_DOCUMENTS if options.quick else DOCUMENTS
    planted = {}
    for name in ["XOR"] if options.quick else TASKS:
        runs = [(planted_split(TASKS[name], size, seed), seed) for seed in options.seeds]
        planted[name] = measure(make_methods(options, is_planted=True), runs, options)
    show_means("Planted tasks: accuracy, of at most 90%", planted)
    real = {}
    for name in options.sets:
        runs = [(split, seed) for split in read_splits(options, name) for seed in options.seeds]
        real[name] = measure(make_methods(options, is_planted=False), runs, options)
    show_means("Real sets: accuracy", real)
    save_json(options, "mutations" if options.mutations else "evolution", planted | real)


if __name__ == "__main__":
    run_script(main)
