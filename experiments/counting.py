"""Does count agree with quanteda, and how fast is it beside it?

Both read a CSV file of 100,000 texts, drawn from a set's training side, and write every count. quanteda runs the
manual's lines in Rscript, and for its time also its own tokeniser. The imported dictionary stands in for a published
one: it has random words, prefixes and phrases of the set. Without Rscript and quanteda, only count runs.
"""

import csv
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from common.classifiers import make_classifier
from common.datasets import Dataset, SetsParser, read_splits
from common.means import Metrics, show_means
from common.script import Options, run_script, save_json
from gpboolean import export_model

SETS = ("subjectivity", "goemotions")
TEXTS = 100_000
CATEGORIES = 20
ENTRIES = 100
MANUAL = Path(__file__).resolve().parents[1] / "docs" / "quanteda.md"

_READ = 'texts <- read.csv("texts.csv", encoding = "UTF-8", na.strings = NULL)$text\n'
_PLAIN = 'library(quanteda)\nhits <- dfm(tokens_lookup(tokens(texts), dictionary(file = "concepts.yml")))\n'
_WRITE = 'write.csv(as.matrix(hits), "theirs.csv", row.names = FALSE)\n'


def made_up_dictionary(texts: list[str], random: np.random.Generator) -> str:
    """Return YAML whose entries are one to three words in a row from the texts, some cut short by a star."""
    runs = [run for text in texts for run in re.findall(r"\b[a-z]{3,} [a-z]{3,} [a-z]{3,}\b", text)]
    lines = []
    for category in range(CATEGORIES):
        lines.append(f"category{category}:")
        for run in random.choice(runs, ENTRIES):
            words = run.split()[: random.choice([1, 1, 1, 2, 3])]
            lines.append(f"  - '{' '.join(word[:4] + '*' if random.random() < 0.3 else word for word in words)}'")
    return "\n".join(lines) + "\n"


def seconds(folder: Path, *command: str) -> float:
    """Time a command."""
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def read_counts(path: Path, columns: slice) -> np.ndarray:
    """Return some columns of a CSV file, without its header."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        return np.array([row[columns] for row in csv.reader(file)][1:], int)


def compare(folder: Path, source: str) -> Metrics:
    """Count the folder's texts by the `source`, and by quanteda with the folder's YAML."""
    ours = seconds(folder, sys.executable, "-m", "gpboolean", "count", source, "texts.csv", "-o", f"{source}.csv")
    if not shutil.which("Rscript"):
        return {"seconds": ours}
    (recipe,) = re.findall(r"```r\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    times = []
    for lines in (_PLAIN, recipe):
        (folder / "run.R").write_text(_READ + lines + _WRITE, encoding="utf-8")
        times.append(seconds(folder, "Rscript", "run.R"))
    is_same = read_counts(folder / f"{source}.csv", slice(1, -1)) == read_counts(folder / "theirs.csv", slice(None))
    return {"seconds": ours, "times faster": min(times) / ours, "same documents, %": 100 * is_same.all(axis=1).mean()}


def measure(train: Dataset, options: Options) -> dict[str, Metrics]:
    """Compare the two on a learned and on an imported dictionary."""
    random = np.random.default_rng(0)
    model = make_classifier("concepts", 0, options, other_terms=0).fit(*train).model_
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with (folder / "texts.csv").open("w", encoding="utf-8", newline="") as file:
            rows = random.integers(len(train.texts), size=100 if options.quick else TEXTS)
            csv.writer(file).writerows([["text"], *([train.texts[row]] for row in rows)])
        model.save(folder / "model.json")
        (folder / "concepts.yml").write_text(export_model(model, "quanteda") + "\n", encoding="utf-8")
        learned = compare(folder, "model.json")
        (folder / "concepts.yml").write_text(made_up_dictionary(train.texts, random), encoding="utf-8")
        return {"learned": learned, "imported": compare(folder, "concepts.yml")}


def main() -> None:
    """Run the experiment."""
    options = SetsParser(__doc__, SETS, repeats=1).parse_options()
    results = {}
    for name in options.sets:
        results[name] = measure(read_splits(options, name)[0].train, options)
        show_means(name, results[name])
    save_json(options, "counting", results)


if __name__ == "__main__":
    run_script(main)
