"""Methods side by side."""

from collections.abc import Iterator

from rich.console import Group, RenderableType

from gpboolean.evaluation.comparison import Comparison
from gpboolean.evaluation.significance import Difference
from gpboolean.report.terminal import plain, table
from gpboolean.utils.errors import counted

_METRIC_NAMES = {"accuracy": "accuracy", "macro_f1": "macro-F1"}


def comparison_report(comparison: Comparison) -> Group:
    """The table of `compare`, and what it shows in words."""
    metric = comparison.metric
    (other,) = _METRIC_NAMES.keys() - {metric}
    grid = table("", f"{_METRIC_NAMES[metric]} (95%)", "rules' lead (95%)", _METRIC_NAMES[other], "terms")
    for entry in comparison.methods:
        low, high = entry.interval
        level = f"{100 * getattr(entry, metric):.1f} ({100 * low:.1f}, {100 * high:.1f})"
        grid.add_row(entry.name, level, points(entry.lead), f"{100 * getattr(entry, other):.1f}", f"{entry.terms:,.0f}")
    title = f"{comparison.documents:,} documents, {len(comparison.labels):,} labels, {comparison.folds} folds"
    title += " of whole groups" if comparison.grouped else ""
    title += f", {len(comparison.seeds)} times over" if len(comparison.seeds) > 1 else ""
    return Group(titled(title, grid), *map(plain, [*verdict(comparison), *_caveats(comparison)]))


def _caveats(comparison: Comparison) -> Iterator[str]:
    if count := comparison.folds_without_rules:
        yield f"On {counted(count, 'fold')} no rule was found, so our row guesses the commonest label there."
    if comparison.gplearn_words is not None:
        yield f"To fit in memory, gplearn's vocabulary was cut to {comparison.gplearn_words:,} words."


def verdict(comparison: Comparison) -> list[str]:
    """Which differences are real, in plain sentences."""
    leads = {entry.name: entry.lead for entry in comparison.methods if entry.lead is not None}
    sentences = {
        "The rules are really better than: {}.": [name for name, lead in leads.items() if lead.low > 0],
        "The rules are really worse than: {}.": [name for name, lead in leads.items() if lead.high < 0],
        "Chance could explain the difference from: {}.": [name for name, lead in leads.items() if not lead.real],
    }
    return [sentence.format("; ".join(names)) for sentence, names in sentences.items() if names]


def signed(share: float) -> str:
    """A difference of shares in points."""
    return f"{100 * share:+z.1f}"


def points(difference: Difference | None) -> str:
    """A difference in points, with its interval."""
    if difference is None:
        return ""
    return f"{signed(difference.mean)} ({signed(difference.low)}, {signed(difference.high)})"


def titled(title: str, *parts: RenderableType) -> Group:
    """A heading, what it heads, and a blank line."""
    return Group(plain(title, "bold"), *parts, "")
