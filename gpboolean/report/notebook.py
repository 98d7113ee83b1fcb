"""The short form of the report, which a notebook shows for a fitted model."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from gpboolean.model.base import Model
from gpboolean.model.records import ModelRule
from gpboolean.report import queries
from gpboolean.report.doubts import doubts
from gpboolean.report.markup import Child, own_words, rule_line, tag, to_html
from gpboolean.report.page_queries import size_table
from gpboolean.report.terminal import percent
from gpboolean.utils.errors import counted

_MAX_RULES = 30
_LEFT = "text-align:left"
# Without these, a notebook typesets whatever stands between two dollar signs as mathematics.
_NO_MATHEMATICS = "tex2jax_ignore mathjax_ignore"


def short_report(model: Model) -> str:
    """The model's size, accuracy and rules as a fragment of HTML, which takes on the notebook's own style."""
    numbered = sorted(enumerate(model.rules, 1), key=lambda pair: -(pair[1].figures.hits if pair[1].figures else 0))
    shown = sorted(numbered[:_MAX_RULES], key=lambda pair: pair[0])
    titles = [tag("th", title, style=_LEFT) for title in ("#", "label", "rule")]
    titles += [
        tag("th", title) for title in ["weight"] * (not model.rules_stand_alone) + ["coverage", "precision", "recall"]
    ]
    table = tag("table", tag("thead", tag("tr", titles)), tag("tbody", (_row(model, *pair) for pair in shown)))
    footer = "The rules' figures are from the training data."
    if len(shown) < len(numbered):
        footer += f" These are the {len(shown)} rules that are right most often; rules_ has them all."
    parts = tag("p", _summary(model)), table, tag("p", tag("small", footer))
    return to_html(tag("div", parts, _forecast(model), class_=_NO_MATHEMATICS))


def _summary(model: Model) -> list[Child]:
    training = model.training
    parts: list[Child] = [
        tag("strong", f"{counted(len(model.rules), 'rule')} for {counted(len(model.labels), 'label')}")
    ]
    parts += [f" and {counted(len(model.words.words), 'single word')}"] if model.words else []
    parts += [f", from {counted(training.documents, 'document')}."]
    if training.held_out:
        parts += [f" Held-out accuracy {percent(training.held_out.accuracy)}."]
    elif training.scores:
        parts += [f" Training accuracy {percent(training.scores.accuracy)}, which is no forecast for new texts."]
    parts += [f" No label below a confidence of {model.min_confidence:g}."] if model.min_confidence else []
    return parts + [" The search was cut short."] * training.cut_short + [f" {doubt}" for doubt in doubts(model)]


def _forecast(model: Model) -> Iterator[Element]:
    """For a query model: its promise, whether that was kept, and the table of sizes."""
    training = model.training
    sentences = [queries.promise_sentence(training.promise)] if training.promise else []
    if unseen := queries.held_out(training):
        figures = ", ".join(f"{name} {value}" for name, value, _ in unseen.rows)
        sentences += [f"{unseen.title}: {figures}.", *(remark.text for remark in unseen.remarks)]
    if missing := queries.missing_queries(model):
        sentences.append(missing)
    if sentences:
        yield tag("p", " ".join(sentences))
    if (sizes := size_table(training)) is not None:
        yield from (tag("p", tag("strong", queries.SIZES_TITLE)), sizes)


def _row(model: Model, number: int, entry: ModelRule) -> Element:
    texts = str(number), own_words(entry.label), tag("code", rule_line(entry.rule), style="white-space:normal")
    numbers = [f"{entry.weight:+.2f}"] * (not model.rules_stand_alone)
    numbers += [percent(getattr(entry.figures, name, None)) for name in ("coverage", "precision", "recall")]
    return tag("tr", (tag("td", text, style=_LEFT) for text in texts), (tag("td", text) for text in numbers))
