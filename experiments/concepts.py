"""How accurate and steady are concepts, what does evolution add, and how many labels do they need?

Each set is NAME.train.jsonl and NAME.test.jsonl in the folder; the movie reviews are the bundled ones, in five folds.
All sets get the same defaults. With --develop, no result depends on the test sets.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, product
from math import ceil
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

from common.baselines import NaiveBayesSVM, predict_by_svm
from common.datasets import REVIEWS, Dataset, SetsParser, TrainTest, read_splits
from common.plots import BLUE, GREY, ORANGE, Figure, new_figure, save_figure
from common.scores import bootstrap_scores, estimate, is_imbalanced
from common.script import Options, output_path, run_script, save_json
from common.vectors import default_vectors
from gpboolean import ConceptClassifier, Model, RuleClassifier, TermVectorizer, watch
from gpboolean.report.progress import progress_bars
from gpboolean.report.terminal import plain, show, table
from gpboolean.utils.errors import NothingFoundError
from gpboolean.utils.printable import printable
from gpboolean.utils.progress import tracked

SETS = (REVIEWS, "subjectivity", "trec", "clinc", "goemotions", "bills")
LABEL_COUNTS = (50, 100, 200, 400, 800, 1600)
#: To show how much a model depends on its sample, each seed leaves out this share of the training documents.
LEFT_OUT_SHARE = 0.05

#: For each method and set, its measures.
Results = dict[str, dict[str, dict[str, Any]]]


class Run(NamedTuple):
    """A method's labels for the test documents, and its model if that is one of ours."""

    labels: list[Any]
    model: Model | None = None


class Job(NamedTuple):
    """What a method is given. `vectors` is the user's choice, and only concepts read the `unlabelled` texts."""

    split: TrainTest
    seed: int
    vectors: str | None
    unlabelled: Sequence[str] = ()


def run_ours(job: Job, classifier: Any, **fit_parameters: Any) -> Run:
    """Fit and apply one of our classifiers. One that finds nothing answers with the commonest label."""
    train, test = job.split
    try:
        model = classifier.set_params(random_state=job.seed).fit(*train, **fit_parameters).model_
    except NothingFoundError:
        return Run([max(sorted(set(train.labels)), key=train.labels.count)] * len(test.texts))
    return Run(model.predict(test.texts).tolist(), model)


def run_concepts(job: Job, **parameters: Any) -> Run:
    """Fit and apply `ConceptClassifier`."""
    # Only the learning curves have unlabelled texts, and their sets are English.
    vectors = job.vectors or (default_vectors() if job.unlabelled else None)
    return run_ours(job, ConceptClassifier(**{"vectors": vectors} | parameters), unlabelled=job.unlabelled)


def run_dictionary(job: Job, **parameters: Any) -> Run:
    """Fit and apply concepts alone. Other terms would hide a part of what they lack."""
    return run_concepts(job, other_terms=0, **parameters)


def run_rules(job: Job) -> Run:
    """Fit and apply `RuleClassifier`, as the fit command does."""
    return run_ours(job, RuleClassifier())


def run_svm(job: Job) -> Run:
    """Fit and apply a linear SVM on all the unigrams."""
    return Run(predict_by_svm(*job.split.train, job.split.test.texts))


def run_naive_bayes_svm(job: Job) -> Run:
    """Fit and apply the naive-Bayes-weighted SVM on unigrams and bigrams."""
    pipeline = make_pipeline(TermVectorizer(max_phrase=2, min_df=1), NaiveBayesSVM()).fit(*job.split.train)
    return Run(pipeline.predict(job.split.test.texts).tolist())


def run_embeddings(job: Job) -> Run:
    """Fit and apply logistic regression on MiniLM's embedding of each text, of which it reads 128 tokens."""
    train, test = job.split
    vector_of = default_vectors().encode_texts({*train.texts, *test.texts})
    X_train, X_test = (normalize([vector_of[text] for text in side.texts]) for side in job.split)
    return Run(LogisticRegression(C=10, max_iter=1000).fit(X_train, train.labels).predict(X_test).tolist())


def on_most_documents(job: Job, method: Callable[[Job], Run]) -> Run:
    """Run a method without a few of the training documents, which the seed draws."""
    train, test = job.split
    kept = np.random.default_rng(job.seed).random(len(train.texts)) >= LEFT_OUT_SHARE
    return method(job._replace(split=TrainTest(train.take(np.flatnonzero(kept)), test)))


CONCEPTS = "concepts"
EMBEDDINGS = "MiniLM + logistic"
BASELINES = {"full SVM": run_svm, "naive-Bayes SVM": run_naive_bayes_svm, EMBEDDINGS: run_embeddings}
PARTS: dict[str, dict[str, Callable[[Job], Run]]] = {
    "main": {
        CONCEPTS: run_concepts,
        "no other terms": run_dictionary,
        "corpus vectors": partial(run_concepts, vectors="corpus"),
        "fit": run_rules,
        **BASELINES,
    },
    "ablation": {
        "no other terms": run_dictionary,
        "no evolution": partial(run_dictionary, generations=0),
        "no phrases": partial(run_dictionary, max_phrase=1),
        "single terms": partial(run_dictionary, max_terms=1),
        "coherence 1.3": partial(run_dictionary, coherence=1.3),
    },
    "resampling": {
        CONCEPTS: partial(on_most_documents, method=run_concepts),
        "fit": partial(on_most_documents, method=run_rules),
        "full SVM": partial(on_most_documents, method=run_svm),
    },
    "labels": {
        CONCEPTS: run_concepts,
        "concepts, no unlabelled texts": lambda job: run_concepts(job._replace(unlabelled=())),
        "full SVM": run_svm,
        EMBEDDINGS: run_embeddings,
    },
}
MEASURES = {
    "score": "score, %",
    "macro-F1": "macro-F1, %",
    "first split": "accuracy on the first split, %",
    "rules": "concepts or rules",
    "held": "concepts that beat their base rate on the test set, %",
    "optimism": "out-of-fold less test precision, points",
    "changed": "predictions that another seed changes, %",
    "terms": "terms",
    "others": "other terms",
}


def run_quietly(method: Callable[[Job], Run], job: Job) -> Run:
    """Run a method without its progress."""
    with watch(None):
        return method(job)


def precisions(model: Model, test: Dataset) -> Iterator[tuple[float, float, float]]:
    """Yield the out-of-fold precision, the test precision and the test base rate of each concept that matches."""
    for entry, values in zip(model.rules, model.transform(test.texts).T, strict=True):
        has_label = np.array(test.labels) == entry.label
        if entry.evidence and values.any():
            yield entry.evidence.precision, has_label[values > 0].mean(), has_label.mean()


def measure(options: Options, method: Callable[[Job], Run], jobs: list[list[Job]]) -> tuple[dict[str, Any], Run]:
    """Run a method on each seed's jobs. Return its mean measures, and its first run."""
    flat = Parallel(options.jobs)(delayed(run_quietly)(method, job) for row in jobs for job in row)
    n_splits = len(jobs[0])
    by_seed = [flat[start : start + n_splits] for start in range(0, len(flat), n_splits)]
    predictions = [[label for run in runs for label in run.labels] for runs in by_seed]
    y_true = [label for job in jobs[0] for label in job.split.test.labels]
    score = estimate(bootstrap_scores(y_true, predictions, macro_f1=is_imbalanced(y_true), seed=len(y_true)))
    measures: dict[str, Any] = {"score": score.mean, "interval": (score.low, score.high)}
    measures["macro-F1"] = 100 * np.mean([f1_score(y_true, labels, average="macro") for labels in predictions])
    measures["first split"] = 100 * np.mean(np.equal(flat[0].labels, jobs[0][0].split.test.labels))
    if len(predictions) > 1:
        measures["changed"] = 100 * np.mean([np.not_equal(*pair) for pair in combinations(predictions, 2)])
    if models := [run.model for run in flat if run.model is not None]:
        measures["rules"] = np.mean([len(model.rules) for model in models])
        measures["terms"] = np.mean([sum(entry.rule.size for entry in model.rules) for model in models])
        measures["others"] = np.mean([len(model.other_terms) for model in models])
        tested = (precisions(run.model, job.split.test) for run, job in zip(flat, jobs[0], strict=False) if run.model)
        if rows := [row for own in tested for row in own]:
            out_of_fold, precision, base_rate = np.transpose(rows)
            measures["held"] = 100 * np.mean(precision > base_rate)
            measures["optimism"] = 100 * np.mean(out_of_fold - precision)
    return measures, flat[0]


def methods_of(options: Options, part: str) -> dict[str, Callable[[Job], Run]]:
    """Return the methods of a part that were asked for. With corpus vectors, none needs the hub."""
    skipped = [EMBEDDINGS] if options.vectors == "corpus" else []
    wanted = [title for title in options.methods or PARTS[part] if title not in skipped]
    return {title: method for title, method in PARTS[part].items() if title in wanted}


def compare_methods(options: Options, part: str, names: Sequence[str]) -> None:
    """Measure a part's methods on each set, print a table for each measure, and save the first concepts to read."""
    methods = methods_of(options, part)
    results: Results = {title: {} for title in methods}
    for name in names:
        splits = read_splits(options, name)
        for title, method in tracked(name, methods.items(), len(methods)):
            seeds = options.seeds[:1] if method in BASELINES.values() else options.seeds
            jobs = [[Job(split, seed, options.vectors) for split in splits] for seed in seeds]
            results[title][name], first = measure(options, method, jobs)
            if method is run_concepts and first.model is not None:
                first.model.save(output_path(options, f"concepts-{name}-model", "json"))
    for key, heading in MEASURES.items():
        rows = {title: [row[key] for row in by_set.values() if key in row] for title, by_set in results.items()}
        print_table(heading, names, {title: row for title, row in rows.items() if len(row) == len(names)})
    save_json(options, f"concepts-{part}", results)


def few_labels(split: TrainTest, count: int, seed: int, vectors: str | None) -> Job:
    """Keep the labels of `count` training documents, in the classes' proportions, and leave the rest unlabelled."""
    train, test = split
    rows = np.arange(len(train.texts))
    labelled = rows
    if count < len(rows):
        labelled, _ = train_test_split(rows, train_size=count, stratify=train.labels, random_state=seed)
    return Job(TrainTest(train.take(labelled), test), seed, vectors, train.take(np.setdiff1d(rows, labelled)).texts)


def learning_curves(options: Options, names: Sequence[str]) -> None:
    """Measure, print and plot each method's score against the number of labels, on each set's first split."""
    splits = {name: read_splits(options, name)[0] for name in names}
    methods = methods_of(options, "labels")
    curves: dict[int, dict[str, list[float]]] = {}
    for count in tracked("labels", options.labels, len(options.labels)):
        jobs = [
            [[few_labels(split, count, seed, options.vectors)] for seed in options.seeds] for split in splits.values()
        ]
        curves[count] = {title: [] for title in methods}
        for (name, own), (title, method) in product(zip(splits, jobs, strict=True), methods.items()):
            measures, first = measure(options, method, own)
            curves[count][title].append(measures["score"])
            if method is run_concepts and first.model is not None:
                (options.out / f"{count}-labels").mkdir(exist_ok=True)
                first.model.save(output_path(options, f"{count}-labels/concepts-{name}-model", "json"))
        print_table(f"score with {count} labels, %", list(splits), curves[count])
    save_json(options, "concepts-labels", {"sets": list(splits), "scores": curves})
    save_figure(options, "concepts-labels", plot_curves(list(splits), curves))


def plot_curves(names: Sequence[str], curves: dict[int, dict[str, list[float]]]) -> Figure:
    """Plot score against the number of labels, with a panel for each set."""
    n_rows = ceil(len(names) / 3)
    figure, panels = new_figure(
        max(7, 3.6 * ceil(len(names) / n_rows)), 3.3 * n_rows, n_panels=len(names), n_rows=n_rows
    )
    styles = zip([BLUE, BLUE, GREY, ORANGE], ["o-", "o:", "^-", "d-"], strict=True)
    style_of = dict(zip(PARTS["labels"], styles, strict=True))
    counts = sorted(curves)
    for index, (axes, name) in enumerate(zip(panels, names, strict=True)):
        for title in curves[counts[0]]:
            colour, line = style_of[title]
            axes.plot(counts, [curves[count][title][index] for count in counts], line, color=colour, label=title, ms=4)
        axes.set(xscale="log", xlabel="labelled texts", ylabel="score, %")
        axes.set_title(printable(name), parse_math=False)
        axes.minorticks_off()
        axes.set_xticks(counts, [f"{count:,}" for count in counts])
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return figure


def time_fits(options: Options, names: Sequence[str]) -> None:
    """Print and save the median seconds of a warm fit on each set, on one core, beside those of the fit command."""
    concepts = ConceptClassifier(vectors=options.vectors, random_state=0)
    models = {CONCEPTS: concepts, "fit": RuleClassifier(random_state=0)}
    rows: dict[str, list[float]] = {title: [] for title in models}
    for name in names:
        train = read_splits(options, name)[0].train
        times: dict[str, list[float]] = {title: [] for title in models}
        for _ in range(1 + options.repeats):  # The first pass is a warm-up.
            for title, model in models.items():
                start = time.perf_counter()
                with watch(None):
                    model.fit(*train)
                times[title].append(time.perf_counter() - start)
        for title, seconds in times.items():
            rows[title].append(median(seconds[1:]))
    rows["ratio"] = np.divide(rows[CONCEPTS], rows["fit"]).tolist()
    print_table("seconds", names, rows)
    save_json(options, "concepts-time", {"sets": list(names)} | rows)


def print_table(heading: str, names: Sequence[str], rows: dict[str, list[float]]) -> None:
    """Print a value for each method and set, and their mean."""
    if not rows or not names:
        return
    grid = table("", *(printable(name[:6]) for name in names), "mean")
    for title, values in rows.items():
        grid.add_row(title, *(f"{value:.1f}" for value in [*values, np.mean(values)]))
    show(plain(heading, "bold"), grid, " ")


def main() -> None:
    """Run the experiment."""
    parser = SetsParser(__doc__, SETS, needs=["matplotlib"])
    add = parser.add_argument
    add("--parts", nargs="+", choices=[*PARTS, "time"], default=[*PARTS, "time"], help="default: all")
    add("--methods", nargs="+", choices=sorted(set().union(*PARTS.values())), metavar="ROW", help="default: all")
    add("--labels", nargs="+", type=int, default=LABEL_COUNTS, metavar="N", help="the points of the learning curves")
    add("--vectors", help="as for gpboolean concepts")
    options = parser.parse_options()
    names = options.sets
    if options.quick:
        options.labels = LABEL_COUNTS[:2]
        options.vectors = options.vectors or "corpus"
    for part in options.parts:
        with progress_bars():
            if part == "time":
                time_fits(options, names)
            elif part == "labels":
                learning_curves(options, names)
            else:
                compare_methods(options, part, names)


if __name__ == "__main__":
    run_script(main)
