"""Tables of methods by metrics, averaged over seeds or sets."""

from collections import defaultdict
from collections.abc import Iterable
from math import isnan
from statistics import fmean

from gpboolean.report.comparison import titled
from gpboolean.report.terminal import show, table

Metrics = dict[str, float]


def mean_metrics(runs: list[Metrics]) -> Metrics:
    """Average each metric over the runs."""
    return {metric: fmean(run[metric] for run in runs) for metric in runs[0]}


def mean_of(runs: Iterable[dict[str, Metrics]]) -> dict[str, Metrics]:
    """Average each method's metrics over the runs that have that method."""
    by_method = defaultdict(list)
    for run in runs:
        for method, metrics in run.items():
            by_method[method].append(metrics)
    return {method: mean_metrics(own) for method, own in by_method.items()}


def show_means(title: str, means: dict[str, Metrics]) -> None:
    """Print a row for each method, under the first one's metrics."""
    grid = table("", *next(iter(means.values())))
    for method, metrics in means.items():
        grid.add_row(method, *("-" if isnan(value) else f"{value:.1f}" for value in metrics.values()))
    show(titled(title, grid))
