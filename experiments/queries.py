"""How good are stand-alone queries, beside RIPPER and a logistic ranking?

The folder holds NAME.train.jsonl and NAME.test.jsonl for reuters, screening and banking77. All get the same defaults.
With --quick, the same three measurements are made on a few of the bundled movie reviews.
"""

import argparse
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from common.datasets import Side, quick_sides, read_sides
from common.options import make_parser, parse, save_json
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from gpboolean import Notice, QueryClassifier, TermVectorizer
from gpboolean.evaluation.baselines import BestWords
from gpboolean.report.comparison import titled
from gpboolean.report.progress import progress_bars
from gpboolean.report.terminal import show, table
from gpboolean.utils.checks import require
from gpboolean.utils.labels import labels_of
from gpboolean.utils.progress import tracked
from gpboolean.validation.retrieval import Retrieval, pooled
from gpboolean.validation.splits import duplicate_ids, folds

TOPICS, RECALL, OTHER_BETAS = 10, 0.95, (1, 1.5)
#: RIPPER takes minutes on even this many words, the best by χ² for each topic.
RIPPER_WORDS = 200
OURS = "queries"
FLOORS = {
    "reuters": {"micro-F1": 85.5},
    "screening": {"recall": 95.0, "precision": 17.5},
    "banking77": {"routed": 83.0, "right": 83.0},
}

Figures = dict[str, float]
Runs = Iterator[tuple[str, Figures]]


def topics(train: Side, test: Side, options: argparse.Namespace) -> Runs:
    """A query for each of the largest topics, and RIPPER's rule set for each."""
    largest = [label for label, _ in Counter(chain.from_iterable(map(labels_of, train.labels))).most_common(TOPICS)]
    labels = [[label for label in labels_of(entry) if label in largest] for entry in train.labels]
    for seed in options.seeds:
        model = QueryClassifier(holdout=False, n_jobs=options.jobs, random_state=seed).fit(train.texts, labels).model_
        fired = {entry.label: column for entry, column in zip(model.rules, model.transform(test.texts).T, strict=True)}
        nothing = np.zeros(len(test.texts), dtype=bool)
        found = [Retrieval.of(fired.get(topic, nothing), having(test, topic)) for topic in largest]
        yield OURS, topic_figures(found, sum(entry.rule.size for entry in model.rules))
    if options.peers:
        yield f"RIPPER on {ripper_words(options)} words, one seed", ripper(train, test, largest, options)


def ripper(train: Side, test: Side, largest: list[Any], options: argparse.Namespace) -> Figures:
    """wittgenstein's RIPPER with its defaults."""
    wittgenstein, pandas = (require(name, "experiments", "This script") for name in ("wittgenstein", "pandas"))
    vectorizer = TermVectorizer()
    matrices = vectorizer.fit_transform(train.texts), vectorizer.transform(test.texts)
    found, conditions = [], 0
    for topic in tracked("RIPPER", largest, len(largest)):
        best = BestWords(ripper_words(options)).fit(matrices[0], having(train, topic))
        seen, unseen = (pandas.DataFrame(best.transform(side).toarray() > 0).add_prefix("word") for side in matrices)
        learner = wittgenstein.RIPPER(random_state=options.seed)
        learner.fit(seen, having(train, topic), pos_class=True)
        found.append(Retrieval.of(np.array(learner.predict(unseen), dtype=bool), having(test, topic)))
        conditions += learner.ruleset_.count_conds()
    return topic_figures(found, conditions)


def ripper_words(options: argparse.Namespace) -> int:
    """How many words RIPPER may choose from."""
    return 20 if options.quick else RIPPER_WORDS


def topic_figures(found: list[Retrieval], terms: int) -> Figures:
    """The mean F1 of the topics, by document and by topic, and the size of their rules."""
    macro = 100 * fmean(one.f1 for one in found)
    return {"micro-F1": 100 * pooled(found).f1, "macro-F1": macro, "terms a topic": terms / len(found)}


def screening(train: Side, test: Side, options: argparse.Namespace) -> Runs:
    """A promise of recall for the rarest label. One test side has too few to judge it by, so all is cut into folds."""
    whole = Side(train.texts + test.texts, train.labels + test.labels)
    target, _ = Counter(whole.labels).most_common()[-1]
    for seed in options.seeds:
        for split in folds(whole.labels, 2 if options.quick else 5, seed, duplicate_ids(whole.texts)):
            seen, unseen = map(whole.take, split)
            query = QueryClassifier(target=target, min_recall=RECALL, n_jobs=options.jobs, random_state=seed)
            selections = {OURS: query.fit(*seen).predict(unseen.texts) == target}
            if options.peers:
                selections["logistic ranking"] = ranking(seen, unseen.texts, target)
            for name, matched in selections.items():
                found = Retrieval.of(matched, having(unseen, target))
                shares = {"recall": found.recall, "precision": found.precision, "to read": found.to_read}
                shares["folds at 95"] = (found.recall or 0) >= RECALL
                yield name, {figure: 100 * (share or 0.0) for figure, share in shares.items()}


def ranking(train: Side, texts: list[str], target: Any) -> Any:
    """What logistic regression on TF-IDF takes, down to the score that gave the recall in cross-validation."""
    vectorizer, model = TfidfVectorizer(sublinear_tf=True), LogisticRegression(class_weight="balanced")
    matrix, wanted = vectorizer.fit_transform(train.texts), having(train, target)
    scores = cross_val_predict(model, matrix, wanted, method="decision_function")
    threshold = np.quantile(scores[wanted], 1 - RECALL, method="lower")
    return model.fit(matrix, wanted).decision_function(vectorizer.transform(texts)) >= threshold


def routing(train: Side, test: Side, options: argparse.Namespace) -> Runs:
    """A query for each label, where the most precise one that matches routes the document."""
    for beta in (None, *OTHER_BETAS):
        name = OURS if beta is None else f"{OURS} with --beta {beta}"
        for seed in options.seeds:
            queries = QueryClassifier(beta=beta, holdout=False, n_jobs=options.jobs, random_state=seed).fit(*train)
            pairs = zip(queries.predict(test.texts), test.labels, strict=True)
            right = [guess == label for guess, label in pairs if guess is not None]
            shares = {"routed": 100 * len(right) / len(test.texts), "right": 100 * fmean(right or [0])}
            yield name, shares | {"terms a label": fmean(rule["size"] for rule in queries.rules_)}


def having(side: Side, label: Any) -> Any:
    """Whether each document has the label."""
    return np.array([label in labels_of(entry) for entry in side.labels])


MEASUREMENTS: dict[str, Callable[[Side, Side, argparse.Namespace], Runs]] = {
    "reuters": topics,
    "screening": screening,
    "banking77": routing,
}


def read_options() -> argparse.Namespace:
    """The command line."""
    parser = make_parser(__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="the folder of sets; not needed with --quick")
    parser.add_argument("--sets", nargs="+", choices=MEASUREMENTS, default=list(MEASUREMENTS), help="default: all")
    parser.add_argument("--no-peers", dest="peers", action="store_false", help="leave out RIPPER and the ranking")
    options = parse(parser)
    for name in () if options.quick else (f"{one}.{side}.jsonl" for one in options.sets for side in ("train", "test")):
        if options.folder is None or not (options.folder / name).is_file():
            parser.error(f"give a folder that holds {name}, or use --quick")
    return options


def main() -> None:
    """Run the measurements. A full run fails if a floor is missed."""
    options, results, missed = read_options(), {}, []
    warnings.simplefilter("ignore", Notice)
    for name in options.sets:
        runs: dict[str, list[Figures]] = {}
        with progress_bars():
            ((train, test),) = quick_sides() if options.quick else read_sides(options.folder, name)
            for method, figures in MEASUREMENTS[name](train, test, options):
                runs.setdefault(method, []).append(figures)
        means = {method: {key: fmean(run[key] for run in some) for key in some[0]} for method, some in runs.items()}
        results[name] = {"means": means, "runs": runs}
        grid = table("", "runs", *means[OURS])
        for method, figures in means.items():
            grid.add_row(method, str(len(runs[method])), *(f"{value:.1f}" for value in figures.values()))
        show(titled(f"The movie reviews in place of {name}" if options.quick else name, grid))
        missed += [f"{name}, {key} {floor}" for key, floor in FLOORS[name].items() if means[OURS][key] < floor]
    save_json(options, "queries", results)
    if missed and not options.quick:
        sys.exit(f"Below the floor: {'; '.join(missed)}.")


if __name__ == "__main__":
    main()
