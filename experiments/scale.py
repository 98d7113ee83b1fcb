"""How do fit and predict grow with the corpus, beside a bigram SVM?

The documents are made up: each joins five random sentences from the bundled reviews of one class. They say how time
and memory grow, and nothing about real accuracy. Each measurement runs in a process of its own.
"""

import argparse
import csv
import multiprocessing
import resource
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr
from functools import partial
from io import StringIO
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

import gpboolean

SIZES, QUICK_SIZES = (10_000, 100_000, 1_000_000), (500, 2000)
SENTENCES = 5
PREDICTED = 100_000
SEARCHED = 20_000
TRIES = 3

Figures = dict[str, Any]


def make_documents(count: int, seed: int, unseen: bool = False) -> tuple[list[str], list[str]]:
    """Made-up documents. `unseen` ones come from a fifth of the reviews that the others never draw on."""
    corpus, sentences = gpboolean.read_corpus("movie-reviews"), defaultdict[str, list[str]](list)
    for row, (text, label) in enumerate(zip(corpus.texts, corpus.labels, strict=True)):
        sentences[label] += text.splitlines() if (row % 5 == 0) == unseen else []
    random, labels = np.random.default_rng(seed), (list(sentences) * count)[:count]
    picks = (random.integers(len(sentences[label]), size=SENTENCES).tolist() for label in labels)
    return [" ".join(sentences[label][n] for n in some) for label, some in zip(labels, picks, strict=True)], labels


def write_documents(path: Path, count: int, seed: int) -> None:
    """Save made-up documents as CSV."""
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *zip(*make_documents(count, seed), strict=True)])


def peak_megabytes() -> float:
    """This process's largest resident size so far. Linux's `ru_maxrss` would include the parent's."""
    status = Path("/proc/self/status")
    if status.exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1e3
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """A call's result and its seconds."""
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def make_model(peer: bool) -> Any:
    """The peer pipeline or our classifier, each on one thread."""
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    if peer:
        return make_pipeline(CountVectorizer(binary=True, ngram_range=(1, 2), min_df=2), LinearSVC(C=0.1))
    return gpboolean.RuleClassifier(random_state=0)


def fit_and_predict(path: Path, peer: bool, predicted: int) -> Figures:
    """Read the file and fit, with the kernels loaded beforehand; then predict unseen documents."""
    corpus, reading = timed(gpboolean.read_corpus, path)
    make_model(peer).fit(corpus.texts[:100], corpus.labels[:100])
    model, stages, marks = make_model(peer), defaultdict[str, float](float), [time.perf_counter()]

    def note(stage: str, done: int, total: int | None) -> None:
        marks.append(time.perf_counter())
        stages[stage] += marks[-1] - marks[-2]

    with gpboolean.watch(note):
        _, fitting = timed(model.fit, corpus.texts, corpus.labels)
    stages["Weights and figures"] = time.perf_counter() - marks[-1]
    figures = {"seconds": reading + fitting, "megabytes": peak_megabytes(), "stages": {"Reading": reading, **stages}}
    if not peer:
        model.save(path.with_suffix(".json"))
        model = gpboolean.load(path.with_suffix(".json"))
    texts, labels = make_documents(predicted, 1, unseen=True)
    guessed, predicting = timed(model.predict, texts)
    return figures | {"per_second": predicted / predicting, "accuracy": float(np.mean(guessed == np.array(labels)))}


def stream_file(model: Path, path: Path) -> Figures:
    """Run the predict command from file to file."""
    from gpboolean.cli.main import main

    with redirect_stderr(StringIO()) as notices:
        status, seconds = timed(main, ["predict", str(model), str(path), "-o", str(path.with_suffix(".out.csv"))])
    if status:
        raise RuntimeError(notices.getvalue())
    return {"seconds": seconds, "megabytes": peak_megabytes()}


def search_seconds(search: Any, matrix: Any, labels: list[str], seed: int, jobs: int) -> float:
    """The time of one search."""
    return timed(search.set_params(n_jobs=jobs, random_state=seed).fit, matrix, labels)[1]


def two_cores(count: int, seeds: list[int]) -> Figures:
    """Each search's time on one core and on two, and the most that this machine allows their ratio to be.

    That is the same ratio for two separate processes that each run a whole search on one core. A time is the mean
    over the seeds of the best of a few tries.
    """
    made_up, labels = make_documents(count, 0)
    reviews = gpboolean.read_corpus("movie-reviews")
    sets = {"made-up": (made_up, labels), "reviews": (reviews.texts, reviews.labels)}
    searches = {"paper": gpboolean.BooleanTransformer(metric="ch"), "boosted": gpboolean.BoostedTransformer()}
    figures = {}
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        for title, (texts, labels) in sets.items():
            step = max(1, len(texts) // count)
            matrix = gpboolean.TermVectorizer().fit_transform(texts[::step])
            for name, search in searches.items():
                timers = [partial(search_seconds, search, matrix, labels[::step], seed) for seed in seeds]
                runs = [[(t(1), t(2), fmean(pool.map(t, (1, 1)))) for t in timers] for _ in range(TRIES)]
                one, two, both = np.min(runs, axis=0).mean(axis=0)
                figures[f"{name}, {title}"] = {"one": one, "two": two, "ratio": one / two, "ceiling": 2 * one / both}
    return figures


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function in a new process."""
    print(f"{function.__name__}{tuple(getattr(a, 'name', a) for a in arguments)}", file=sys.stderr)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def measure(options: argparse.Namespace, folder: Path) -> dict[int, Figures]:
    """For each size, both models' figures, and the predict command's with the first model."""
    sizes, results = options.sizes or (QUICK_SIZES if options.quick else SIZES), {}
    for size in sizes:
        path, predicted = folder / f"{size}.csv", sizes[0] if options.quick else PREDICTED
        apart(write_documents, path, size, options.seed)
        results[size] = {name: apart(fit_and_predict, path, name == "peer", predicted) for name in ("ours", "peer")}
        results[size]["streamed"] = apart(stream_file, folder / f"{sizes[0]}.json", path)
    return results


def print_results(results: dict[int, Figures], speed_ups: Figures) -> None:
    """Print the figures as ratios to the peer."""
    from gpboolean.report.terminal import show, table

    grid = table("documents", *(f"{size:,}" for size in results))
    for title, key in {"fit, s": "seconds", "fit, MB": "megabytes", "predicted a second": "per_second"}.items():
        pairs = [(row["ours"][key], row["peer"][key]) for row in results.values()]
        grid.add_row(f"{title}: ours / peer", *(f"{ours:,.0f} / {peer:,.0f}" for ours, peer in pairs))
        grid.add_row("  ratio", *(f"{ours / peer:.2f}" for ours, peer in pairs))
        grid.add_row("  our growth", "", *(f"{later[0] / earlier[0]:.1f}" for earlier, later in pairwise(pairs)))
    grid.add_row("accuracy", *(f"{r['ours']['accuracy']:.1%} / {r['peer']['accuracy']:.1%}" for r in results.values()))
    grid.add_row("predict command, MB", *(f"{row['streamed']['megabytes']:.0f}" for row in results.values()))
    for stage in dict.fromkeys(stage for row in results.values() for stage in row["ours"]["stages"]):
        grid.add_row(f"{stage}, s", *(f"{row['ours']['stages'].get(stage, 0):.1f}" for row in results.values()))
    cores = table("search", "one core, s", "two cores, s", "ratio", "two separate processes")
    for name, figures in speed_ups.items():
        cores.add_row(name, *(f"{value:.2f}" for value in figures.values()))
    show(*([grid] if results else []), cores)


def main() -> None:
    """Run the experiment."""
    # Imported here, so that the measured processes load only what they use.
    from common.options import make_parser, parse, save_json

    parser = make_parser(__doc__, repeats=3)
    parser.add_argument("--sizes", type=int, nargs="+", metavar="N", help="numbers of documents, the smallest first")
    parser.add_argument("--cores-only", action="store_true", help="only compare two cores with one")
    options = parse(parser)
    with tempfile.TemporaryDirectory() as folder:
        results = {} if options.cores_only else measure(options, Path(folder))
    speed_ups = apart(two_cores, QUICK_SIZES[0] if options.quick else SEARCHED, options.seeds)
    print_results(results, speed_ups)
    save_json(options, "scale", {"sizes": results, "two_cores": speed_ups})


if __name__ == "__main__":
    main()
