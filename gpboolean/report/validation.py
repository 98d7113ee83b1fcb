"""What a methods section reports of a model: its agreement with the labels, and how each concept does."""

from collections.abc import Iterator
from typing import Any

from rich.console import Group
from rich.text import Text

from gpboolean.analysis.audit import Audit
from gpboolean.analysis.summary import agreement_sentence, baseline_sentence, misleading_sentence, precision_phrase
from gpboolean.codebook.writing import markdown_text
from gpboolean.model.base import Model
from gpboolean.report.passages import masked_passage, span_marks
from gpboolean.report.terminal import plain, table
from gpboolean.utils.errors import counted
from gpboolean.utils.templates import interval, percent

_USES = 3
_USE_LENGTH = 120


def concept_table(model: Model) -> Group:
    """Tabulate each concept's precision on the documents that its statistics are from."""
    grid = table("concept", "label", "matches", "precision", left=2)
    for entry in model.rules:
        assert entry.figures is not None
        grid.add_row(
            plain(entry.name), plain(entry.label), f"{entry.figures.matches:,}", precision_phrase(entry.figures)
        )
    return Group(Text("Each concept by itself, with a 95% interval", "bold"), grid)


def concept_records(model: Model) -> list[dict[str, Any]]:
    """Return `concept_table` as data, for any kind of rule."""
    keys = ("name", "label", "matches", "hits", "precision", "precision_interval", "misleading")
    return [{key: record[key] for key in keys} for record in model.rules_]


def appendix(audit: Audit) -> str:
    """Return Markdown to follow a codebook: the validation on some labelled documents, and each rule's uses there."""
    return "\n".join(_appendix_lines(audit))


def _appendix_lines(audit: Audit) -> Iterator[str]:
    scores = audit.outcomes.scores
    source = "that the model learned from, so the figures are optimistic" if audit.on_training_data else "with labels"
    accuracy = f"{percent(scores.accuracy)} (95% interval {interval(scores.accuracy_interval)})"
    sentences = [
        f"The statistics are from {counted(scores.documents, 'document')} {source}.",
        f"Accuracy is {accuracy}, and macro-F1 {percent(scores.macro_f1)}.",
        agreement_sentence(scores),
        baseline_sentence(scores),
    ]
    yield f"\n## Validation\n\n{markdown_text(' '.join(filter(None, sentences)))}\n\n## Uses in context"
    for index, entry in enumerate(audit.model.rules):
        assert entry.figures is not None
        yield f"\n### {markdown_text(entry.name or f'Rule {index + 1}')}\n"
        facts = f"For {entry.label}. It matches {counted(entry.figures.matches, 'document')}"
        facts += f", with a precision of {precision_phrase(entry.figures)}." if entry.figures.matches else "."
        yield markdown_text(" ".join(filter(None, [facts, misleading_sentence(entry)]))) + "\n"
        for example in audit.examples(index, right=None, max_count=_USES):
            parts = masked_passage(audit.outcomes.texts[example.row], span_marks(example.spans, "for"), _USE_LENGTH)
            texts = (("**{}**" if part.role else "{}").format(markdown_text(part.text)) for part in parts)
            labels = ", ".join(map(str, audit.outcomes.sets[example.row]))
            yield f"- ({markdown_text(labels)}) {''.join(texts).strip()}"
    yield ""
