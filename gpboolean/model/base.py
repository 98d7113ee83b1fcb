"""A fitted model as plain data, and how it scores a text."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpboolean.model.records import ModelRule, Training, WordWeights
from gpboolean.model.schema import to_plain
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.presence import Presence, Scanner
from gpboolean.text.stream import BATCH_DOCUMENTS
from gpboolean.utils.arrays import Floats
from gpboolean.utils.checks import as_texts, check_number
from gpboolean.utils.errors import InputError
from gpboolean.utils.files import PathLike
from gpboolean.utils.labels import Label


class Decisions(NamedTuple):
    """For each document: its label or None, the confidence in the likeliest label, and the rules that fired."""

    labels: list[Label | None]
    confidences: list[float | None]
    fired: list[list[int]]


@dataclass(frozen=True, repr=False)
class Model:
    """Rules with their weights: what `load` returns and what a classifier holds as ``model_``.

    Attributes
    ----------
    kind : {"vote", "query"}
        In a vote, a label's score is its intercept plus the weights of the rules that fire, and the probabilities
        are the softmax of the scores. In a query model the most precise rule that matches gives the label.
    analyzer : Analyzer
        How texts and terms are read.
    labels : tuple
        The labels, as the user wrote them.
    rules : tuple of ModelRule
        The rules, in the order of the report.
    intercepts : tuple of float
        One for each label.
    training : Training
        How it was made, and its figures.
    words : WordWeights or None
        Unigrams that vote beside the rules.
    target : label or None
        The label that it was trained to tell from all others; the other of its two `labels` is the rest.
    min_confidence : float or None
        Below this, `decide` gives no label.
    text_columns, label_column
        The columns that it was trained on.
    word_forms : dict
        With a stemmer, the training words behind each stem of the rules.
    """

    kind: Literal["vote", "query"]
    analyzer: Analyzer
    labels: tuple[Label, ...]
    rules: tuple[ModelRule, ...]
    intercepts: tuple[float, ...]
    training: Training
    words: WordWeights | None = None
    target: Label | None = None
    min_confidence: float | None = None
    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    word_forms: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Model: {len(self.rules)} rules for {len(self.labels)} labels>"

    def _repr_html_(self) -> str:
        # By name, because report/ lies above this package and only a notebook needs it.
        return import_module("gpboolean.report.notebook").short_report(self)

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, in the order of the columns of `predict_proba`."""
        return np.array(self.labels, dtype=None if len(set(map(type, self.labels))) == 1 else object)

    @property
    def rules_(self) -> list[dict[str, Any]]:
        """One record for each rule, with its figures; ``pandas.DataFrame(model.rules_)`` is the report."""
        return [
            {
                "rule": str(entry.rule),
                "label": entry.label,
                "size": entry.rule.size,
                "weight": entry.weight,
                "weights": dict(entry.weights),
                **(to_plain(entry.figures) or {}),
            }
            for entry in self.rules
        ]

    @property
    def labels_without_query(self) -> list[Label]:
        """The labels that were to get a query, and for which none was found."""
        ruled = {entry.label for entry in self.rules}
        return [query.label for query in self.training.queries if query.label not in ruled]

    @property
    def starts_without_rule(self) -> dict[Label, float]:
        """In a vote, the starting score of each label that has no rule of its own."""
        ruled = {entry.label for entry in self.rules}
        starts = zip(self.labels, self.intercepts, strict=True)
        return {label: start for label, start in starts if self.kind == "vote" and label not in ruled}

    @property
    def starting_answer(self) -> tuple[Label, float]:
        """The label that a vote gives when nothing votes, and its confidence."""
        chances = softmax(np.array([self.intercepts], dtype=float))[0]
        return self.labels[int(chances.argmax())], float(chances.max())

    @cached_property
    def weights(self) -> Floats:
        """Rules by labels: what each rule adds to each label's score."""
        table = [[entry.weights.get(label, 0.0) for label in self.labels] for entry in self.rules]
        return np.array(table, dtype=float).reshape(len(self.rules), len(self.labels))

    def threshold(self, override: float | None = None) -> float | None:
        """The confidence below which there is no label: the model's own, unless another is given."""
        return self.min_confidence if override is None else override

    def scan(self, texts: Iterable[str], stage: str | None = None) -> Presence:
        """Which of the texts have each term of the rules."""
        return self._scanner.scan(as_texts(texts), stage)

    def transform(self, texts: Iterable[str]) -> NDArray[np.bool_]:
        """Documents by rules: where each rule is true."""
        return self.fired(self.scan(texts))

    def fired(self, presence: Presence) -> NDArray[np.bool_]:
        """`transform`, for texts that were scanned already."""
        return presence.fired([entry.rule for entry in self.rules])

    def word_scores(self, texts: list[str]) -> Floats:
        """Documents by labels: what the unigrams add to the scores."""
        scores = np.zeros((len(texts), len(self.labels)))
        if self.words is not None:
            scanner, weights = self._words
            scores[:, [self.labels.index(label) for label in self.words.labels]] = scanner.totals(texts, weights)
        return scores

    def scores(self, texts: list[str], fired: NDArray[np.bool_]) -> Floats:
        """Documents by labels: the score of each, given the texts' `transform`."""
        scores = self.word_scores(texts) + self.intercepts
        # Adding rule by rule, unlike a matrix product, gives a text the same score whatever batch it comes in.
        for rule, label in zip(*np.nonzero(self.weights), strict=True):
            vote, column = fired[:, rule] * self.weights[rule, label], scores[:, label]
            (np.maximum if self.kind == "query" else np.add)(column, vote, out=column)
        return scores

    def predict_proba(self, texts: Iterable[str]) -> Floats:
        """Documents by labels: the probability of each."""
        if self.kind == "query":
            raise InputError("A query model has no probabilities. Its `decide` gives the matching rule's precision.")
        texts = as_texts(texts)
        return softmax(self.scores(texts, self.transform(texts)))

    def predict(self, texts: Iterable[str]) -> NDArray[Any]:
        """Each text's label; None where the model is unsure or no query matches."""
        texts = as_texts(texts)
        labels, _ = self.answers(texts, self.transform(texts), self.min_confidence)
        return np.array(labels, dtype=object if None in labels else self.classes_.dtype)

    def decide(self, texts: Iterable[str], min_confidence: float | None = None) -> Decisions:
        """Each text's label and confidence, with the rules that fired. `min_confidence` overrides the model's."""
        texts = as_texts(texts)
        fired = self.transform(texts)
        indices = np.nonzero(fired)[1].tolist()
        ends = [0, *np.cumsum(fired.sum(axis=1)).tolist()]
        labels, confidences = self.answers(texts, fired, self.threshold(min_confidence))
        return Decisions(labels, confidences, [indices[start:end] for start, end in pairwise(ends)])

    def answers(
        self, texts: list[str], fired: NDArray[np.bool_], min_confidence: float | None
    ) -> tuple[list[Label | None], list[float | None]]:
        """The labels and confidences, given the texts' `transform`."""
        check_number("min_confidence", min_confidence or 0, 0, 1)
        options = np.array([*self.labels, None], dtype=object)
        labels: list[Label | None] = []
        confidences: list[float | None] = []
        for start in range(0, len(texts), BATCH_DOCUMENTS):
            rows = slice(start, start + BATCH_DOCUMENTS)
            scores = self.scores(texts[rows], fired[rows])
            sureness = (scores if self.kind == "query" else softmax(scores)).max(axis=1)
            answered = (sureness > 0) & (sureness >= (min_confidence or 0))
            labels += options[np.where(answered, scores.argmax(axis=1), -1)].tolist()
            confidences += [value or None for value in sureness.tolist()]
        return labels, confidences

    def explain(self, text: str, min_confidence: float | None = None) -> dict[str, Any]:
        """Why one text gets its label, as plain data. `min_confidence` overrides the model's.

        Returns
        -------
        dict
            ``predicted`` and ``confidence`` are as in `decide`; ``likeliest`` is the label before any threshold.
            Its ``score`` is the sum of ``intercept``, ``words_total`` and the ``contribution`` of each of the
            ``rules`` that fired. ``blocked`` has the rules that a word kept from firing, ``words`` the unigrams that
            voted, and ``labels`` every label's sum, the highest first. Each term comes with its ``spans`` in the text.
        """
        from gpboolean.model.explanation import explain

        return explain(self, text, min_confidence)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON. A failure leaves any earlier file whole."""
        from gpboolean.model.file import save

        save(self, path)

    @cached_property
    def _scanner(self) -> Scanner:
        return Scanner(self.analyzer, (term for entry in self.rules for term in entry.rule.terms))

    @cached_property
    def _words(self) -> tuple[Scanner, Floats]:
        assert self.words is not None
        return Scanner(self.analyzer, self.words.words), np.array(self.words.weights).T


def softmax(scores: Floats) -> Floats:
    """Each row of scores as probabilities."""
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
