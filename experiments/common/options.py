"""The options and the output files that all the scripts share."""

import argparse
import json
import os
import platform
import sys
from dataclasses import asdict, is_dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from gpboolean.corpus.reading import read_corpus
from gpboolean.estimators.task import Task, make_task
from gpboolean.evaluation.harness import Round, plan
from gpboolean.utils.files import atomic_writer

_LIBRARIES = ("gpboolean", "gplearn", "numba", "numpy", "scikit-learn")
_QUICK_STRIDE = 8


def make_parser(description: str | None, repeats: int = 3) -> argparse.ArgumentParser:
    """A parser with the shared options, to which a script adds its own."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seed", type=_at_least(0), default=0, help="the first seed (default: 0)")
    parser.add_argument("--repeats", type=_at_least(1), help=f"how many seeds (default: {repeats}; 1 with --quick)")
    parser.add_argument("--quick", action="store_true", help="a small run that shows the script works, and no more")
    parser.add_argument("--jobs", type=int, default=1, help="workers; -1 is one on each core (default: 1)")
    parser.add_argument("--out", type=Path, default=Path("results"), help="the folder to write to (default: results)")
    parser.set_defaults(full_repeats=repeats)
    return parser


def parse(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """The options, with the list of `seeds` added and the output folder made before any long work."""
    options = parser.parse_args()
    full_repeats = vars(options).pop("full_repeats")
    options.repeats = options.repeats or (1 if options.quick else full_repeats)
    options.seeds = list(range(options.seed, options.seed + options.repeats))
    if options.jobs == 0:
        parser.error("--jobs cannot be 0")
    try:
        options.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot make the folder {options.out}: {error.strerror}")
    if options.quick:
        print("This is a quick run: its figures show only that the script works.", file=sys.stderr)
    return options


def review_folds(options: argparse.Namespace) -> tuple[Task, list[Round]]:
    """The movie reviews and five folds for each seed; with --quick, an eighth of them and two folds."""
    corpus, stride = read_corpus("movie-reviews"), _QUICK_STRIDE if options.quick else 1
    task = make_task(corpus.texts[::stride], corpus.labels[::stride])
    return task, plan(task, 2 if options.quick else 5, options.seeds)


def search_size(options: argparse.Namespace) -> dict[str, Any]:
    """What --quick changes in a search."""
    return {"population_size": 100, "generations": 3} if options.quick else {}


def output_path(options: argparse.Namespace, name: str, suffix: str) -> Path:
    """Where a result goes. A quick run never takes the place of a full one."""
    return options.out / f"{name}{'-quick' if options.quick else ''}{suffix}"


def save_json(options: argparse.Namespace, name: str, results: Any) -> Path:
    """Write the results, which may hold dataclasses and NumPy values, with the options and the machine."""
    machine = {"processor": platform.machine(), "cores": os.cpu_count(), "python": platform.python_version()}
    record = {"options": vars(options), "machine": machine | {name: version(name) for name in _LIBRARIES}}
    path = output_path(options, name, ".json")
    with atomic_writer(path) as file:
        json.dump(record | {"results": results}, file, indent=1, ensure_ascii=False, default=_plain)
    print(f"Wrote {path}", file=sys.stderr)
    return path


def _plain(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    return value.tolist() if hasattr(value, "tolist") else os.fspath(value)


def _at_least(lowest: int) -> Any:
    def whole_number(text: str) -> int:
        if int(text) < lowest:
            raise argparse.ArgumentTypeError(f"must be at least {lowest}")
        return int(text)

    return whole_number
