"""The terminal report of `compare`."""

from rich.console import Group, RenderableType
from rich.table import Table

from gpboolean.evaluation.comparison import Comparison
from gpboolean.evaluation.significance import Difference
from gpboolean.report.terminal import plain, table
from gpboolean.utils.errors import counted

_METRIC_NAMES = {"accuracy": "accuracy", "macro_f1": "macro-F1"}


def comparison_report(comparison: Comparison) -> Group:
    """Return the warnings, the table of methods, and the verdict."""
    warnings = [plain(f"Warning: {warning}", "yellow") for warning in comparison.warnings]
    return Group(titled(_title(comparison), *warnings, _methods_table(comparison)), *map(plain, verdict(comparison)))


def verdict(comparison: Comparison) -> list[str]:
    """Return sentences that say which of the differences from the rules are significant."""
    leads = {entry.name: entry.lead for entry in comparison.methods if entry.lead is not None}
    findings = {
        "The rules are significantly better than": [name for name, lead in leads.items() if lead.low > 0],
        "The rules are significantly worse than": [name for name, lead in leads.items() if lead.high < 0],
        "Chance could explain the difference from": [name for name, lead in leads.items() if not lead.real],
    }
    return [f"{finding}: {'; '.join(names)}." for finding, names in findings.items() if names]


def format_points(share: float) -> str:
    """Format a difference of shares in percentage points, with its sign."""
    return f"{100 * share:+z.1f}"


def format_difference(difference: Difference | None) -> str:
    """Format a difference in percentage points, with its confidence interval."""
    if difference is None:
        return ""
    return f"{format_points(difference.mean)} ({format_points(difference.low)}, {format_points(difference.high)})"


def titled(title: str, *parts: RenderableType) -> Group:
    """Put a heading above the parts, and a blank line below."""
    return Group(plain(title, "bold"), *parts, "")


def _title(comparison: Comparison) -> str:
    copies = f" ({counted(comparison.near_duplicates, 'near-duplicate')})" if comparison.near_duplicates else ""
    title = f"{comparison.documents:,} documents{copies}, {len(comparison.labels):,} labels, {comparison.folds} folds"
    if comparison.grouped:
        title += " of whole groups"
    if len(comparison.seeds) > 1:
        title += f", repeated {len(comparison.seeds)} times"
    return title


def _methods_table(comparison: Comparison) -> Table:
    metric = comparison.metric
    other_metric = "macro_f1" if metric == "accuracy" else "accuracy"
    grid = table("", f"{_METRIC_NAMES[metric]} (95%)", "rules' lead (95%)", _METRIC_NAMES[other_metric], "terms")
    for entry in comparison.methods:
        low, high = entry.interval
        grid.add_row(
            entry.name,
            f"{100 * getattr(entry, metric):.1f} ({100 * low:.1f}, {100 * high:.1f})",
            format_difference(entry.lead),
            f"{100 * getattr(entry, other_metric):.1f}",
            f"{entry.terms:,.0f}",
        )
    return grid
