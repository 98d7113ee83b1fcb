"""What the searches behind `RuleClassifier` share: their options, and the way from weight arrays to a `VoteModel`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gpboolean.estimators.task import Task
from gpboolean.model.base import VoteModel
from gpboolean.model.records import ModelRule, Training, WordWeights
from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term, TermKind
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.presence import Presence, Scanner
from gpboolean.text.vectorizer import TermVectorizer
from gpboolean.utils.arrays import Floats
from gpboolean.utils.errors import NothingFoundError

_DECIMALS = 6


@dataclass(frozen=True)
class VoteOptions:
    """What the user set, and what a fit of several labels shares out. A search has defaults for the rest."""

    seed: int
    n_rules: int | None
    with_words: bool
    vectorizer_params: dict[str, Any]
    transformer_params: dict[str, Any]
    #: The most weights that `with_words` gives to pairs of words. It bounds the model's file and its time to load.
    max_pair_weights: int = 300_000

    def make_vectorizer(self, **defaults: Any) -> TermVectorizer:
        """Return a vectoriser with the user's parameters, and these defaults for the others."""
        return TermVectorizer(**defaults | self.vectorizer_params)

    def make_analyzer(self) -> Analyzer:
        """Return how the vectorisers will read text."""
        return analyzer_of(self.make_vectorizer())


class Vote(NamedTuple):
    """Rules with the class that each is for. The weights are rules, or words, by classes."""

    rules: list[Rule]
    classes: list[int]
    weights: Floats
    intercepts: Floats
    words: tuple[Term, ...] = ()
    word_weights: Floats | None = None


class FittedVote(NamedTuple):
    """A search's model, and where the training documents have its terms, if the search has found that out."""

    model: VoteModel
    presence: Presence | None = None


def to_model(vote: Vote, task: Task, analyzer: Analyzer, forms: dict[str, list[str]], training: Training) -> VoteModel:
    """Return the vote as a model. Each label's rules come together, unless rules were given in an order."""
    weights = _on_own_class(vote.weights, vote.classes).round(_DECIMALS).tolist()
    entries = []
    for rule, own, row in zip(vote.rules, vote.classes, weights, strict=True):
        by_label = {task.labels[label]: weight for label, weight in enumerate(row) if weight or label == own}
        entries.append(ModelRule(rule, task.labels[own], by_label))
    if not training.has_given_rules:
        entries.sort(key=lambda entry: task.labels.index(entry.label))
    return VoteModel(
        analyzer=analyzer,
        labels=task.labels,
        rules=tuple(entries),
        intercepts=tuple(vote.intercepts.round(_DECIMALS).tolist()),
        training=training,
        words=_word_weights(vote, task),
        target=None if task.target is None else task.labels[task.target],
        word_forms=used_word_forms(vote.rules, analyzer, forms),
    )


def nothing_found(noun: str, vectorizer: TermVectorizer) -> NothingFoundError:
    """Return the error for a search that found no rule, by whatever `noun` it calls one."""
    rarer_words = " Or allow rarer words (`min_df=1`)." if vectorizer.min_df > 1 else ""
    return NothingFoundError(
        f"The search found no {noun}: no term tells the classes apart. Check that `X` gives the texts and `y` the "
        f"labels, or add documents.{rarer_words}"
    )


def analyzer_of(vectorizer: TermVectorizer) -> Analyzer:
    """Return how a vectoriser will read text, before it is fitted."""
    return Analyzer(vectorizer.tokenizer, vectorizer.stem, bool(vectorizer.negation))


def scan_for(rules: Iterable[Rule], analyzer: Analyzer, texts: list[str]) -> Presence:
    """Find which texts have each term of the rules."""
    return Scanner(analyzer, (term for rule in rules for term in rule.terms)).scan(texts, "Applying rules")


def used_word_forms(
    rules: Iterable[Rule], analyzer: Analyzer, forms: dict[str, list[str]]
) -> dict[str, tuple[str, ...]]:
    """Return those of a vectoriser's `forms` whose stems the rules use."""
    terms = (term for rule in rules for term in rule.terms if term.kind is not TermKind.SHAPE)
    stems = (analyzer.stem_of(token) for term in terms for token in analyzer.term_tokens(term))
    return {stem: tuple(forms[stem]) for stem in stems if stem in forms}


def _on_own_class(weights: Floats, classes: list[int]) -> Floats:
    """With two labels only the difference of the scores counts, so move each row's weights to its own class."""
    if weights.shape[1] != 2:
        return weights
    return (weights - weights[:, ::-1]) * np.eye(2)[classes]


def _word_weights(vote: Vote, task: Task) -> WordWeights | None:
    if vote.word_weights is None:
        return None
    weights = _on_own_class(vote.word_weights, [1] * len(vote.words)).round(_DECIMALS)
    words = np.flatnonzero(weights.any(axis=1))
    labels = np.flatnonzero(weights.any(axis=0))
    if not len(words):
        return None
    return WordWeights(
        words=tuple(vote.words[word] for word in words),
        labels=tuple(task.labels[label] for label in labels),
        weights=tuple(tuple(weights[words, label].tolist()) for label in labels),
    )
