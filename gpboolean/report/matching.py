"""How a user's own rule did: its figures, what each term does, and what it wrongly takes and misses."""

from collections.abc import Iterator
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from gpboolean.corpus.corpus import Corpus
from gpboolean.model.matching import Match
from gpboolean.model.reasons import blocking_terms, deciding_terms
from gpboolean.model.schema import to_plain
from gpboolean.report.passages import Mark, Role, passage
from gpboolean.report.queries import figure_lines, figure_rows
from gpboolean.report.rules import rule_text
from gpboolean.report.terminal import plain, table
from gpboolean.text.spans import locate
from gpboolean.utils.errors import counted
from gpboolean.utils.labels import labels_of

_PASSAGE_LENGTH = 200
_MAX_OTHER_LABELS = 5


def match_report(match: Match, corpus: Corpus, examples: int) -> RenderableType:
    """The report, with up to `examples` documents of each kind of mistake."""
    documents = counted(match.figures.documents, "document")
    title = Text.assemble("As a query for ", plain(match.target, "bold underline"), f", on {documents}")
    parts: list[RenderableType] = [rule_text(match.rule), Text(), title, *figure_lines(figure_rows(match.figures))]
    if len(match.terms) > 1:
        legend = Text("Each term adds these hits and wrong matches to what the rest of the rule finds.", "dim")
        parts += [Text(), _term_table(match), legend]
    parts += _mistakes("Wrongly taken", match.wrongly_taken.tolist(), match, corpus, examples)
    parts += _other_labels(match)
    parts += _mistakes("Missed", match.missed.tolist(), match, corpus, examples)
    return Group(*parts)


def match_as_json(match: Match, corpus: Corpus, examples: int) -> dict[str, Any]:
    """The report as ``--json`` gives it: every mistake by its index from 0, and `examples` of each kind in full."""
    mistakes = {"wrongly_taken": match.wrongly_taken.tolist(), "missed": match.missed.tolist()}
    return {
        "rule": str(match.rule),
        "target": match.target,
        "size": match.rule.size,
        **to_plain(match.figures),
        "terms": to_plain(match.terms),
        "labels": [
            {"label": label, "matches": some, "documents": whole} for label, (some, whole) in match.taken.items()
        ],
        **mistakes,
        "examples": {
            kind: [_example(match, corpus, row) for row in _spread(rows, examples)] for kind, rows in mistakes.items()
        },
    }


def _example(match: Match, corpus: Corpus, row: int) -> dict[str, Any]:
    terms = list(dict.fromkeys(mark.term for mark in _marks(match, corpus.texts[row])))
    return {"index": row, "label": corpus.labels[row], "terms": terms, "text": corpus.texts[row]}


def _spread(rows: list[int], count: int) -> list[int]:
    """Up to `count` rows from all through the data, which is often sorted by label."""
    return rows if len(rows) <= count else [rows[step * len(rows) // count] for step in range(count)]


def _marks(match: Match, text: str) -> list[Mark]:
    """The terms that make the rule take a text, or those that keep it from doing so."""
    spans = locate(match.analyzer, match.rule.terms, text)
    taken = match.rule.evaluate(spans.__contains__)
    role: Role = "for" if taken else "blocks"
    terms = (deciding_terms if taken else blocking_terms)(match.rule, spans)
    return [Mark(start, end, role, str(term)) for term in terms for start, end in spans[term]]


def _term_table(match: Match) -> Table:
    grid = table("term", "documents", "hits", "wrong matches")
    for effect in match.terms:
        grid.add_row(plain(effect.term), f"{effect.documents:,}", f"{effect.hits:+,}", f"{effect.wrong:+,}")
    return grid


def _mistakes(title: str, rows: list[int], match: Match, corpus: Corpus, examples: int) -> Iterator[RenderableType]:
    shown = _spread(rows, examples)
    more = f" ({len(shown):,} shown; --examples N shows more)" if len(shown) < len(rows) else ""
    yield from (Text(), Text.assemble((f"{title}: {counted(len(rows), 'document')}", "bold"), (more, "dim")))
    grid = Table.grid(padding=(0, 1))
    grid.add_column(justify="right", style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for row in shown:
        line = plain(f"({', '.join(map(str, labels_of(corpus.labels[row])))}) ", "cyan")
        for part, role in passage(corpus.texts[row], _marks(match, corpus.texts[row]), _PASSAGE_LENGTH):
            marked = f"[{'!' * (role == 'blocks')}{part}]" if role else part
            line += plain(marked, "bold yellow" if role else "")
        grid.add_row(f"#{row + 1}", line)
    if shown:
        yield grid


def _other_labels(match: Match) -> Iterator[Text]:
    others = [(label, *counts) for label, counts in match.taken.items() if label != match.target and counts[0]]
    if others and len(match.taken) > 2:
        most = sorted(others, key=lambda other: -other[1])[:_MAX_OTHER_LABELS]
        listed = ", ".join(f"{label} {some:,} of {whole:,}" for label, some, whole in most)
        yield plain(f"Of other labels it takes most from: {listed}.", "dim")
