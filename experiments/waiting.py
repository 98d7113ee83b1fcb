"""How long do users wait, and for how much memory, where a command has most to do?

Each command runs in a process of its own on one core, beside a peer that sets the scale. Times are processor seconds,
and the median of the repeats.
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from threadpoolctl import threadpool_limits

from common.datasets import read_reviews
from common.script import Options, ScriptParser, run_script, save_json
from gpboolean import RuleClassifier, load, read_corpus, watch
from gpboolean.report.terminal import show, table

N_CLASSES = 300
DOCUMENTS_PER_CLASS = 10
LONG_DOCUMENTS = 20
REVIEWS_PER_LONG_DOCUMENT = 84
EXPLAINED_CHARACTERS = 5_000_000

# On Linux `ru_maxrss` would include the parent's memory, so the child reports its own peak.
_RUN_AND_REPORT = """
import resource, sys, time
from pathlib import Path
from gpboolean.cli.main import main
status = main(sys.argv[1:])
own = Path("/proc/self/status")
if own.exists():
    peak = int(own.read_text().split("VmHWM:")[1].split()[0]) * 1024
else:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(f"\\n{time.process_time()} {peak / 1e6}")
sys.exit(status)
"""


class Cost(NamedTuple):
    """What one run of a command took."""

    seconds: float
    megabytes: float


class Row(NamedTuple):
    """A measurement, and that of its peer."""

    what: str
    value: float
    peer: str
    peer_value: float


def run(*arguments: str | Path, stdin: str = "", cache: Path | None = None) -> Cost:
    """Run a command. `cache` is the folder for its compiled kernels, in place of the usual one."""
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    if cache is not None:
        environment["NUMBA_CACHE_DIR"] = str(cache)
    command = [sys.executable, "-c", _RUN_AND_REPORT, *map(str, arguments)]
    done = subprocess.run(command, input=stdin, env=environment, capture_output=True, encoding="utf-8")
    if done.returncode:
        sys.exit(done.stderr)
    return Cost(*map(float, done.stdout.split()[-2:]))


def write_csv(path: Path, rows: Iterable[Sequence[str]]) -> Path:
    """Save texts and their labels."""
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    return path


def first_use(folder: Path) -> list[Row]:
    """Time each search on the reviews with no compiled kernels, and again."""
    rows = []
    for command in ("fit", "concepts", "query"):
        cache = Path(tempfile.mkdtemp(dir=folder))
        cold, warm = (run(command, "movie-reviews", "--jobs", "1", cache=cache).seconds for _ in range(2))
        rows.append(Row(f"compiling for {command}, s", cold - warm, f"a warm {command}", warm))
    return rows


def many_classes(folder: Path, seed: int) -> list[Row]:
    """Time the searches on sentences to which a word is added that gives their class away."""
    sentences = [line for text in read_reviews().texts for line in text.splitlines()]
    drawn = np.random.default_rng(seed).choice(len(sentences), N_CLASSES * DOCUMENTS_PER_CLASS, replace=False)
    labels = [f"class{number % N_CLASSES}" for number in range(len(drawn))]
    rows = [(f"{sentences[index]} {label}", label) for index, label in zip(drawn, labels, strict=True)]
    path = write_csv(folder / "classes.csv", rows)
    costs = {}
    for command in ("query", "fit"):
        model = path.with_name(f"{command}.json")
        seconds = run(command, path, "--jobs", "1", "-o", model).seconds
        held_out = load(model).training.held_out
        assert held_out is not None
        costs[command] = seconds, 100 * held_out.accuracy
    (seconds, accuracy), (peer_seconds, peer_accuracy) = costs.values()
    return [
        Row(f"query on {N_CLASSES} classes, s", seconds, "fit", peer_seconds),
        Row("  accuracy", accuracy, "", peer_accuracy),
    ]


def many_labels(path: Path, seed: int) -> list[Row]:
    """Time a multi-label fit and scikit-learn's regression for each label, and score both on a fifth of the file.

    Ours fits twice, for its thresholds. The regression's one threshold is the best on the test documents.
    """
    corpus = read_corpus(path)
    train, test, train_labels, test_labels = train_test_split(
        corpus.texts, corpus.labels, test_size=0.2, random_state=seed
    )
    RuleClassifier().fit(*read_reviews().every(20))  # Loads the kernels.
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1), watch(None):
        start = time.process_time()
        ours = RuleClassifier(multi_label=True, holdout=True, random_state=seed, n_jobs=1).fit(train, train_labels)
        seconds = time.process_time() - start
        to_matrix = MultiLabelBinarizer(classes=ours.classes_).fit([]).transform
        peer = make_pipeline(TfidfVectorizer(), OneVsRestClassifier(LogisticRegression(C=10)))
        start = time.process_time()
        peer.fit(train, to_matrix(train_labels))
        peer_seconds = time.process_time() - start
        truth = to_matrix(test_labels)
    probabilities = peer.predict_proba(test)
    peer_f1 = max(f1_score(truth, probabilities >= cut, average="micro") for cut in (0.05, 0.1, 0.15, 0.2, 0.3, 0.5))
    f1 = f1_score(truth, to_matrix(ours.predict(test)), average="micro")
    return [
        Row(f"fit --multi-label on {len(ours.classes_)} labels, s", seconds, "logistic regression", peer_seconds),
        Row("  micro-F1", 100 * f1, "", 100 * peer_f1),
    ]


def long_texts(folder: Path, model: Path, shrink: int) -> list[Row]:
    """Measure the page for a few long documents, and the explanation of one."""
    texts, labels = read_reviews()
    starts = np.linspace(0, len(texts) - REVIEWS_PER_LONG_DOCUMENT, LONG_DOCUMENTS).astype(int)
    rows = [("\n".join(texts[start : start + REVIEWS_PER_LONG_DOCUMENT // shrink]), labels[start]) for start in starts]
    path = write_csv(folder / "long.csv", rows)
    page = run("report", model, path, "--html", folder / "page.html")
    evaluate = run("evaluate", model, path)
    long = run("explain", model, "-", stdin="\n".join(texts)[: EXPLAINED_CHARACTERS // shrink])
    short = run("explain", model, "-", stdin=texts[0])
    return [
        Row(f"the page for {LONG_DOCUMENTS} long documents, s", page.seconds, "evaluate", evaluate.seconds),
        Row("explain on a long text, MB", long.megabytes, "on one review", short.megabytes),
    ]


def streaming(folder: Path, model: Path) -> list[Row]:
    """Measure the memory of `count` on the reviews' sentences, and on ten times as many."""
    rows = [(line, "") for text in read_reviews().texts for line in text.splitlines()]
    paths = (write_csv(folder / f"sentences{times}.csv", rows * times) for times in (10, 1))
    many, few = (run("count", model, path, "-o", path.with_suffix(".tsv")) for path in paths)
    return [Row(f"count on {10 * len(rows):,} texts, MB", many.megabytes, "on a tenth", few.megabytes)]


def measure(folder: Path, seed: int, options: Options) -> list[Row]:
    """Return all the rows for one seed."""
    model = folder / "model.json"
    size = ["--generations", "1", "--rules", "2"] if options.quick else []
    run("fit", "movie-reviews", "--no-holdout", "--seed", str(seed), "-o", model, *size)
    if options.quick:
        return long_texts(folder, model, shrink=REVIEWS_PER_LONG_DOCUMENT)
    run("query", "movie-reviews", "--generations", "1")  # Compiles the kernels that `many_classes` uses.
    rows = first_use(folder) + many_classes(folder, seed) + long_texts(folder, model, shrink=1)
    rows += streaming(folder, model)
    return rows + (many_labels(options.many_labels, seed) if options.many_labels else [])


def main() -> None:
    """Run the benchmark."""
    parser = ScriptParser(__doc__, repeats=1)
    parser.add_argument("--many-labels", type=Path, metavar="FILE", help="also time --multi-label on this file")
    options = parser.parse_options()
    with tempfile.TemporaryDirectory() as folder:
        repeats = [measure(Path(folder), seed, options) for seed in options.seeds]
    grid = table("", "ours", "peer", "", "ratio")
    for rows in zip(*repeats, strict=True):
        value = median(row.value for row in rows)
        peer_value = median(row.peer_value for row in rows)
        grid.add_row(rows[0].what, f"{value:.1f}", rows[0].peer, f"{peer_value:.1f}", f"{value / peer_value:.2f}")
    show(grid)
    save_json(options, "waiting", [[row._asdict() for row in rows] for rows in repeats])


if __name__ == "__main__":
    run_script(main)
