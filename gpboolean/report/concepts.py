"""A model's concepts on the terminal, laid out as a codebook."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from gpboolean.analysis.summary import Summary, misleading_sentence, out_of_fold
from gpboolean.model.base import Model
from gpboolean.model.records import ModelRule
from gpboolean.report.terminal import plain, rule_text, rule_tree, score_remark
from gpboolean.rules.rule import Rule
from gpboolean.utils.labels import Label, rows_by_label
from gpboolean.utils.templates import percent, signed

# On a wider terminal the statistics would be too far from their names.
_MAX_WIDTH = 100
_INDENT = 5
_OTHER_WEIGHTS = 'After "also" stands what it adds to other labels in the same way.'
_STATISTICS = "Coverage is the share of texts with any term, and precision the share of those with the label"


@dataclass(frozen=True)
class Codebook:
    """The concepts by label, each with its statistics and as many of its leading terms as one line holds.

    Attributes
    ----------
    model : Model
    summary : Summary
    trees : collection of int
        The concepts to draw as trees, numbered from 1.
    all_terms : bool
        Whether to show every term, on as many lines as that takes.
    """

    model: Model
    summary: Summary
    trees: Collection[int] = ()
    all_terms: bool = False

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        width = min(options.max_width, _MAX_WIDTH)
        for label, indices in rows_by_label([entry.label] for entry in self.model.rules).items():
            yield from self._heading(label, width)
            for index in indices:
                yield from self._concept(index + 1, width)
            yield Text()
        if self.model.other_terms:
            yield from self._other_terms(width)

    def legend(self, source: str | None) -> Iterator[Text]:
        """Explain the score, the columns and the mark, given the `source` of the statistics, if there are any."""
        sentences = [
            self.model.decision_sentence,
            _OTHER_WEIGHTS if any(entry.other_weights for entry in self.model.rules) else None,
            f"{_STATISTICS}, in {source}." if source else None,
            self.summary.evidence,
            None if self.all_terms else "--all-terms shows every term, with its forms.",
        ]
        yield Text(" ".join(filter(None, sentences)), "dim")
        if self.summary.unlabelled:
            yield Text(self.summary.unlabelled, "dim")

    def _heading(self, label: Label, width: int) -> Iterator[RenderableType]:
        remark = score_remark(self.model, label)
        if label in self.summary.base_rates:
            remark = f"base rate {percent(self.summary.base_rates[label], digits=0)}, {remark}"
        title = Text.assemble(plain(label, "bold underline"), (f" ({remark})", "dim"))
        columns = Text(self._columns("weight", "coverage", "precision", "out of fold"), "dim")
        if title.cell_len + columns.cell_len > width:
            yield title
            title = Text()
        yield _row(title, columns, width)

    def _concept(self, number: int, width: int) -> Iterator[RenderableType]:
        entry = self.model.rules[number - 1]
        shares = (entry.figures.coverage, entry.figures.precision) if entry.figures else (None, None)
        cells = [*(percent(share, digits=0) for share in shares), out_of_fold(entry.evidence)]
        title = Text.assemble(f"{number:>{_INDENT - 2}}  ", plain(entry.name or "", "bold"))
        yield _row(title, Text(self._columns(signed(entry.weight), *cells)), width)
        branches = [self._branch(entry, branch) for branch in entry.rule.branches]
        lines: list[RenderableType]
        if number in self.trees:
            lines = [rule_tree(entry.rule, entry.unlabelled_terms)]
        elif [branch.plain for branch in branches] == [entry.name]:
            lines = []  # A word that stands alone is its own name.
        elif self.all_terms:
            lines = list(_wrapped(branches, width - _INDENT))
        else:
            lines = [_leading(branches, width - _INDENT)]
        if entry.other_weights:
            lines += self._other_weights(entry, width - _INDENT)
        if misleading := misleading_sentence(entry):
            lines.append(plain(misleading, "yellow"))
        for line in lines:
            yield Padding.indent(line, _INDENT)

    def _branch(self, entry: ModelRule, branch: Rule) -> Text:
        return rule_text(branch, entry.unlabelled_terms, style="", with_forms=self.all_terms)

    def _other_terms(self, width: int) -> Iterator[RenderableType]:
        yield Text.assemble(
            ("Other terms", "bold underline"), (" (each fits no concept, and has its own weight)", "dim")
        )
        for label, indices in rows_by_label([entry.label] for entry in self.model.other_terms).items():
            entries = [self.model.other_terms[index] for index in indices]
            items = [self._branch(entry, entry.rule) + Text(f" {signed(entry.weight)}", "dim") for entry in entries]
            items[0] = plain(f"{label}: ", "bold") + items[0]
            for line in _wrapped(items, width - _INDENT) if self.all_terms else [_leading(items, width - _INDENT)]:
                yield Padding.indent(line, _INDENT)
        yield Text()

    def _other_weights(self, entry: ModelRule, width: int) -> list[Text]:
        """List what the concept adds to other labels' scores, the largest in size first."""
        by_size = sorted(entry.other_weights.items(), key=lambda pair: -abs(pair[1]))
        items = [plain(f"{label} {signed(weight)}", "dim") for label, weight in by_size]
        items[0] = Text("also ", "dim") + items[0]
        return list(_wrapped(items, width)) if self.all_terms else [_leading(items, width)]

    def _columns(self, weight: str, coverage: str, precision: str, evidence: str) -> str:
        columns = f"{weight:>7} {coverage:>8} {precision:>9}"
        return f"{columns} {evidence:>13}" if self.summary.evidence else columns


def _row(title: Text, columns: Text, width: int) -> Table:
    row = Table.grid(expand=True)
    row.width = width
    row.add_column(ratio=1, overflow="fold")
    row.add_column(no_wrap=True)
    row.add_row(title, columns)
    return row


def _leading(branches: list[Text], width: int) -> Text:
    """List the first branches that fit in `width`, and always one, with a count of the rest."""
    line = Text()
    for count in range(1, len(branches) + 1):
        longer = Text(", ").join(branches[:count])
        if count < len(branches):
            longer.append(f" +{len(branches) - count} more", "dim")
        # The whole list, which needs no count, may fit where a part of it does not.
        if count == 1 or longer.cell_len <= width:
            line = longer
    return line


def _wrapped(branches: list[Text], width: int) -> Iterator[Text]:
    """List all the branches, breaking lines only between them so that a phrase stays whole."""
    line = Text()
    for position, branch in enumerate(branches, 1):
        item = branch + "," if position < len(branches) else branch
        if line and line.cell_len + 1 + item.cell_len > width:
            yield line
            line = Text()
        line = Text.assemble(line, " " if line else "", item)
    yield line
