"""How good are stand-alone queries, beside RIPPER, a logistic ranking, and our own votes of several labels?

The folder holds NAME.train.jsonl and NAME.test.jsonl for reuters, screening and banking77. All get the same defaults.
With --quick, the same three measurements are made on a few of the bundled movie reviews.
"""

import warnings
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from common.classifiers import make_classifier
from common.datasets import Dataset, TrainTest, check_folder, quick_split, read_split, stratified_splits
from common.means import Metrics, mean_metrics
from common.script import Options, ScriptParser, exit_if_below_floor, run_script, save_json
from gpboolean import Notice, QueryClassifier, TermVectorizer
from gpboolean.evaluation.baselines import SelectChi2
from gpboolean.report.comparison import titled
from gpboolean.report.progress import progress_bars
from gpboolean.report.terminal import show, table
from gpboolean.utils.arrays import Flags
from gpboolean.utils.checks import require
from gpboolean.utils.labels import labels_of
from gpboolean.utils.progress import tracked
from gpboolean.validation.retrieval import Retrieval, pooled

OURS = "queries"
N_TOPICS = 10
MIN_RECALL = 0.95
OTHER_BETAS = (1, 1.5)
#: RIPPER takes minutes on even this many words, the best by χ² for each topic.
RIPPER_WORDS = 200
QUICK_RIPPER_WORDS = 20
#: What the queries must reach on each set, in percent.
FLOORS = {
    "reuters": {"micro-F1": 85.5},
    "screening": {"recall": 95.0, "precision": 17.5},
    "banking77": {"routed": 83.0, "right": 83.0},
}

#: Each method's metrics on each seed or fold.
Runs = dict[str, list[Metrics]]


def has_label(data: Dataset, label: Any) -> Flags:
    """Return whether each document has the label."""
    return np.array([label in labels_of(entry) for entry in data.labels])


def measure_topics(split: TrainTest, options: Options) -> Runs:
    """Learn a query for each of the largest topics, and RIPPER's rule set for each."""
    train, test = split
    counts = Counter(label for entry in train.labels for label in labels_of(entry))
    topics = [label for label, _ in counts.most_common(N_TOPICS)]
    labels = [[label for label in labels_of(entry) if label in topics] for entry in train.labels]
    no_match = np.zeros(len(test.texts), dtype=bool)
    runs: Runs = defaultdict(list)
    for seed in options.seeds:
        model = QueryClassifier(holdout=False, n_jobs=options.jobs, random_state=seed).fit(train.texts, labels).model_
        columns = model.transform(test.texts).T
        matched = {entry.label: column for entry, column in zip(model.rules, columns, strict=True)}
        retrievals = [Retrieval.of(matched.get(topic, no_match), has_label(test, topic)) for topic in topics]
        runs[OURS].append(topic_metrics(retrievals, n_terms=sum(entry.rule.size for entry in model.rules)))
    if options.peers:
        for command in ("fit", "concepts"):
            vote = make_classifier(command, options.seed, options, target=topics).fit(*train)
            predicted = Dataset(test.texts, vote.predict(test.texts).tolist())
            retrievals = [Retrieval.of(has_label(predicted, topic), has_label(test, topic)) for topic in topics]
            n_terms = sum(entry.rule.size for entry in vote.model_.voters)
            runs[f"{command} --multi-label, one seed"].append(topic_metrics(retrievals, n_terms))
        n_words = QUICK_RIPPER_WORDS if options.quick else RIPPER_WORDS
        runs[f"RIPPER on {n_words} words, one seed"].append(measure_ripper(split, topics, n_words, options.seed))
    return runs


def measure_ripper(split: TrainTest, topics: list[Any], n_words: int, seed: int) -> Metrics:
    """Learn a rule set for each topic by wittgenstein's RIPPER, with its defaults."""
    wittgenstein = require("wittgenstein", "experiments", "RIPPER")
    pandas = require("pandas", "experiments", "RIPPER")

    def to_frame(X: Any) -> Any:
        return pandas.DataFrame(X.toarray() > 0).add_prefix("word")

    vectorizer = TermVectorizer()
    X_train = vectorizer.fit_transform(split.train.texts)
    X_test = vectorizer.transform(split.test.texts)
    retrievals = []
    n_conditions = 0
    for topic in tracked("RIPPER", topics, len(topics)):
        y = has_label(split.train, topic)
        selector = SelectChi2(n_words).fit(X_train, y)
        ripper = wittgenstein.RIPPER(random_state=seed)
        ripper.fit(to_frame(selector.transform(X_train)), y, pos_class=True)
        matched = np.array(ripper.predict(to_frame(selector.transform(X_test))), dtype=bool)
        retrievals.append(Retrieval.of(matched, has_label(split.test, topic)))
        n_conditions += ripper.ruleset_.count_conds()
    return topic_metrics(retrievals, n_terms=n_conditions)


def topic_metrics(retrievals: list[Retrieval], n_terms: int) -> Metrics:
    """Return the topics' averaged F1, and the mean size of their rules."""
    return {
        "micro-F1": 100 * pooled(retrievals).f1,
        "macro-F1": 100 * fmean(retrieval.f1 for retrieval in retrievals),
        "terms a topic": n_terms / len(retrievals),
    }


def measure_screening(split: TrainTest, options: Options) -> Runs:
    """Learn a query for the rarest label under a recall constraint, and a ranking with the same aim."""
    # One test set has too few positives to judge recall by, so all the documents are cross-validated.
    data = Dataset(split.train.texts + split.test.texts, split.train.labels + split.test.labels)
    target, _ = Counter(data.labels).most_common()[-1]
    n_folds = 2 if options.quick else 5
    runs: Runs = defaultdict(list)
    for seed in options.seeds:
        for train, test in stratified_splits(data, n_folds, seed):
            relevant = has_label(test, target)
            query = QueryClassifier(target=target, min_recall=MIN_RECALL, n_jobs=options.jobs, random_state=seed)
            matched = query.fit(*train).predict(test.texts) == target
            runs[OURS].append(screening_metrics(matched, relevant))
            if options.peers:
                matched = select_by_ranking(train, test.texts, target)
                runs["logistic ranking"].append(screening_metrics(matched, relevant))
    return runs


def select_by_ranking(train: Dataset, texts: list[str], target: Any) -> Flags:
    """Rank by logistic regression on TF-IDF, down to the score that gave `MIN_RECALL` in cross-validation."""
    vectorizer = TfidfVectorizer(sublinear_tf=True)
    model = LogisticRegression(class_weight="balanced")
    X = vectorizer.fit_transform(train.texts)
    y = has_label(train, target)
    scores = cross_val_predict(model, X, y, method="decision_function")
    threshold = np.quantile(scores[y], 1 - MIN_RECALL, method="lower")
    return model.fit(X, y).decision_function(vectorizer.transform(texts)) >= threshold


def screening_metrics(matched: Flags, relevant: Flags) -> Metrics:
    """Return a selection's metrics in percent, with 0 for any that is undefined."""
    retrieval = Retrieval.of(matched, relevant)
    recall = retrieval.recall or 0.0
    return {
        "recall": 100 * recall,
        "precision": 100 * (retrieval.precision or 0.0),
        "to read": 100 * (retrieval.to_read or 0.0),
        "folds at 95": 100.0 if recall >= MIN_RECALL else 0.0,
    }


def measure_routing(split: TrainTest, options: Options) -> Runs:
    """Learn a query for each label, where the most precise one that matches routes the document."""
    train, test = split
    runs: Runs = defaultdict(list)
    for beta in (None, *OTHER_BETAS):
        name = OURS if beta is None else f"{OURS} with --beta {beta}"
        for seed in options.seeds:
            queries = QueryClassifier(beta=beta, holdout=False, n_jobs=options.jobs, random_state=seed).fit(*train)
            pairs = zip(queries.predict(test.texts), test.labels, strict=True)
            correct = [predicted == label for predicted, label in pairs if predicted is not None]
            metrics = {
                "routed": 100 * len(correct) / len(test.texts),
                "right": 100 * fmean(correct) if correct else 0.0,
                "terms a label": fmean(rule["size"] for rule in queries.rules_),
            }
            runs[name].append(metrics)
    return runs


MEASUREMENTS: dict[str, Callable[[TrainTest, Options], Runs]] = {
    "reuters": measure_topics,
    "screening": measure_screening,
    "banking77": measure_routing,
}


def main() -> None:
    """Run the measurements. A full run fails if a floor is missed."""
    parser = ScriptParser(__doc__, needs=["wittgenstein"])
    parser.add_argument("folder", type=Path, nargs="?", help="the folder of sets; not needed with --quick")
    parser.add_argument("--sets", nargs="+", choices=MEASUREMENTS, default=list(MEASUREMENTS), help="default: all")
    parser.add_argument("--no-peers", dest="peers", action="store_false", help="measure only the queries")
    options = parser.parse_options()
    if not options.quick:
        check_folder(parser, options.folder, options.sets)
    warnings.simplefilter("ignore", Notice)

    results = {}
    missed = []
    for name in options.sets:
        with progress_bars():
            split = quick_split() if options.quick else read_split(options.folder, name)
            runs = MEASUREMENTS[name](split, options)
        means = {method: mean_metrics(method_runs) for method, method_runs in runs.items()}
        results[name] = {"means": means, "runs": runs}
        missed += [f"{name}, {metric} {floor}" for metric, floor in FLOORS[name].items() if means[OURS][metric] < floor]

        grid = table("", "runs", *means[OURS])
        for method, metrics in means.items():
            grid.add_row(method, str(len(runs[method])), *(f"{value:.1f}" for value in metrics.values()))
        show(titled(f"The movie reviews in place of {name}" if options.quick else name, grid))
    save_json(options, "queries", results)
    exit_if_below_floor(options, missed)


if __name__ == "__main__":
    run_script(main)
