"""Fitted models: what they hold, and how each kind turns its rules' values into a label."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import compress, pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpboolean._migrations import restore_model
from gpboolean.model.records import ModelRule, Options, OtherTerm, Scope, Training, WordWeights
from gpboolean.model.replacing import check_replaces
from gpboolean.model.serialization import StoredDict, to_document, write_document
from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.mentions import counted_branches
from gpboolean.text.offsets import Span
from gpboolean.text.presence import Presence, Scanner
from gpboolean.text.spans import Locator
from gpboolean.text.token_table import BATCH_DOCUMENTS
from gpboolean.utils.arrays import Flags, Floats
from gpboolean.utils.checks import as_texts, check_number
from gpboolean.utils.errors import InputError, counted
from gpboolean.utils.files import PathLike
from gpboolean.utils.labels import Label, rest_label

#: Documents by rules. A value is true or false, or a count; a rule *fires* where its value is not zero.
RuleValues = NDArray[Any]


class Inputs(NamedTuple):
    """What a model weighs of some texts: their `Model.values`, and its `Scope.trust` in each."""

    values: RuleValues
    trust: Floats


class Decisions(NamedTuple):
    """For each document: its label or None, the confidence in the likeliest label, and the rules that fired.

    A multi-label model gives a list of labels, and its confidence in the list as a whole.
    """

    labels: list[Any]
    confidences: list[float | None]
    fired: list[list[int]]


@dataclass(frozen=True, repr=False)
class Model:
    """Rules with their weights: what `load` returns and what a classifier holds as ``model_``.

    Every model is a `VoteModel`, a `ConceptModel` or a `QueryModel`.

    Attributes
    ----------
    kind : {"vote", "concepts", "query"}
        The name of its class in a file.
    analyzer : Analyzer
        How texts and terms are tokenised.
    labels : tuple
        The labels, as the user wrote them.
    rules : tuple of ModelRule
        The rules, in the order of the report.
    intercepts : tuple of float
        One for each label.
    training : Training
        How the model was fitted, and its metrics.
    words : WordWeights or None
        Unigrams that vote beside the rules.
    target : label or None
        The label that it was trained to tell from all others; the other of its two `labels` is the rest.
    min_confidence : float or None
        The confidence below which the model abstains.
    text_columns, label_column
        The columns that it was trained on.
    word_forms : dict
        With a stemmer, the training words behind each stem of the rules.
    vectors : str or None
        The word vectors that grouped the terms: a name on the hub, a folder's name, a class's name, or "corpus" for
        those learned from the texts. Applying the model does not need them.
    default_label : label or None
        The label of a text that no rule matches, in a model of queries. It comes with no confidence, at any threshold.
    thresholds : tuple of float or None
        In a multi-label model, the probability from which each label is given. For queries it is 0: any match counts.
    options : dict
        The parameters that its classifier was given, as far as they are plain data and no other attribute holds them.
    other_terms : tuple of OtherTerm
        The terms that vote beside a model's concepts.
    scope : Scope or None
        What its training texts were like. A vote is less confident of a text that has unusually few of their words.
    """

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
    word_forms: StoredDict[str, tuple[str, ...]] = field(default_factory=dict)
    vectors: str | None = None
    default_label: Label | None = None
    thresholds: tuple[float, ...] | None = None
    options: Options = field(default_factory=dict)
    other_terms: tuple[OtherTerm, ...] = ()
    scope: Scope | None = None

    kind: ClassVar[str]
    #: What the reports call the rules, and how they say that one label is chosen, or several.
    rules_name: ClassVar[str]
    single_label_sentence: ClassVar[str]
    multi_label_sentence: ClassVar[str]
    #: What one rule is called.
    rule_noun: ClassVar[str] = "rule"
    #: Whether a rule's value is the number of its branches that a text matches, and not just true or false.
    counts_branches: ClassVar[bool] = False
    #: What a rule's weight is called.
    weight_name: ClassVar[str]
    #: Whether a rule that fires gives its label by itself, so that it can be used without the others.
    rules_stand_alone: ClassVar[bool]
    #: How a rule's vote is merged into a label's score.
    combine: ClassVar[np.ufunc]

    def __getstate__(self) -> dict[str, Any]:
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        restore_model(self, state)

    def __repr__(self) -> str:
        return f"<Model: {counted(len(self.rules), self.rule_noun)} for {counted(len(self.labels), 'label')}>"

    def _repr_html_(self) -> str:
        from gpboolean.report.notebook import render_notebook

        return render_notebook(self)

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, in the order of the columns of `predict_proba`."""
        mixed_types = len({type(label) for label in self.labels}) != 1
        return np.array(self.labels, dtype=object if mixed_types else None)

    @property
    def multi_label(self) -> bool:
        """Whether the model gives each text a list of all its labels."""
        return self.thresholds is not None

    @property
    def decision_sentence(self) -> str:
        """How the rules decide, in a reader's words."""
        return self.multi_label_sentence if self.multi_label else self.single_label_sentence

    @property
    def rules_(self) -> list[dict[str, Any]]:
        """One record for each rule, with its statistics; ``pandas.DataFrame(model.rules_)`` is the report."""
        return [entry.as_record() for entry in self.rules]

    @property
    def other_terms_(self) -> list[dict[str, Any]]:
        """One record for each of the `other_terms`, as in `rules_`."""
        return [entry.as_record() for entry in self.other_terms]

    @property
    def voters(self) -> tuple[ModelRule, ...]:
        """The `rules`, and then the `other_terms`."""
        return self.rules + self.other_terms

    @cached_property
    def weights(self) -> Floats:
        """The `voters` by labels: each one's weight for each label."""
        table = [[entry.weights.get(label, 0.0) for label in self.labels] for entry in self.voters]
        return np.array(table, dtype=float).reshape(-1, len(self.labels))

    @property
    def label_intercepts(self) -> dict[Label, float]:
        """Each label's intercept; empty if this kind of model has no use for them."""
        return {}

    @property
    def label_thresholds(self) -> dict[Label, float]:
        """Each label's threshold; empty if this model has no use for them."""
        return {}

    @property
    def unmatched_label(self) -> Label | None:
        """The label to score a text as when the model has none for it at any threshold."""
        return None

    def predict(self, texts: Iterable[str]) -> NDArray[Any]:
        """Predict each text's label: None where the model abstains, or no query matches and there is no default.

        A multi-label model gives a list for each text.
        """
        texts = as_texts(texts)
        labels, _ = self.answers(texts, self.read(texts), self.min_confidence)
        if self.multi_label:
            return np.fromiter(labels, object, len(labels))
        return np.array(labels, dtype=object if None in labels else self.classes_.dtype)

    def predict_proba(self, texts: Iterable[str]) -> Floats:
        """Return the probability of each label, as documents by labels. Rows add up to 1, unless `multi_label`."""
        texts = as_texts(texts)
        return self.trusted_probabilities(texts, self.read(texts))

    def decide(self, texts: Iterable[str], min_confidence: float | None = None) -> Decisions:
        """Predict each text's label, with the confidence and the rules that fired.

        Parameters
        ----------
        texts : iterable of str
        min_confidence : float, optional
            A threshold in place of the model's own.

        Returns
        -------
        Decisions
        """
        texts = as_texts(texts)
        return self.decisions(texts, self.read(texts), min_confidence)

    def transform(self, texts: Iterable[str]) -> RuleValues:
        """Return each rule's value, as documents by rules."""
        values = self.rule_values(self._addends[: len(self.rules)], self.scan(texts))
        return values.astype(np.int32) if self.counts_branches else values

    def explain(self, text: str, min_confidence: float | None = None) -> dict[str, Any]:
        """Explain why one text gets its label, as plain data.

        Parameters
        ----------
        text : str
        min_confidence : float, optional
            A threshold in place of the model's own.

        Returns
        -------
        dict
            ``predicted`` and ``confidence`` are as in `decide`; ``likeliest`` is the label before any threshold.
            Its ``score`` is the sum of ``intercept``, ``words_total`` and the ``contribution`` of each of the
            ``rules`` that fired, which is its weight times its ``count``. ``blocked`` has the rules, or the branches of
            concepts, that a word kept from firing, ``words`` the unigrams or other terms that voted, and ``labels``
            every label's sum, the highest first, with its ``threshold`` in a multi-label model. Each term comes with
            its ``spans`` in the text. ``trust`` multiplies the scores before the softmax, and is below 1 for a text
            with unusually many ``unfamiliar`` words.
        """
        from gpboolean.analysis.explanation import explain

        return explain(self, text, min_confidence)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON. A failure leaves any earlier file whole.

        It replaces no model that a person has changed or corrected, nor a finished one if it was cut short itself.
        """
        if self.analyzer.is_custom:
            raise InputError(
                f"A model file holds no code, so it cannot hold your tokenizer, {self.analyzer.tokenizer}. Store the "
                "estimator with pickle or joblib, or fit it with a named `tokenizer`, such as 'treebank'."
            )
        training = self.training
        check_replaces(path, has_given_rules=training.has_given_rules or training.edited, cut_short=training.cut_short)
        write_document(to_document(self), path)

    # The steps of a prediction, in order.

    def scan(self, texts: Iterable[str], stage: str | None = None) -> Presence:
        """Find which texts have each term of the rules, reporting progress if a `stage` is named."""
        return self._rule_scanner.scan(as_texts(texts), stage)

    def locate(self, text: str) -> dict[Term, list[Span]]:
        """Find where a text has each term of the rules, and each of the `words`."""
        return self._locator.locate(text)

    def values(self, texts: Iterable[str]) -> RuleValues:
        """Return the value of each of the `voters`, as documents by those."""
        return self.fired(self.scan(texts))

    def read(self, texts: list[str], presence: Presence | None = None) -> Inputs:
        """Return the `Inputs` of some texts, from the `presence` of the rules' terms if that is at hand."""
        presence = presence or self.scan(texts)
        if self.scope is None:
            return Inputs(self.fired(presence), np.ones(len(texts)))
        familiarity = presence.familiarity
        if familiarity is None:
            familiarity = Scanner(self.analyzer, (), self.scope.digests).scan(texts).familiarity
        assert familiarity is not None
        return Inputs(self.fired(presence), self.scope.trust(familiarity))

    def fired(self, presence: Presence) -> RuleValues:
        """Return the `values` of texts that were scanned already."""
        return self.rule_values(self._addends, presence)

    @classmethod
    def addends(cls, rule: Rule, analyzer: Analyzer) -> tuple[Rule, ...]:
        """Return the parts of a rule that each add 1 to its value."""
        return counted_branches(rule, analyzer) if cls.counts_branches else (rule,)

    @classmethod
    def rule_values(cls, addends: Sequence[Sequence[Rule]], presence: Presence) -> RuleValues:
        """Evaluate rules, given their `addends`. Fits, scores and statistics all take their values from here."""
        return presence.counts(addends) if cls.counts_branches else presence.fired([rule for (rule,) in addends])

    def word_scores(self, texts: list[str]) -> Floats:
        """Return what the unigrams add to the scores, as documents by labels."""
        scores = np.zeros((len(texts), len(self.labels)))
        if self.words is not None:
            columns = [self.labels.index(label) for label in self.words.labels]
            scanner, weights = self._word_scanner_and_weights
            scores[:, columns] = scanner.totals(texts, weights)
        return scores

    def scores(self, texts: list[str], fired: RuleValues) -> Floats:
        """Return the scores as documents by labels, given the texts' `values`."""
        scores = self.word_scores(texts) + self.intercepts
        # Adding rule by rule, unlike a matrix product, gives a text the same score whatever batch it comes in.
        for rule, label in zip(*np.nonzero(self.weights), strict=True):
            column = scores[:, label]
            self.combine(column, fired[:, rule] * self.weights[rule, label], out=column)
        return scores

    def contributions(self, values: RuleValues) -> Floats:
        """Split one text's scores into rules by labels, given its row of `values`."""
        return values[:, None] * self.weights

    def probabilities(self, scores: Floats) -> Floats:
        """Turn `scores` into probabilities."""
        raise NotImplementedError

    def trusted_probabilities(self, texts: list[str], inputs: Inputs) -> Floats:
        """Do as `predict_proba`, given the texts' `Inputs`."""
        return self.probabilities(self.scores(texts, inputs.values) * inputs.trust[:, None])

    def label_flags(self, scores: Floats) -> Flags:
        """Return which labels a multi-label model gives, as documents by labels."""
        raise NotImplementedError

    def best_labels(self, scores: Floats) -> NDArray[np.intp]:
        """Return the index of each document's likeliest label, or -1 if it has none."""
        raise NotImplementedError

    def confidences(self, scores: Floats) -> Floats:
        """Return the confidence in each document's likeliest label, or in its `label_flags`; 0 if it has none."""
        raise NotImplementedError

    def given_labels(self, scores: Floats) -> Flags:
        """Return documents by labels: those that it gives with no threshold, with the `unmatched_label` for none."""
        if self.multi_label:
            return self.label_flags(scores)
        unmatched = -1 if self.unmatched_label is None else self.labels.index(self.unmatched_label)
        best = self.best_labels(scores)
        return np.where(best < 0, unmatched, best)[:, None] == np.arange(len(self.labels))

    def threshold(self, override: float | None = None) -> float | None:
        """Return the confidence below which the model abstains: its own, unless another is given."""
        return self.min_confidence if override is None else override

    def decisions(self, texts: list[str], inputs: Inputs, min_confidence: float | None = None) -> Decisions:
        """Do as `decide`, given the texts' `Inputs`."""
        labels, confidences = self.answers(texts, inputs, self.threshold(min_confidence))
        fired = inputs.values[:, : len(self.rules)]
        indices = np.nonzero(fired)[1].tolist()
        ends = np.cumsum(np.count_nonzero(fired, axis=1)).tolist()
        return Decisions(labels, confidences, [indices[start:end] for start, end in pairwise([0, *ends])])

    def answers(
        self, texts: list[str], inputs: Inputs, min_confidence: float | None
    ) -> tuple[list[Any], list[float | None]]:
        """Return the predicted labels and their confidences, given the texts' `Inputs`."""
        threshold = min_confidence or 0
        check_number("min_confidence", threshold, 0, 1)
        labels: list[Any] = []
        confidences: list[float | None] = []
        for start in range(0, len(texts), BATCH_DOCUMENTS):
            rows = slice(start, start + BATCH_DOCUMENTS)
            scores = self.scores(texts[rows], inputs.values[rows])
            confidence = self.confidences(scores * inputs.trust[rows, None])
            answers = self._labels_for(scores)
            answers[(confidence > 0) & (confidence < threshold)] = None
            labels += answers.tolist()
            confidences += [value or None for value in confidence.tolist()]
        return labels, confidences

    def _labels_for(self, scores: Floats) -> NDArray[np.object_]:
        if self.multi_label:
            lists = (list(compress(self.labels, flags)) for flags in self.label_flags(scores).tolist())
            return np.fromiter(lists, object, len(scores))
        return np.array([*self.labels, self.default_label], dtype=object)[self.best_labels(scores)]

    @cached_property
    def _addends(self) -> list[tuple[Rule, ...]]:
        return [self.addends(entry.rule, self.analyzer) for entry in self.voters]

    @cached_property
    def _rule_scanner(self) -> Scanner:
        terms = (term for entry in self.voters for term in entry.rule.terms)
        return Scanner(self.analyzer, terms, self.scope.digests if self.scope else ())

    @cached_property
    def _locator(self) -> Locator:
        words = self.words.words if self.words else ()
        return Locator(self.analyzer, (*self._rule_scanner.terms, *words))

    @cached_property
    def _word_scanner_and_weights(self) -> tuple[Scanner, Floats]:
        assert self.words is not None
        return Scanner(self.analyzer, self.words.words), np.array(self.words.weights).T


@dataclass(frozen=True, repr=False)
class VoteModel(Model):
    """A multinomial logistic regression on the rules' values.

    A label's score is its intercept plus each rule's value times its weight, and the probabilities are the softmax of
    the scores times `Scope.trust`. With `multi_label` it is a binary regression for each label, whose score is the
    label's log odds.
    """

    kind = "vote"
    rules_name = "Weighted word rules"
    single_label_sentence = (
        "Each rule that matches a text adds its weight to a label's score, and the highest score wins."
    )
    multi_label_sentence = (
        "Each rule that matches a text adds its weight to its label's log odds. "
        "The text gets every label whose probability reaches that label's threshold."
    )
    weight_name = "weight"
    rules_stand_alone = False
    combine = np.add

    @property
    def label_intercepts(self) -> dict[Label, float]:
        return dict(zip(self.labels, self.intercepts, strict=True))

    @property
    def label_thresholds(self) -> dict[Label, float]:
        return dict(zip(self.labels, self.thresholds or (), strict=False))

    def probabilities(self, scores: Floats) -> Floats:
        return sigmoid(scores) if self.multi_label else softmax(scores)

    def label_flags(self, scores: Floats) -> Flags:
        return self.probabilities(scores) >= np.array(self.thresholds)

    def best_labels(self, scores: Floats) -> NDArray[np.intp]:
        return scores.argmax(axis=1)

    def confidences(self, scores: Floats) -> Floats:
        if self.multi_label:
            return sigmoid(np.where(self.label_flags(scores), scores, -scores)).prod(axis=1)
        return self.probabilities(scores).max(axis=1)


@dataclass(frozen=True, repr=False)
class ConceptModel(VoteModel):
    """A vote of named concepts, in which a rule's value is the number of its `Rule.branches` that a text matches.

    A branch counts once, however often the text repeats it, and together with any branch that covers it.
    """

    kind = "concepts"
    rules_name = "Named concepts"
    single_label_sentence = (
        "A concept adds its weight to its label's score once for each of its terms that a text has, "
        "and the highest score wins."
    )
    multi_label_sentence = (
        "A concept adds its weight to its label's log odds once for each of its terms that a text has. "
        "The text gets every label whose probability reaches that label's threshold."
    )
    rule_noun = "concept"
    counts_branches = True


@dataclass(frozen=True, repr=False)
class QueryModel(Model):
    """Stand-alone queries, of which the most precise that matches a text gives its label.

    A query's weight is its precision in training, and that is also the confidence. A text that no query matches gets
    the `default_label`, if there is one. With a `target`, it is scored as the rest in any case. With `multi_label`,
    a text gets the label of every query that matches it.
    """

    kind = "query"
    rules_name = "Stand-alone word rules"
    single_label_sentence = "Of the rules that match a text, the one that was most precise in training gives the label."
    multi_label_sentence = "A text gets the label of every rule that matches it."
    weight_name = "precision"
    rules_stand_alone = True
    combine = np.maximum

    @property
    def unmatched_label(self) -> Label | None:
        return self.default_label if self.target is None else rest_label(self.labels, self.target)

    def contributions(self, values: RuleValues) -> Floats:
        votes = super().contributions(values)
        if not self.rules:
            return votes
        is_most_precise = np.arange(len(votes))[:, None] == votes.argmax(axis=0)
        return votes * is_most_precise

    def best_labels(self, scores: Floats) -> NDArray[np.intp]:
        return np.where(self.confidences(scores) > 0, scores.argmax(axis=1), -1)

    def label_flags(self, scores: Floats) -> Flags:
        return scores > 0

    def confidences(self, scores: Floats) -> Floats:
        if self.multi_label:
            return np.where(scores > 0, scores, 1).prod(axis=1) * scores.any(axis=1)
        return scores.max(axis=1)

    def probabilities(self, scores: Floats) -> Floats:
        """Give each label its share of the training documents that its query matched, or else of those it did not.

        Where a text has one label, the labels without a query share what is left, and the row is scaled to add up to 1.
        """
        missed = {
            label: query.missed / max(query.documents - query.matches, 1)
            for label, query in self.training.trained_queries.items()
        }
        shares = np.where(scores > 0, scores, [missed.get(label, 0.0) for label in self.labels])
        if self.multi_label:
            return shares
        has_no_query = ~self.weights.any(axis=0)
        left = np.maximum(1 - shares[:, ~has_no_query].sum(axis=1, keepdims=True), 0)
        shares[:, has_no_query] = left / max(has_no_query.sum(), 1)
        shares[~shares.any(axis=1)] = 1
        return shares / shares.sum(axis=1, keepdims=True)


#: The class of each `Model.kind`.
KINDS: dict[str, type[Model]] = {cls.kind: cls for cls in (VoteModel, ConceptModel, QueryModel)}


def as_model(source: Any) -> Model:
    """Return a model itself, or a fitted classifier's."""
    model = getattr(source, "model_", source)
    if not isinstance(model, Model):
        raise InputError(
            f"Expected a model, but got this {type(source).__name__}. Give a classifier that has been fitted, "
            "or a model from gpboolean.load(path)."
        )
    return model


def softmax(scores: Floats) -> Floats:
    """Turn each row of scores into probabilities."""
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def sigmoid(log_odds: Floats) -> Floats:
    """Turn log odds into probabilities."""
    return np.exp(-np.logaddexp(0, -log_odds))
