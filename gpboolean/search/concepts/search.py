"""The concept search from end to end: candidates, evolution under purity and evidence, other terms, and names."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gpboolean.model.base import ConceptModel
from gpboolean.model.records import ModelRule, OtherTerm, Training
from gpboolean.rules.rule import Operator, Rule
from gpboolean.search.base import MAX_GENERATIONS, MAX_TERMS
from gpboolean.search.concepts.evolution import Concept, Population, evolve
from gpboolean.search.concepts.naming import central_words, distinct_name
from gpboolean.search.concepts.other_terms import add_other_terms
from gpboolean.search.concepts.problem import Problem
from gpboolean.search.concepts.seeds import grow_seeds
from gpboolean.search.concepts.student import make_student
from gpboolean.search.dataset import Dataset
from gpboolean.search.ensemble import Member
from gpboolean.search.rule_set import RuleSet
from gpboolean.search.search import Finding, Search, nothing_found
from gpboolean.utils.checks import check_integer, check_number
from gpboolean.utils.deadline import out_of_time
from gpboolean.validation.splits import Split

#: The default limit on concepts, or that many for each class if that is more.
CONCEPTS = 60
CONCEPTS_PER_CLASS = 5
#: The default limit on other terms, and how many may in any case be added to given ones.
OTHER_TERMS = 300
MIN_NEW_OTHER_TERMS = 50

_MAX_OTHER_TERMS = 10_000
_MAX_COHERENCE = 1000


@dataclass(frozen=True, kw_only=True)
class ConceptSearch(Search):
    """Finds named lists of similar terms, and other terms beside them. `ConceptClassifier` has the options."""

    max_terms: int = 40
    other_terms: int | None = None
    coherence: float = 1.0
    generations: int = 2

    name = "concepts"
    kind = ConceptModel
    uses_vectors = True
    favours_small_labels = True
    default_prefixes = False
    rules_per_label = 10

    def __post_init__(self) -> None:
        check_integer("max_terms", self.max_terms, 1, MAX_TERMS)
        check_integer("other_terms", self.other_terms or 0, 0, _MAX_OTHER_TERMS)
        check_number("coherence", self.coherence, 0, _MAX_COHERENCE)
        check_integer("generations", self.generations, 0, MAX_GENERATIONS)

    def default_budget(self, n_labels: int) -> int:
        return max(CONCEPTS, CONCEPTS_PER_CLASS * n_labels)

    def for_one_label(self, rank: int, n_labels: int, start: RuleSet, own: RuleSet) -> Self:
        share = len(range(rank, self._room(start), n_labels))
        return replace(self, other_terms=len(own) - own.n_rules + share)

    def find(self, data: Dataset, fixed: RuleSet, budget: int) -> Finding:
        problem = Problem(data, fixed, budget, self.coherence, self.max_terms)
        if not (fixed or any(len(own.columns) for own in problem.candidates.values())):
            raise nothing_found("concept", data)
        everything = Split(np.arange(len(data.y)), np.zeros(0, np.int64))
        student = make_student(problem, everything, data.teacher(), problem.candidates)
        population = Population(student, problem)
        evolve(population, budget, self.generations)

        others: dict[Member, int] = {}
        if room := self._room(fixed):
            others = add_other_terms(problem, student, population.columns(), room)

        student.ensemble.finish()
        entries = _name_concepts(problem, population.concepts)
        for member, column in sorted(others.items(), key=lambda pair: -_importance(pair[0])):
            entries[member] = OtherTerm(Rule(problem.lexicon.terms[column]), data.labels[member.label], {})
        weights = np.array([member.weights for member in entries]).reshape(-1, len(data.labels))
        intercepts = student.ensemble.intercepts
        scale = 1.0 if fixed else student.sharpening(problem)
        rules = RuleSet(self.kind, tuple(entries.values()))
        rules = rules.with_weights(data.labels, scale * weights, scale * (intercepts - intercepts.mean()))
        return Finding(rules, Training(self.name, len(data.y), seed=self.seed, cut_short=out_of_time()))

    def grow(self, data: Dataset, rules: RuleSet, seeds: list[int]) -> dict[int, Rule]:
        return grow_seeds(data, rules, seeds, self.coherence, self.max_terms)

    def _room(self, fixed: RuleSet) -> int:
        """Return how many other terms may be added."""
        n_given = len(fixed) - fixed.n_rules
        if self.other_terms is None:
            return max(OTHER_TERMS - n_given, MIN_NEW_OTHER_TERMS)
        return max(self.other_terms - n_given, 0)


def _importance(member: Member) -> float:
    return member.own_weight * np.sqrt(len(member.rows))


def _name_concepts(problem: Problem, concepts: dict[Member, Concept]) -> dict[Member, ModelRule]:
    """Write the concepts as named rules, the one that says most first, each with its strongest term first."""
    lexicon = problem.lexicon
    data = problem.data
    is_unlabelled = data.terms.columns.matrix[: len(data.y)].getnnz(axis=0) == 0
    entries: dict[Member, ModelRule] = {}
    for member in sorted(concepts, key=_importance, reverse=True):
        places = np.sort(concepts[member].terms)
        columns = problem.columns(member.label, places)
        terms = [lexicon.terms[column] for column in columns]
        words = central_words(terms, problem.purity[member.label].among(places), lexicon.df[columns])
        entries[member] = ModelRule(
            rule=Rule.join(Operator.OR, list(map(Rule, terms))),
            label=data.labels[member.label],
            weights={},
            name=distinct_name(words, {entry.name for entry in entries.values()}),
            evidence=concepts[member].evidence,
            unlabelled_terms=tuple(lexicon.terms[column] for column in columns[is_unlabelled[columns]]),
        )
    return entries
