"""How well does confidence tell when to abstain: on texts in scope, and on texts that fit no label?

Each set is fitted on NAME.train.jsonl and scored on NAME.test.jsonl, and on NAME.out_of_scope.jsonl if there is one.
With --quick, it is a part of the bundled corpus.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from common.classifiers import make_classifier
from common.datasets import SetsParser, TrainTest, read_splits
from common.means import Metrics, mean_of, show_means
from common.script import Options, run_script, save_json
from gpboolean.validation.metrics import calibration_error

SETS = ("clinc", "banking77")
THRESHOLD = 0.8
#: Texts out of scope are counted at the confidence that answers this share of the test set.
COVERAGE = 0.8


def make_models(seed: int, options: Options) -> dict[str, Any]:
    """Return our votes, and the usual classifier that gives probabilities."""
    models = {command: make_classifier(command, seed, options) for command in ("concepts", "fit")}
    return models | {"TF-IDF + logistic": make_pipeline(TfidfVectorizer(), LogisticRegression(C=10, max_iter=1000))}


def measure(model: Any, split: TrainTest, out_of_scope: list[str]) -> Metrics:
    """Fit a model, and return its metrics in percent."""
    model.fit(*split.train)
    confidences = model.predict_proba(split.test.texts).max(axis=1)
    right = model.predict(split.test.texts) == np.array(split.test.labels)
    answered = confidences >= THRESHOLD
    metrics = {
        "accuracy": right.mean(),
        "calibration error": calibration_error(confidences, right),
        f"answered at {THRESHOLD}": answered.mean(),
        "right of those": right[answered].sum() / max(answered.sum(), 1),
    }
    if out_of_scope:
        strange = model.predict_proba(out_of_scope).max(axis=1)
        metrics[f"out of scope at {THRESHOLD}"] = np.mean(strange >= THRESHOLD)
        metrics[f"at {COVERAGE:.0%} coverage"] = np.mean(strange >= np.quantile(confidences, 1 - COVERAGE))
    return {name: 100 * float(value) for name, value in metrics.items()}


def read_out_of_scope(folder: Path | None, name: str) -> list[str]:
    """Return the set's texts that fit no label, if it has any."""
    path = folder and folder / f"{name}.out_of_scope.jsonl"
    return [json.loads(line)["text"] for line in path.read_bytes().splitlines()] if path and path.exists() else []


def main() -> None:
    """Run the experiment."""
    options = SetsParser(__doc__, SETS, repeats=1).parse_options()
    results = {}
    for name in options.sets:
        out_of_scope = read_out_of_scope(options.corpora, name)
        results[name] = mean_of(
            {method: measure(model, split, out_of_scope) for method, model in make_models(seed, options).items()}
            for seed in options.seeds
            for split in read_splits(options, name)
        )
        show_means(name, results[name])
    save_json(options, "confidence", results)


if __name__ == "__main__":
    run_script(main)
