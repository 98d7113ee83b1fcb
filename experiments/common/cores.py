"""How much faster is a search on two cores than on one?

Each time is a transformer's fit on a unigram matrix: the best of a few tries, as a mean over the seeds.
"""

import multiprocessing
import time
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np

from common.datasets import read_reviews
from common.script import Options, save_json, search_size
from common.synthetic import recombined
from gpboolean import BooleanTransformer, BoostedTransformer, TermVectorizer
from gpboolean.report.terminal import show, table

SYNTHETIC_DOCUMENTS = 20_000
QUICK_STRIDE = 20
TRIES = 3


def time_search(search: Any, X: Any, y: list[str], seed: int, n_jobs: int) -> float:
    """Return the seconds of one fit."""
    start = time.perf_counter()
    search.set_params(n_jobs=n_jobs, random_state=seed).fit(X, y)
    return time.perf_counter() - start


def measure_speed_up(search: Any, X: Any, y: list[str], options: Options, pool: Executor) -> dict[str, float]:
    """Time a search on one core and on two.

    The ceiling is the ratio that this machine gives two separate processes, each running a whole search on one core.
    """
    seconds = np.empty((1 if options.quick else TRIES, options.repeats, 3))
    for attempt in seconds:
        for position, seed in enumerate(options.seeds):
            time_on_cores = partial(time_search, search, X, y, seed)
            attempt[position] = time_on_cores(1), time_on_cores(2), fmean(pool.map(time_on_cores, [1, 1]))
    one, two, side_by_side = seconds.min(axis=0).mean(axis=0)
    return {"one": one, "two": two, "ratio": one / two, "ceiling": 2 * one / side_by_side}


def compare_cores(options: Options) -> None:
    """Run the benchmark."""
    sets = {"reviews": read_reviews().every(QUICK_STRIDE if options.quick else 1)}
    if not options.quick:
        sets["synthetic"] = recombined(SYNTHETIC_DOCUMENTS, seed=0)
    size = search_size(options)
    searches = {"published": BooleanTransformer(metric="ch", **size), "boosted": BoostedTransformer(**size)}
    results = {}
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        for set_name, (texts, labels) in sets.items():
            X = TermVectorizer().fit_transform(texts)
            for search_name, search in searches.items():
                results[f"{search_name}, {set_name}"] = measure_speed_up(search, X, labels, options, pool)
    grid = table("search", "one core, s", "two cores, s", "ratio", "two separate processes")
    for name, metrics in results.items():
        grid.add_row(name, *(f"{value:.2f}" for value in metrics.values()))
    show(grid)
    save_json(options, "cores", results)
