"""Rules that are given to a fit, with what is known of the model that they came from."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

from gpboolean.model.base import Model
from gpboolean.model.error_rates import optimism_of
from gpboolean.model.records import ClassWeight, ModelRule, Optimism
from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term
from gpboolean.text.analyzer import Analyzer
from gpboolean.utils.errors import InputError
from gpboolean.utils.labels import Label, find_label
from gpboolean.validation.operating_point import Constraint


@dataclass(frozen=True)
class GivenRule:
    """One given rule.

    Attributes
    ----------
    place : str
        Where it stands, for messages.
    label : label or None
        None leaves it to the documents.
    weights : dict
        Empty if they are to be fitted.
    counts : tuple or None
        Its matches and hits in the documents of the fit that it came from, if it is still as it was there.
    is_seed : bool
        Whether it is to be grown into a full concept.
    name, stability, unlabelled_terms, typed
        As in `ModelRule`.
    """

    rule: Rule
    place: str
    label: Label | None = None
    name: str | None = None
    weights: dict[Label, float] = field(default_factory=dict)
    counts: tuple[int, int] | None = None
    is_seed: bool = False
    stability: float | None = None
    unlabelled_terms: tuple[Term, ...] = ()
    typed: bool = False

    def error(self, cause: object) -> InputError:
        """Return the error for a mistake in this rule."""
        return InputError(f"{self.place}: {cause}")

    def find(self, label: Label, labels: Iterable[Label]) -> Label:
        """Return one of this rule's labels as the documents spell it."""
        try:
            return find_label(label, labels)
        except InputError as error:
            raise self.error(f"{error} If the label is right, add documents that have it.") from error


@dataclass(frozen=True)
class Origin:
    """The model that some rules came from. A fit takes its settings, where it is given none of its own.

    Attributes
    ----------
    documents : int
        How many it was fitted to.
    targets : tuple
        The labels that it was told to learn, if any.
    beta, promise, class_weight
        As in `Training`. Only queries have a beta here.
    kind, analyzer, multi_label, default_label, min_confidence
        As in `Model`.
    """

    kind: str
    documents: int
    analyzer: Analyzer = field(default_factory=Analyzer)
    targets: tuple[Label, ...] = ()
    multi_label: bool = False
    default_label: Label | None = None
    min_confidence: float | None = None
    beta: float | None = None
    promise: Constraint | None = None
    class_weight: ClassWeight = None

    @classmethod
    def of(cls, model: Model) -> Self:
        """Describe a model."""
        targets = model.labels if model.training.chosen_labels else ()
        return cls(
            kind=model.kind,
            documents=model.training.documents,
            analyzer=model.analyzer,
            targets=targets if model.target is None else (model.target,),
            multi_label=model.multi_label,
            default_label=model.default_label,
            min_confidence=model.min_confidence,
            beta=model.training.beta if model.rules_stand_alone else None,
            promise=model.training.promise,
            class_weight=model.training.class_weight,
        )


@dataclass(frozen=True)
class GivenRules:
    """What `read_rules` returns, for a classifier's `rules` parameter.

    Attributes
    ----------
    rules : tuple of GivenRule
    origin : Origin or None
    intercepts : dict
        Those that go with the rules' weights. A label whose rules have changed since has none.
    thresholds : dict
        Those of a multi-label model.
    optimism : tuple of Optimism
        That of the `origin`.
    had_words : bool
        Whether single words voted beside the rules. They are not given.
    """

    rules: tuple[GivenRule, ...]
    origin: Origin | None = None
    intercepts: dict[Label, float] = field(default_factory=dict)
    thresholds: dict[Label, float] = field(default_factory=dict)
    optimism: tuple[Optimism, ...] = ()
    had_words: bool = False

    def __repr__(self) -> str:
        return f"<GivenRules: {len(self.rules):,}>"

    @classmethod
    def from_model(cls, model: Model, source: str = "the given model") -> Self:
        """Take a model's rules, with all that is needed to make the same model again."""
        rules = tuple(_from_entry(entry, f"{source}, rule {number}") for number, entry in enumerate(model.rules, 1))
        intercepts = {} if model.training.edited else model.label_intercepts
        had_words = model.words is not None
        given = cls(rules, Origin.of(model), intercepts, model.label_thresholds, optimism_of(model), had_words)
        return given.without_weights() if had_words else given

    def without_weights(self) -> Self:
        """Return the rules with all their weights left to be fitted."""
        rules = tuple(replace(entry, weights={}, typed=False) for entry in self.rules)
        return replace(self, rules=rules, intercepts={}, thresholds={}, optimism=())

    def for_label(self, label: Label, rest: Label) -> Self:
        """Return a multi-label model's part for one label, as a model of that label against the `rest`."""
        rules = [replace(entry, weights=_only(entry.weights, label)) for entry in self.rules if entry.label == label]
        intercepts = {label: self.intercepts[label], rest: 0.0} if label in self.intercepts else {}
        return replace(self, rules=tuple(rules), intercepts=intercepts, thresholds=_only(self.thresholds, label))


def from_list(rules: Iterable[Any]) -> GivenRules:
    """Take rules, or their texts, that come with nothing else."""
    entries = [
        GivenRule(rule if isinstance(rule, Rule) else Rule.parse(rule), f"Rule {number}")
        for number, rule in enumerate(rules, 1)
    ]
    return GivenRules(tuple(entries))


def _from_entry(entry: ModelRule, place: str) -> GivenRule:
    return GivenRule(
        rule=entry.rule,
        place=place,
        label=entry.label,
        name=entry.name,
        weights=dict(entry.weights),
        counts=None if entry.figures is None else (entry.figures.matches, entry.figures.hits),
        stability=entry.stability,
        unlabelled_terms=entry.unlabelled_terms,
        # A model without statistics has been edited in its file.
        typed=entry.typed or entry.figures is None,
    )


def _only(values: dict[Label, float], label: Label) -> dict[Label, float]:
    return {label: values[label]} if label in values else {}
