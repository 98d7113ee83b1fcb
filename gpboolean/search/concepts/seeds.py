"""Growing a seed, which is a few of a person's words, into a full concept."""

import numpy as np

from gpboolean.rules.rule import Operator, Rule
from gpboolean.rules.term import Term
from gpboolean.search.concepts.candidates import NOT_NARROWED, select_candidates
from gpboolean.search.concepts.families import find_families
from gpboolean.search.concepts.settings import SETTINGS, Problem
from gpboolean.search.teacher import Teacher


def grow_seeds(problem: Problem, teacher: Teacher, seeds: list[int]) -> dict[int, Rule]:
    """Return each of these given rules with more branches after its own, the most similar first.

    A term joins if it has evidence for the seed's label, is similar to the seed's own words, and is in none of that
    label's concepts. It is never compared with the terms that joined before it, so the idea cannot drift.
    """
    given = problem.given
    assert given is not None
    families = find_families(problem.terms, problem.vectors)
    candidates = select_candidates(problem, teacher, families)
    offers = []
    for seed in seeds:
        own = candidates.get(given.classes[seed])
        if own is None:
            continue
        columns = own.terms[own.excluded == NOT_NARROWED]
        words = np.array([given.column_of[term] for term in given.rules[seed].terms], np.int64)
        centre = problem.vectors.of(words).sum(axis=0)
        similarities = problem.vectors.of(columns) @ centre / max(float(np.linalg.norm(centre)), 1e-9)
        # A family is offered by its strongest term, which comes first.
        _, firsts = np.unique(families[columns], return_index=True)
        offers += [(float(similarities[place]), seed, int(columns[place])) for place in firsts]

    grown = {seed: given.rules[seed] for seed in seeds}
    taken = set()
    for similarity, seed, column in sorted(offers, key=lambda offer: -offer[0]):
        family = given.classes[seed], families[column]
        if similarity < SETTINGS.seed_similarity:
            break
        is_new = family not in taken and not _is_implied(problem.terms[column], grown[seed])
        if is_new and grown[seed].size < problem.max_terms:
            taken.add(family)
            grown[seed] = Rule.join(Operator.OR, [grown[seed], Rule(problem.terms[column])])
    return grown


def _is_implied(term: Term, rule: Rule) -> bool:
    """Return whether the term is a phrase with one of the rule's words, whose texts would then count twice."""
    return any(word == own.text for word in term.text.split() for own in rule.terms)
