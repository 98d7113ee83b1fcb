"""Rules that are given to a fit, with what is known of the model that they came from."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import Any, Self

from gpboolean.model.base import Model
from gpboolean.model.records import Calibration, ClassWeight, Evidence, ModelRule, Options, OtherTerm
from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term
from gpboolean.text.analyzer import Analyzer
from gpboolean.utils.errors import InputError
from gpboolean.utils.labels import Label, find_label
from gpboolean.validation.fingerprint import Fingerprint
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
    is_other_term : bool
        Whether it votes beside the concepts, and is none itself.
    category : str or None
        In another tool's dictionary, its top key. That is its label, if the documents have one of that name.
    name, evidence, unlabelled_terms, typed
        As in `ModelRule`.
    """

    rule: Rule
    place: str
    label: Label | None = None
    name: str | None = None
    weights: dict[Label, float] = field(default_factory=dict)
    counts: tuple[int, int] | None = None
    is_seed: bool = False
    is_other_term: bool = False
    evidence: Evidence | None = None
    unlabelled_terms: tuple[Term, ...] = ()
    typed: bool = False
    category: str | None = None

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
    beta, promise, fingerprint
        As in `Training`. Only queries have a beta here.
    class_weight : str, dict or None
        The parameter of that name, with the labels as text.
    kind, analyzer, multi_label, default_label, min_confidence, vectors, options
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
    fingerprint: Fingerprint | None = None
    vectors: str | None = None
    options: Options = field(default_factory=dict)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"options": {}} | state)  # Older pickles lack it.

    @classmethod
    def of(cls, model: Model) -> Self:
        """Describe a model."""
        options: dict[str, Any] = dict(model.options)
        targets = model.labels if options.pop("target", None) else ()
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
            class_weight=options.pop("class_weight", None),
            fingerprint=model.training.fingerprint,
            vectors=model.vectors,
            options=options,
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
    thresholds, typed_thresholds : dict
        Those of a multi-label model, and those of them that a person has just set.
    had_words : bool
        Whether single words voted beside the rules. They are not given.
    calibrations : dict
        Those of the `origin`'s teacher.
    """

    rules: tuple[GivenRule, ...]
    origin: Origin | None = None
    intercepts: dict[Label, float] = field(default_factory=dict)
    thresholds: dict[Label, float] = field(default_factory=dict)
    had_words: bool = False
    calibrations: dict[Label | None, Calibration] = field(default_factory=dict)
    typed_thresholds: dict[Label, float] = field(default_factory=dict)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"calibrations": {}, "typed_thresholds": {}} | state)  # Older pickles lack them.

    def __repr__(self) -> str:
        return f"<GivenRules: {len(self.rules):,}>"

    @classmethod
    def from_model(cls, model: Model, source: str = "the given model") -> Self:
        """Take a model's rules, with all that is needed to make the same model again."""
        training = model.training
        places = (f"{source}, rule {number}" for number in range(1, len(model.voters) + 1))
        given = cls(
            rules=tuple(map(_from_entry, model.voters, places, repeat(training.edited))),
            origin=Origin.of(model),
            intercepts={} if training.edited else model.label_intercepts,
            thresholds=model.label_thresholds,
            had_words=model.words is not None,
            calibrations=training.calibrations,
        )
        return given.without_weights() if given.had_words else given

    @property
    def other_terms(self) -> list[GivenRule]:
        """The rules that are other terms."""
        return [entry for entry in self.rules if entry.is_other_term]

    def as_seeds(self) -> Self:
        """Return the rules with each concept marked to be grown with similar terms."""
        return replace(self, rules=tuple(replace(entry, is_seed=not entry.is_other_term) for entry in self.rules))

    def with_other_terms(self, limit: int) -> Self:
        """Return the rules with only that many other terms, those with the most hits."""
        by_hits = sorted(self.other_terms, key=lambda entry: -(entry.counts or (0, 0))[1])
        return self.without(by_hits[limit:]).with_free_weights() if by_hits[limit:] else self

    def without(self, entries: Iterable[GivenRule]) -> Self:
        """Return all but some of the rules. Then the intercepts are to be fitted."""
        places = {entry.place for entry in entries}
        kept = tuple(entry for entry in self.rules if entry.place not in places)
        return replace(self, rules=kept, intercepts={}) if places else self

    def with_free_weights(self) -> Self:
        """Return the rules with the weights that nobody typed left to be fitted."""
        rules = tuple(entry if entry.typed else replace(entry, weights={}) for entry in self.rules)
        return replace(self, rules=rules, intercepts={}, thresholds=self.typed_thresholds)

    def without_weights(self) -> Self:
        """Return the rules with all their weights left to be fitted."""
        rules = tuple(replace(entry, weights={}, typed=False) for entry in self.rules)
        return replace(self, rules=rules, intercepts={}, thresholds=self.typed_thresholds, calibrations={})


def from_list(rules: Iterable[Any]) -> GivenRules:
    """Take rules, or their texts, that come with nothing else."""
    entries = [
        GivenRule(rule if isinstance(rule, Rule) else Rule.parse(rule), f"Rule {number}")
        for number, rule in enumerate(rules, 1)
    ]
    return GivenRules(tuple(entries))


def _from_entry(entry: ModelRule, place: str, is_edited: bool) -> GivenRule:
    return GivenRule(
        rule=entry.rule,
        place=place,
        label=entry.label,
        name=entry.name,
        weights=dict(entry.weights),
        counts=None if entry.figures is None else (entry.figures.matches, entry.figures.hits),
        is_other_term=isinstance(entry, OtherTerm),
        evidence=entry.evidence,
        unlabelled_terms=entry.unlabelled_terms,
        typed=entry.typed or is_edited,
    )
