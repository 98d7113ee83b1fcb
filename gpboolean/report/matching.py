"""What ``match`` prints: a user's rule with its metrics, the effect of each term, and its mistakes."""

from collections.abc import Iterator
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from gpboolean.analysis.explanation import blocking_terms, deciding_terms
from gpboolean.analysis.matching import Match
from gpboolean.analysis.summary import metric_rows
from gpboolean.corpus.corpus import Corpus
from gpboolean.model.serialization import to_plain
from gpboolean.report.metrics import query_metric_lines
from gpboolean.report.passages import Mark, passage, span_marks
from gpboolean.report.terminal import plain, rule_text, table
from gpboolean.text.spans import locate
from gpboolean.utils.errors import counted
from gpboolean.utils.labels import labels_of

_PASSAGE_LENGTH = 200
_MAX_OTHER_LABELS = 5


def match_report(match: Match, corpus: Corpus, examples: int) -> RenderableType:
    """Lay out how a rule did, with up to `examples` documents of each kind of mistake."""
    documents = counted(match.metrics.documents, "document")
    return Group(
        rule_text(match.rule),
        Text(),
        Text.assemble("As a query for ", plain(match.target, "bold underline"), f", on {documents}"),
        *query_metric_lines(metric_rows(match.metrics)),
        *_term_effects(match),
        *_mistakes("Wrongly taken", match.false_positives.tolist(), match, corpus, examples),
        *_other_labels(match),
        *_mistakes("Missed", match.false_negatives.tolist(), match, corpus, examples),
    )


def match_as_json(match: Match, corpus: Corpus, examples: int) -> dict[str, Any]:
    """Return `match_report` as data: every mistake by its index from 0, and `examples` of each kind in full."""
    mistakes = {"wrongly_taken": match.false_positives.tolist(), "missed": match.false_negatives.tolist()}
    return {
        "rule": str(match.rule),
        "target": match.target,
        "size": match.rule.size,
        **to_plain(match.metrics),
        "terms": to_plain(match.terms),
        "labels": [row._asdict() for row in match.labels],
        **mistakes,
        "examples": {
            name: [_example_as_json(match, corpus, row) for row in _evenly_spaced(rows, examples)]
            for name, rows in mistakes.items()
        },
    }


def _example_as_json(match: Match, corpus: Corpus, row: int) -> dict[str, Any]:
    terms = list(dict.fromkeys(mark.term for mark in _marks(match, corpus.texts[row])))
    return {"index": row, "label": corpus.labels[row], "terms": terms, "text": corpus.texts[row]}


def _evenly_spaced(rows: list[int], count: int) -> list[int]:
    """Take up to `count` rows from all through the data, which is often sorted by label."""
    if len(rows) <= count:
        return rows
    return [rows[step * len(rows) // count] for step in range(count)]


def _marks(match: Match, text: str) -> list[Mark]:
    """Mark the terms that make the rule match a text, or those that block it."""
    spans = locate(match.analyzer, match.rule.terms, text)
    if match.rule.evaluate(spans.__contains__):
        return span_marks({term: spans[term] for term in deciding_terms(match.rule, spans)}, "for")
    return span_marks({term: spans[term] for term in blocking_terms(match.rule, spans)}, "blocks")


def _term_effects(match: Match) -> list[RenderableType]:
    if len(match.terms) < 2:
        return []
    grid = table("term", "documents", "hits", "wrong matches")
    for effect in match.terms:
        grid.add_row(plain(effect.term), f"{effect.documents:,}", f"{effect.hits:+,}", f"{effect.wrong:+,}")
    return [
        Text(),
        grid,
        Text("Each term adds these hits and wrong matches to what the rest of the rule finds.", "dim"),
    ]


def _mistakes(title: str, rows: list[int], match: Match, corpus: Corpus, examples: int) -> Iterator[RenderableType]:
    shown = _evenly_spaced(rows, examples)
    more = f" ({len(shown):,} shown; --examples N shows more)" if len(shown) < len(rows) else ""
    yield Text()
    yield Text.assemble((f"{title}: {counted(len(rows), 'document')}", "bold"), (more, "dim"))
    if not shown:
        return
    grid = Table.grid(padding=(0, 1))
    grid.add_column(justify="right", style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for row in shown:
        grid.add_row(f"#{row + 1}", _example(match, corpus, row))
    yield grid


def _example(match: Match, corpus: Corpus, row: int) -> Text:
    text = corpus.texts[row]
    line = plain(f"({', '.join(map(str, labels_of(corpus.labels[row])))}) ", "cyan")
    for part in passage(text, _marks(match, text), _PASSAGE_LENGTH):
        if part.role:
            sign = "!" if part.role == "blocks" else ""
            line += plain(f"[{sign}{part.text}]", "bold yellow")
        else:
            line += plain(part.text)
    return line


def _other_labels(match: Match) -> Iterator[Text]:
    others = [row for row in match.labels if row.label != match.target and row.matches]
    if others and len(match.labels) > 2:
        others.sort(key=lambda row: -row.matches)
        listed = ", ".join(f"{row.label} {row.matches:,} of {row.documents:,}" for row in others[:_MAX_OTHER_LABELS])
        yield plain(f"Of other labels it takes most from: {listed}.", "dim")
