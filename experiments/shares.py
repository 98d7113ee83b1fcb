"""How close are the estimated shares of the labels to the true ones, when the mix is not that of training?

Each sample is drawn from the test set with replacement, in a mix that is uniform over all mixes. QuaPy's adjusted count
has its defaults: logistic regression, here on TF-IDF, with its errors from five folds. With --quick, the set is a part
of the bundled corpus.
"""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

import numpy as np
from sklearn.feature_extraction.text import TfidfTransformer

from common.classifiers import make_classifier, parse_commands_and_sets
from common.datasets import REVIEWS, TrainTest, read_splits
from common.means import Metrics, mean_of, show_means
from common.script import Options, exit_if_below_floor, run_script, save_json
from gpboolean import Model, Notice, Rule, TermVectorizer, estimate_shares
from gpboolean.codebook.given import GivenRules
from gpboolean.rules.rule import Operator
from gpboolean.utils.arrays import Floats, Indices
from gpboolean.utils.checks import require

SETS = (REVIEWS, "subjectivity", "trec", "waimai")
SAMPLES = 100
QUICK_SAMPLES = 5
SAMPLE_SIZE = 500
STRUCK_SHARE = 0.3
MAX_ERROR_RATIO = 0.5
MIN_COVERAGE = 90.0
PEER = "QuaPy"


def draw_samples(y: Indices, n_samples: int, seed: int) -> Iterator[tuple[Indices, Floats]]:
    """Yield the rows of each sample, and its true shares."""
    random = np.random.default_rng(seed)
    sizes = np.bincount(y)
    for mix in random.dirichlet(np.ones(len(sizes)), n_samples):
        rows = random.choice(len(y), SAMPLE_SIZE, p=mix[y] / sizes[y])
        yield rows, np.bincount(y[rows], minlength=len(sizes)) / SAMPLE_SIZE


def measure(split: TrainTest, seed: int, options: Options) -> dict[str, Metrics]:
    """Return each method's mean absolute errors and its intervals' figures, in points."""
    labels, y = np.unique(split.test.labels, return_inverse=True)
    samples = list(draw_samples(y, QUICK_SAMPLES if options.quick else SAMPLES, seed))
    truth = np.array([shares for _, shares in samples])
    texts = [split.test.texts[row] for rows, _ in samples for row in rows]
    sample_of = np.repeat(range(len(samples)), SAMPLE_SIZE).tolist()
    results = {}
    for command in options.commands:
        model = make_classifier(command, seed, options, holdout=True).fit(*split.train).model_
        corrected = make_classifier(command, seed, options, rules=with_terms_struck(model, seed)).fit(*split.train)
        for name, counter in ((command, model), (f"{command}, corrected", corrected)):
            groups = estimate_shares(counter, texts, by=sample_of).groups.values()
            found = np.array([[group.shares[label] for label in labels.tolist()] for group in groups], dtype=float)
            results[name] = share_metrics(found, truth)
    return results | {PEER: measure_quapy(split, samples)}


def with_terms_struck(model: Model, seed: int) -> GivenRules:
    """Stand in for a person's corrections: strike some of each rule's branches at random, but never its first."""
    random = np.random.default_rng(seed)
    given = GivenRules.from_model(model)
    entries = []
    for entry in given.rules:
        first, *others = entry.rule.branches
        kept = [branch for branch in others if random.random() >= STRUCK_SHARE]
        if len(kept) < len(others):
            entry = replace(entry, rule=Rule.join(Operator.OR, [first, *kept]), weights={}, counts=None)
        entries.append(entry)
    return replace(given, rules=tuple(entries), intercepts={})


def share_metrics(found: Floats, truth: Floats) -> Metrics:
    """Score samples by labels by the fields of `Share`."""
    share, low, high, counted = np.moveaxis(found, 2, 0)
    # A refusal earns nothing: it is scored as the count, and its interval is left out of the coverage.
    answered = ~np.isnan(share)
    return {
        "counting": 100 * np.abs(counted - truth).mean(),
        "adjusted": 100 * np.abs(np.where(answered, share, counted) - truth).mean(),
        "coverage": 100 * ((low <= truth) & (truth <= high))[answered].mean(),
        "width": 100 * (high - low)[answered].mean(),
        "too weak": 100 * (~answered).mean(),
    }


def measure_quapy(split: TrainTest, samples: list[tuple[Indices, Floats]]) -> Metrics:
    """Return the errors of QuaPy's count and of its adjusted count."""
    quapy = require("quapy", "experiments", "The comparison with QuaPy")
    words = TermVectorizer().fit(split.train.texts)
    vectorizer = TfidfTransformer()
    X = vectorizer.fit_transform(words.transform(split.train.texts))
    X_test = vectorizer.transform(words.transform(split.test.texts))
    errors = {}
    for name, method in (("counting", quapy.method.aggregative.CC()), ("adjusted", quapy.method.aggregative.ACC())):
        method.fit(X, np.array(split.train.labels))
        errors[name] = 100 * fmean(np.abs(method.predict(X_test[rows]) - truth).mean() for rows, truth in samples)
    return errors


def main() -> None:
    """Run the experiment. A full run fails if a command's mean over the sets misses a floor."""
    options, names = parse_commands_and_sets(__doc__, SETS)
    warnings.simplefilter("ignore", Notice)

    by_set = {}
    for name in names:
        splits = read_splits(options, name)
        by_set[name] = mean_of([measure(splits[seed % len(splits)], seed, options) for seed in options.seeds])
        show_means(name, by_set[name])
    means = mean_of(by_set.values())
    show_means("The mean of the sets", means)
    save_json(options, "shares", {"mean": means, "sets": by_set})
    missed = []
    for command in options.commands:
        if means[command]["adjusted"] > MAX_ERROR_RATIO * means[command]["counting"]:
            missed.append(f"{command}, half the error of counting")
        if not means[command]["coverage"] >= MIN_COVERAGE:
            missed.append(f"{command}, coverage {MIN_COVERAGE:g}")
    exit_if_below_floor(options, missed)


if __name__ == "__main__":
    run_script(main)
