"""Do the intervals of shares cover the truth, and how much does a model narrow them?

A population is drawn from the test set with replacement, in three groups: by length, or each with a mix of labels that
is uniform over all mixes. Then 300 of its texts are coded. With --quick, the set is a part of the bundled corpus.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed

from common.classifiers import CommandsParser, make_classifier
from common.datasets import REVIEWS, Dataset, TrainTest, read_splits
from common.means import show_means
from common.script import Options, exit_if_below_floor, run_script, save_json
from gpboolean import Corpus, Model, Notice, estimate_shares, watch
from gpboolean.analysis.outcomes import predict_outcomes
from gpboolean.evaluation.shares import Shares
from gpboolean.utils.arrays import Indices
from gpboolean.validation.agreement import agreement
from gpboolean.validation.metrics import wilson_interval

SETS = (REVIEWS, "subjectivity", "trec", "waimai", "screening")
GROUPS = 3
GROUP_SIZE = 600
CODED = 300
#: For each seed and grouping: the populations, and those of them whose sample a model also learns from.
POPULATIONS = 8
LEARNED = 3
MIN_COVERAGE = 92.0
MAX_WIDTH_RATIO = 0.8


class Trial(NamedTuple):
    """One estimate, the truth, and the width of the interval that the codes alone would give. NaN is unknown."""

    kind: str
    value: Any
    low: Any
    high: Any
    truth: float
    plain_width: float = np.nan


def draw_population(test: Dataset, by_length: bool, random: np.random.Generator) -> Dataset:
    """Return the texts of each group in turn."""
    if by_length:
        parts = np.array_split(np.argsort(list(map(len, test.texts))), GROUPS)
        return test.take(np.concatenate([random.choice(part, GROUP_SIZE) for part in parts]))
    y = np.unique(test.labels, return_inverse=True)[1]
    sizes = np.bincount(y)
    mixes = random.dirichlet(np.ones(len(sizes)), GROUPS)
    return test.take(np.concatenate([random.choice(len(y), GROUP_SIZE, p=mix[y] / sizes[y]) for mix in mixes]))


def sample_trials(kind: str, result: Shares, labels: Any, groups: Indices, coded: Indices) -> Iterator[Trial]:
    """Yield the trials of shares from a sample: in each group, in all, and of the first two groups' difference."""
    for label, overall in result.shares.items():
        has_label = labels == label
        truths = [has_label[groups == group].mean() for group in range(GROUPS)]
        for group, truth in enumerate(truths):
            codes = has_label[coded[groups[coded] == group]]
            width = np.ptp(wilson_interval(codes.sum(), len(codes)))
            yield Trial(f"{kind}: a group", *result.groups[group].shares[label][:3], truth, width)
        width = np.ptp(wilson_interval(has_label[coded].sum(), len(coded)))
        yield Trial(f"{kind}: all", *overall[:3], has_label.mean(), width)
        yield Trial(f"{kind}: a difference", *result.difference(0, 1)[label], truths[0] - truths[1])


def other_trials(model: Model, population: Dataset, sample: Corpus, test: Corpus) -> Iterator[Trial]:
    """Yield the trials of one group's shares without a sample, and of the agreement on a sample."""
    group = population.take(range(GROUP_SIZE))
    for kind, errors_from in (("no sample: the hold-out", None), ("no sample: --test", test)):
        for label, share in estimate_shares(model, group.texts, test=errors_from).shares.items():
            yield Trial(kind, share.share, share.low, share.high, group.labels.count(label) / GROUP_SIZE)
    found, truth = (agreement(predict_outcomes(model, own.texts, own.labels).scores) for own in (sample, population))
    if found and truth and found.kappa.interval and found.alpha.interval:
        yield Trial("kappa", found.kappa.value, *found.kappa.interval, truth.kappa.value)
        yield Trial("alpha", found.alpha.value, *found.alpha.interval, truth.alpha.value)


def run_trials(command: str, split: TrainTest, seed: int, options: Options) -> list[Trial]:
    """Fit a model, and try it on populations."""
    random = np.random.default_rng(seed)
    groups = np.repeat(range(GROUPS), GROUP_SIZE)
    trials: list[Trial] = []
    with watch(None), warnings.catch_warnings(action="ignore", category=Notice):
        model = make_classifier(command, seed, options, holdout=True).fit(*split.train).model_
        for index in range(2 * (1 if options.quick else POPULATIONS)):
            population = draw_population(split.test, by_length=index % 2 == 0, random=random)
            coded = random.choice(len(groups), CODED, replace=False)
            sample = Corpus(*population.take(coded), groups[coded].tolist())
            models = {"a sample": model}
            if index < 2 * LEARNED and not options.quick:
                models["learned from it"] = make_classifier(command, seed, options).fit(sample.texts, sample.labels)
            for kind, own in models.items():
                result = estimate_shares(own, population.texts, groups.tolist(), sample=sample)
                trials += sample_trials(kind, result, np.array(population.labels), groups, coded)
            test = Corpus(*split.test.take(random.choice(len(split.test.texts), CODED)))
            trials += other_trials(model, population, sample, test)
    return trials


def summarise(trials: list[Trial]) -> dict[str, dict[str, float]]:
    """Return each kind's figures in percent, over the trials in which it gave an interval."""
    by_kind = defaultdict(list)
    for kind, *numbers in trials:
        by_kind[kind].append(numbers)
    figures = {}
    for kind, rows in sorted(by_kind.items()):
        table = np.array(rows, float)
        value, low, high, truth, plain_width = table[~np.isnan(table[:, 0])].T
        if len(value):
            shares = {
                "given": len(value) / len(table),
                "error": np.abs(value - truth).mean(),
                "coverage": np.mean((low <= truth) & (truth <= high)),
                "width": np.mean(high - low),
                "of the codes'": np.mean(high - low) / plain_width.mean(),
            }
            figures[kind] = {name: 100 * float(share) for name, share in shares.items()}
    return figures


def main() -> None:
    """Run the experiment. A full run fails if a command misses a floor over all the sets."""
    options = CommandsParser(__doc__, SETS).parse_options()
    splits = [read_splits(options, name)[0] for name in options.sets]
    results = {}
    for command in options.commands:
        runs = (delayed(run_trials)(command, split, seed, options) for split in splits for seed in options.seeds)
        results[command] = summarise([trial for run in Parallel(options.jobs)(runs) for trial in run])
        show_means(command, results[command])
    save_json(options, "shares", results)
    missed = [
        f"{command}, {kind}"
        for command, by_kind in results.items()
        for kind, own in by_kind.items()
        if own["coverage"] < MIN_COVERAGE
        or (kind == "a sample: a group" and own["of the codes'"] > 100 * MAX_WIDTH_RATIO)
    ]
    exit_if_below_floor(options, missed)


if __name__ == "__main__":
    run_script(main)
