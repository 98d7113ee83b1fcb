"""The branches that a class's concepts may hold: its strongest steady terms, and narrowed forms of its words."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from gpboolean.gp.inverted_index import Ids
from gpboolean.rules.term import Term, TermKind
from gpboolean.search.concepts.families import family_weights
from gpboolean.search.concepts.settings import SETTINGS, Problem
from gpboolean.search.concepts.stability import Evidence
from gpboolean.search.teacher import Teacher
from gpboolean.text.shapes import is_phrase
from gpboolean.text.vectors.terms import NO_WORD
from gpboolean.utils.arrays import Flags, Floats, Indices

#: In place of the phrase that a branch excludes.
NOT_NARROWED = -1

# Documents that the teacher is sure of still show that a term matters.
_MIN_DOUBT = 0.05


class Candidates(NamedTuple):
    """A class's branches. Each is ``term`` or ``term AND NOT excluded``; the former come first, the strongest first.

    Attributes
    ----------
    terms, excluded : ndarray
        Columns of the document-term matrix.
    effects, hessians : ndarray
        The teacher's weight for the term, and the Hessian of that weight.
    stability : ndarray
        The share of resamples in which the term has evidence.
    """

    terms: Indices
    excluded: Indices
    effects: Floats
    hessians: Floats
    stability: Floats


def select_candidates(problem: Problem, teacher: Teacher, families: Ids) -> dict[int, Candidates]:
    """Return the candidates of each class that is to get concepts and has a term in its favour."""
    phrases = np.array([is_phrase(term) for term in problem.terms])
    weights = teacher.weights - teacher.weights.mean(axis=1, keepdims=True)
    # A phrase must add something to its words, so it is not credited with their weight.
    effects = np.where(phrases[:, None], weights, family_weights(problem.matrix, families, weights))
    effects[_are_fragments(problem.terms)] = 0
    effects[problem.n_offered or len(effects) :] = 0
    hessians = _hessians(problem, teacher)
    count = max(SETTINGS.candidates, SETTINGS.candidates_per_concept * problem.n_concepts) // len(problem.rule_classes)
    evidence = Evidence(problem)
    candidates = {}
    for label in problem.rule_classes:
        influence = effects[:, label] * np.sqrt(hessians[:, label]) / problem.term_costs
        if problem.given is not None:
            # A word that the label's given concepts count already would be counted twice.
            is_taken = np.isin(families, families[problem.given.columns(label)])
            influence[is_taken] = np.minimum(influence[is_taken], 0)
        ranking = np.argsort(-influence, kind="stable")
        terms = ranking[: min(count, np.count_nonzero(influence > 0))]
        stability = evidence.stability(terms, label)
        kept = np.flatnonzero(stability >= SETTINGS.min_stability)
        if not len(kept):
            continue
        opposed = ranking[-count:]
        opposed = opposed[phrases[opposed]]
        opposed = opposed[evidence.opposition(opposed, label) >= SETTINGS.min_stability]
        narrowed, excluded = _narrowings(problem, terms[kept], opposed, effects[:, label])
        branches = np.r_[kept, kept[narrowed]]
        candidates[label] = Candidates(
            terms=terms[branches],
            excluded=np.r_[np.full(len(kept), NOT_NARROWED), excluded],
            effects=effects[terms[branches], label],
            hessians=hessians[terms[branches], label],
            stability=stability[branches],
        )
    return candidates


def _are_fragments(terms: list[Term]) -> Flags:
    """Tell which terms are prefixes that stop inside a word. ``enjoy*`` reads well in a codebook, and ``gues*`` not."""
    words = {term.text for term in terms if term.kind is TermKind.WORDS}
    return np.array([term.kind is TermKind.PREFIX and term.text not in words for term in terms])


def _hessians(problem: Problem, teacher: Teacher) -> Floats:
    """Return terms by classes: the Hessian of each of the teacher's weights, with the intercept refitted."""
    probabilities = softmax(teacher.scores(problem.matrix), axis=1)
    by_document = probabilities * (1 + _MIN_DOUBT - probabilities)
    hessians = problem.matrix.T @ by_document
    return hessians * np.maximum(1 - hessians / by_document.sum(axis=0), 0)


def _narrowings(problem: Problem, terms: Indices, phrases: Indices, effects: Floats) -> tuple[Indices, Indices]:
    """Find the phrases that undo their main word, as "not funny" does. Return places in `terms`, and the phrases."""
    vectors = problem.vectors
    phrases = phrases[vectors.main_words[phrases] != NO_WORD]
    places, phrase_places = np.nonzero(terms[:, None] == vectors.columns[vectors.main_words[phrases]])
    excluded = phrases[phrase_places]
    undoes = effects[excluded] < -SETTINGS.narrowing_share * effects[terms[places]]
    return places[undoes], excluded[undoes]
