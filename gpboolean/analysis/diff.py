"""What changed between two models: their rules, their weights, and the labels that they give."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from gpboolean.analysis.outcomes import label_sets, score_predictions
from gpboolean.model.base import Model, as_model
from gpboolean.model.records import ModelRule
from gpboolean.rules.term import Term
from gpboolean.utils.checks import as_texts
from gpboolean.utils.errors import InputError
from gpboolean.utils.indicators import from_indicators
from gpboolean.utils.labels import Label, label_key, speller
from gpboolean.validation.metrics import Scores, label_order

# Two rules of a label are one that changed if they share this much of the shorter's terms.
_MIN_SHARED_TERMS = 0.5

_Speller = Callable[[Label], Label]


@dataclass(frozen=True)
class Change:
    """A value before and after. None is one that a model lacks."""

    old: Any
    new: Any


@dataclass(frozen=True)
class RuleChange:
    """A rule that came, went or changed.

    Attributes
    ----------
    status : {"added", "removed", "changed"}
    number, label, name, rule : Change
        Numbers are from 1, as in the reports.
    terms_added, terms_removed : tuple of Term
    weights : dict
        The weights that moved, by label.
    """

    status: Literal["added", "removed", "changed"]
    number: Change
    label: Change
    name: Change
    rule: Change
    terms_added: tuple[Term, ...]
    terms_removed: tuple[Term, ...]
    weights: dict[Label, Change]


@dataclass(frozen=True)
class DocumentChange:
    """A document whose label changed: its index from 0, and whether for the better, if its `truth` is known."""

    row: int
    old: Any
    new: Any
    truth: tuple[Label, ...] | None
    outcome: Literal["better", "worse", "neither"] | None


@dataclass(frozen=True)
class ModelDiff:
    """What `diff_models` found.

    Attributes
    ----------
    settings, intercepts, thresholds : dict
        Those that changed, by name or by label.
    rules, other_terms : list of RuleChange
    unchanged : int
        The rules that are the same in all but their number.
    terms_added, terms_removed : list of Term
        The terms that only one of the models has anywhere.
    documents : int or None
        How many texts were given.
    changed : list of DocumentChange
    scores : Change or None
        The models' `Scores`, if the texts have labels.
    """

    labels_added: list[Label]
    labels_removed: list[Label]
    settings: dict[str, Change]
    rules: list[RuleChange]
    unchanged: int
    other_terms: list[RuleChange]
    terms_added: list[Term]
    terms_removed: list[Term]
    intercepts: dict[Label, Change]
    thresholds: dict[Label, Change]
    documents: int | None = None
    changed: list[DocumentChange] = field(default_factory=list)
    scores: Change | None = None

    @property
    def outcomes(self) -> Counter[str | None]:
        """How many documents changed for the better, for the worse, or neither."""
        return Counter(change.outcome for change in self.changed)

    @property
    def p_value(self) -> float:
        """The chance of so uneven a split of better and worse if the models were equally good, by the sign test."""
        from scipy.stats import binomtest

        trials = self.outcomes["better"] + self.outcomes["worse"]
        return float(binomtest(self.outcomes["better"], trials).pvalue) if trials else 1.0


def diff_models(
    old: Any, new: Any, texts: Iterable[str] | None = None, labels: Sequence[Any] | None = None
) -> ModelDiff:
    """Compare two models.

    Parameters
    ----------
    old, new : Model or fitted classifier
    texts : list of str, optional
        Documents to apply both to.
    labels : list, optional
        Their true labels, or an indicator matrix, to tell which changes are for the better.

    Returns
    -------
    ModelDiff
    """
    old = as_model(old)
    new = as_model(new)
    # Labels are spelled as in the new model, so that 1 from a workbook is the "1" of a CSV file.
    spell = speller(new.labels)
    old_labels = list(map(spell, old.labels))
    changes = _rule_changes(old.rules, new.rules, spell)
    old_terms = _all_terms(old)
    new_terms = _all_terms(new)
    settings = _moved(_settings(old), _settings(new))
    if old.words != new.words:
        settings["weighted_single_words"] = Change(*(len(one.words.words) if one.words else 0 for one in (old, new)))
    labels, _ = from_indicators(labels)
    on_documents = {} if texts is None else _compare_documents(old, new, as_texts(texts), labels, spell)
    return ModelDiff(
        labels_added=[label for label in new.labels if label not in old_labels],
        labels_removed=[label for label in old_labels if label not in new.labels],
        settings=settings,
        rules=[change for change in changes if change is not None],
        unchanged=changes.count(None),
        other_terms=list(filter(None, _rule_changes(old.other_terms, new.other_terms, spell))),
        terms_added=[term for term in new_terms if term not in old_terms],
        terms_removed=[term for term in old_terms if term not in new_terms],
        intercepts=_moved(old.label_intercepts, new.label_intercepts, spell),
        thresholds=_moved(old.label_thresholds, new.label_thresholds, spell),
        **on_documents,
    )


def _moved(old: dict[Any, Any], new: dict[Any, Any], spell: _Speller = str) -> dict[Any, Change]:
    old = {spell(key): value for key, value in old.items()}
    return {key: Change(old.get(key), new.get(key)) for key in old | new if old.get(key) != new.get(key)}


def _settings(model: Model) -> dict[str, Any]:
    return {
        "kind": model.kind,
        "multi_label": model.multi_label,
        "tokenizer": str(model.analyzer.tokenizer),
        "stem": model.analyzer.stem,
        "negation": model.analyzer.negation,
        "target": model.target,
        "default_label": model.default_label,
        "min_confidence": model.min_confidence,
        "training_documents": model.training.documents,
    }


def _all_terms(model: Model) -> dict[Term, None]:
    return dict.fromkeys(term for entry in model.voters for term in entry.rule.terms)


def _pair_rules(old: Sequence[ModelRule], new: Sequence[ModelRule]) -> Iterator[tuple[int | None, int | None]]:
    """Yield each new rule's index with that of the old one that it most resembles, and then the old ones left over."""
    users = defaultdict(list)
    for index, entry in enumerate(old):
        for key in (*entry.rule.terms, entry.name or entry.rule):
            users[key].append(index)
    candidates = []
    for later, entry in enumerate(new):
        for earlier in {index for key in (*entry.rule.terms, entry.name or entry.rule) for index in users[key]}:
            if likeness := _likeness(old[earlier], entry):
                candidates.append((likeness, -earlier, -later))
    partner: dict[int, int] = {}
    left = dict.fromkeys(range(len(old)))
    for _, earlier, later in sorted(candidates, reverse=True):
        if -earlier in left and -later not in partner:
            partner[-later] = -earlier
            del left[-earlier]
    yield from ((partner.get(index), index) for index in range(len(new)))
    yield from ((index, None) for index in left)


def _likeness(old: ModelRule, new: ModelRule) -> tuple[float, ...] | None:
    """Return how surely these are one rule, or None if they are two."""
    shared = len(set(old.rule.terms) & set(new.rule.terms))
    sizes = len(old.rule.terms), len(new.rule.terms)
    same_label = label_key(old.label) == label_key(new.label)
    same_rule = old.rule == new.rule
    same_name = old.name is not None and old.name == new.name
    if not (same_rule or (same_label and (same_name or shared >= _MIN_SHARED_TERMS * min(sizes)))):
        return None
    return same_label, same_rule, same_name, shared / max(sum(sizes) - shared, 1)


def _rule_changes(old: Sequence[ModelRule], new: Sequence[ModelRule], spell: _Speller) -> list[RuleChange | None]:
    return [_rule_change(old, new, *pair, spell) for pair in _pair_rules(old, new)]


def _rule_change(
    old: Sequence[ModelRule], new: Sequence[ModelRule], earlier: int | None, later: int | None, spell: _Speller
) -> RuleChange | None:
    before = None if earlier is None else old[earlier]
    after = None if later is None else new[later]
    old_terms = before.rule.terms if before else ()
    new_terms = after.rule.terms if after else ()
    change = RuleChange(
        status="changed" if before and after else "added" if after else "removed",
        number=Change(*(None if index is None else index + 1 for index in (earlier, later))),
        label=Change(before and spell(before.label), after and after.label),
        name=Change(before and before.name, after and after.name),
        rule=Change(before and before.rule, after and after.rule),
        terms_added=tuple(term for term in new_terms if term not in old_terms),
        terms_removed=tuple(term for term in old_terms if term not in new_terms),
        weights=_moved(before.weights if before else {}, after.weights if after else {}, spell),
    )
    is_same = all(part.old == part.new for part in (change.label, change.name, change.rule)) and not change.weights
    return None if is_same else change


def _compare_documents(
    old: Model, new: Model, texts: list[str], labels: Sequence[Any] | None, spell: _Speller
) -> dict[str, Any]:
    if labels is not None and len(labels) != len(texts):
        raise InputError(f"There are {len(texts):,} texts but {len(labels):,} labels. Give one label for each text.")
    # Lists of labels are judged on the labels of both models, so that one which came or went counts.
    tags = tuple(dict.fromkeys([*new.labels, *map(spell, old.labels)]))
    before, after = (_Predictions(model, texts, labels, tags, spell) for model in (old, new))
    changed = []
    for row, (first, second) in enumerate(zip(before.predicted, after.predicted, strict=True)):
        if set(map(spell, _as_set(first))) == _as_set(second):
            continue
        if labels is None:
            changed.append(DocumentChange(row, first, second, None, None))
            continue
        gain = before.errors(row) - after.errors(row)
        outcome: Any = "better" if gain > 0 else "worse" if gain < 0 else "neither"
        changed.append(DocumentChange(row, first, second, after.sets[row], outcome))
    scores = None if labels is None else Change(before.scores(), after.scores())
    return {"documents": len(texts), "changed": changed, "scores": scores}


def _as_set(predicted: Any) -> set[Any]:
    return set(predicted) if isinstance(predicted, list) else {predicted} - {None}


class _Predictions:
    """A model's labels as it gives them in use, where it may abstain. Its scores count every answer, as all do."""

    def __init__(
        self, model: Model, texts: list[str], labels: Sequence[Any] | None, tags: tuple[Label, ...], spell: _Speller
    ) -> None:
        answers, self._confidences = model.answers(texts, model.read(texts), min_confidence=None)
        if model.multi_label:
            answers = [sorted(map(spell, own), key=label_order) for own in answers]
            model = replace(model, labels=tags)
        abstains = [0 < (confidence or 0) < (model.min_confidence or 0) for confidence in self._confidences]
        self.predicted = [None if is_unsure else own for own, is_unsure in zip(answers, abstains, strict=True)]
        self._tags = tags if model.multi_label else None
        self.sets = [] if labels is None else label_sets(model, labels)
        no_answer: Any = [] if model.multi_label else model.unmatched_label
        self._given = [no_answer if own is None else own for own in self.predicted]
        self._scored = [no_answer if own is None else own for own in answers]

    def errors(self, row: int) -> int:
        if self._tags is None:
            return self._given[row] not in self.sets[row]
        return len(set(self._given[row]) ^ set(self.sets[row]))

    def scores(self) -> Scores:
        return score_predictions(self.sets, self._scored, self._confidences, self._tags)
