"""The report as one self-contained HTML page."""

from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from importlib.resources import files
from xml.etree.ElementTree import Element

from gpboolean.model.audit import Audit
from gpboolean.model.base import Model
from gpboolean.report.answered import outcome_phrase
from gpboolean.report.doubts import doubts
from gpboolean.report.markup import Child, joined, note, own_words, tag, to_html
from gpboolean.report.page_evidence import errors_section, groups_section, trade_offs_section
from gpboolean.report.page_queries import queries_section
from gpboolean.report.page_rules import rules_section
from gpboolean.report.page_scores import scores_section
from gpboolean.report.terminal import interval, percent
from gpboolean.utils.errors import counted
from gpboolean.validation.metrics import Scores


def render_page(subject: Model | Audit, name: str = "model", data_name: str = "the data given") -> str:
    """The page, which loads nothing and runs no script but its own.

    Parameters
    ----------
    subject : Model or Audit
        A model alone gives its saved figures. An audit gives those of its documents, and quotes some of them.
    name, data_name : str
        What to call the model and the documents.
    """
    audit, model = (subject, subject.model) if isinstance(subject, Audit) else (None, subject)
    scores = audit.outcomes.scores if audit else model.training.held_out or model.training.scores
    sections = list(_sections(model, audit, scores))
    header = tag(
        "header",
        tag("p", "gpboolean model report", class_="kicker"),
        tag("h1", own_words(name)),
        tag("p", _description(model), class_="lede"),
        tag("dl", _tiles(model, scores), class_="tiles"),
        _provenance(model, audit, data_name),
        (tag("p", doubt, class_="callout warning doubt") for doubt in doubts(model)),
        _threshold(model, audit),
    )
    links = tag("nav", (tag("a", title, href=f"#{key}") for key, title, _ in sections), aria_label="Sections")
    main = tag("main", (tag("section", tag("h2", title), content, id=key) for key, title, content in sections))
    style, script = _asset("style", "page.css"), _asset("script", "page.js")
    page = tag("html", _head(name, style, script), tag("body", header, links, main, script), lang="en")
    return f"<!doctype html>\n{to_html(page)}\n"


def _asset(kind: str, name: str) -> Element:
    element = Element(kind)
    element.text = files(__package__).joinpath(name).read_text(encoding="utf-8")
    return element


def _head(name: str, style: Element, script: Element) -> Element:
    style_hash, script_hash = (b64encode(sha256((a.text or "").encode()).digest()).decode() for a in (style, script))
    policy = (
        f"default-src 'none'; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'; "
        "base-uri 'none'; form-action 'none'"
    )
    return tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{name}: model report"),
        style,
    )


def _sections(model: Model, audit: Audit | None, scores: Scores | None) -> Iterator[tuple[str, str, Child]]:
    if scores:
        yield "results", "Results", scores_section(scores)
    if model.training.queries:
        yield "forecast", "Forecast", queries_section(model)
    if audit and audit.groups is not None:
        yield "groups", "Groups", groups_section(audit)
    yield "rules", "Rules", rules_section(model, audit)
    if audit:
        yield "errors", "Confident errors", errors_section(audit)
        yield "trade-offs", "Trade-offs", trade_offs_section(audit)


def _description(model: Model) -> list[Child]:
    job: Child = f"choose among {counted(len(model.labels), 'label')}"
    if model.target is not None:
        job = ["find ", own_words(model.target, "label")]
    elif len(model.labels) == 2:
        job = ["tell ", joined((own_words(label, "label") for label in model.labels), " from ")]
    analyzer, words = model.analyzer, len(model.words.words) if model.words else 0
    remarks = {
        f" Beside them vote {counted(words, 'single word')}, which are not listed.": words,
        f" A term also matches other forms of its word ({analyzer.stem} stems).": analyzer.stem,
        " A term that ends in _NEG matches only after a negation.": analyzer.negation,
        " The search for the rules was cut short.": model.training.cut_short,
    }
    kind = "Stand-alone word rules" if model.rules_stand_alone else "Weighted word rules"
    source = f", from {counted(model.training.documents, 'training document')}."
    return [f"{kind} that ", job, source, [remark for remark, applies in remarks.items() if applies]]


def _tiles(model: Model, scores: Scores | None) -> Iterator[Element]:
    tiles = []
    if scores:
        documents = counted(len(scores.labels), "label")
        if scores.answered < 1:
            documents = f"{percent(1 - scores.answered)} match no rule, and count as wrong"
        tiles += [
            ("Accuracy", percent(scores.accuracy), f"95% interval {interval(scores.accuracy_interval)}"),
            ("Macro-F1", percent(scores.macro_f1), "each label counts alike"),
            ("Documents", f"{scores.documents:,}", documents),
        ]
    terms = counted(sum(entry.rule.size for entry in model.rules), "term")
    for title, figure, remark in [*tiles, ("Rules", f"{len(model.rules):,}", f"{terms} in all")]:
        yield tag("div", tag("dt", title), tag("dd", figure, class_="figure"), tag("dd", remark))


def _provenance(model: Model, audit: Audit | None, data_name: str) -> Element:
    training, data = model.training, own_words(data_name)
    flatter = "They flatter the model, and are no forecast for new texts."
    held_out = (
        f" On held-out documents its accuracy was {percent(training.held_out.accuracy)}." if training.held_out else ""
    )
    if audit is None and training.held_out:
        source: Child = ["The results are from documents unseen in training (", own_words(training.held_out_on), ")."]
        return _callout(
            "Held-out figures.", [source, " The rules' own figures are from the training data, and flatter."]
        )
    if audit is None:
        return _callout("Figures from the training data.", flatter, warning=True)
    if audit.on_training_data:
        same: Child = ["The documents in ", data, " give the same counts as those that the model learned from. "]
        return _callout("Figures from the training data.", [same, flatter, held_out], warning=True)
    doubt = "The model keeps no documents, so it cannot tell whether some of these were among those it learned from."
    other = "" if audit.on_training_data is None else "This is not the training set itself. "
    return _callout(["Figures from ", data, "."], other + doubt)


def _callout(title: Child, text: Child, *, warning: bool = False) -> Element:
    return tag("p", tag("strong", title), " ", text, class_="callout warning" if warning else "callout", id="source")


def _threshold(model: Model, audit: Audit | None) -> Element | None:
    if not model.min_confidence:
        return None
    effect = f": {outcome_phrase(audit.outcomes.at(model.min_confidence))}" if audit else ""
    return note(
        f"In use, the model gives no label below a confidence of {model.min_confidence:g}{effect}. "
        "The other figures here count every document."
    )
