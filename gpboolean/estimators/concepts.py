"""From texts to a model of concepts."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gpboolean.estimators.sampling import Sample, document_budget, refit_to_all, search_sample, teacher_of_all
from gpboolean.estimators.task import Task
from gpboolean.estimators.terms import TermMatrix, read_terms
from gpboolean.estimators.vote import FittedVote, Vote, VoteOptions, nothing_found, scan_for, to_model
from gpboolean.model.records import Training
from gpboolean.model.warnings import NO_CONCEPT, NO_ROOM_FOR_UNLABELLED
from gpboolean.rules.rule import Rule
from gpboolean.search.boosted.transformer import default_rule_count
from gpboolean.search.concepts.search import Concept, find_concepts
from gpboolean.search.concepts.seeds import grow_seeds
from gpboolean.search.concepts.settings import SETTINGS, Problem
from gpboolean.search.model_selection import validation_splits
from gpboolean.text.matcher import TermMatcher
from gpboolean.text.presence import Presence
from gpboolean.text.vectors.encoders import CORPUS, Encoder
from gpboolean.text.vectors.terms import TermVectors
from gpboolean.utils.arrays import Floats
from gpboolean.utils.deadline import current_deadline, stop_at
from gpboolean.validation.calibration import temperature_scaling


class ConceptOptions(NamedTuple):
    """What a fit takes beside the labelled texts. Without an `encoder`, word vectors are learned from the texts."""

    encoder: Encoder | None
    unlabelled: list[str]
    max_terms: int
    generations: int
    coherence: float
    n_jobs: int | None


def fit_concepts(own: ConceptOptions, task: Task, options: VoteOptions, base: Vote | None = None) -> FittedVote:
    """Learn concepts with their weights. With a `base`, learn only what to add to its concepts."""
    sample = search_sample(task, options.seed)
    problem, data = _make_problem(own, sample.task, options, base)
    problem, is_teacher_cut_short = (problem, False) if sample.is_whole else _with_teacher_of_all(problem, sample, data)
    vectorizer = data.vectorizer
    result = find_concepts(problem, options.seed)
    if result is None and base is None:
        raise nothing_found("concept", vectorizer)
    concepts, intercepts, cut_short = result or ([], np.array(base and base.intercepts), False)
    cut_short |= is_teacher_cut_short

    vote = _to_vote(concepts, intercepts)
    presence = None
    if sample.is_whole:
        presence = data.presence(vote.rules, len(task.y))
    elif concepts and base is None and not cut_short:
        presence = scan_for(vote.rules, vectorizer.analyzer_, task.texts)
        concepts, intercepts = _refitted(concepts, intercepts, sample, presence)
        vote = _to_vote(concepts, intercepts)
    n_unlabelled = len(data.texts) - len(problem.y)
    training = Training("concepts", len(task.texts), options.seed, cut_short=cut_short, unlabelled=n_unlabelled)
    if not concepts and base is None:
        training = replace(training, notices=(NO_CONCEPT,))
    if own.unlabelled and not n_unlabelled:
        training = replace(training, notices=(*training.notices, NO_ROOM_FOR_UNLABELLED))
    model = to_model(vote, task, vectorizer.analyzer_, vectorizer.forms_, training)
    entries = tuple(
        replace(entry, name=concept.name, stability=concept.stability, unlabelled_terms=concept.unlabelled_terms)
        for entry, concept in zip(model.rules, concepts, strict=True)
    )
    vectors = CORPUS if own.encoder is None else own.encoder.name
    return FittedVote(replace(model, kind="concepts", rules=entries, vectors=vectors), presence)


def grow(own: ConceptOptions, task: Task, options: VoteOptions, given: Vote, seeds: list[int]) -> dict[int, Rule]:
    """Return each of the `seeds`, which are indices of given concepts, as a full concept."""
    return grow_seeds(_make_problem(own, search_sample(task, options.seed).task, options, given)[0], seeds)


def _to_vote(concepts: list[Concept], intercepts: Floats) -> Vote:
    weights = np.array([concept.weights for concept in concepts]).reshape(-1, len(intercepts))
    return Vote([concept.rule for concept in concepts], [concept.label for concept in concepts], weights, intercepts)


def _refitted(
    concepts: list[Concept], intercepts: Floats, sample: Sample, presence: Presence
) -> tuple[list[Concept], Floats]:
    """Fit the weights to all the documents, and drop the concepts that then no longer count for their own label."""
    vote = _to_vote(concepts, intercepts)
    vote = refit_to_all(vote, sample, presence.counts(vote.rules))
    refitted = [concept._replace(weights=row) for concept, row in zip(concepts, vote.weights, strict=True)]
    kept = [concept for concept in refitted if concept.weights[concept.label] > 0]
    if len(kept) < len(refitted):
        return _refitted(kept, vote.intercepts, sample, presence)
    return sorted(kept, key=lambda concept: (concept.label, -concept.weights[concept.label])), vote.intercepts


def _make_problem(
    own: ConceptOptions, task: Task, options: VoteOptions, base: Vote | None
) -> tuple[Problem, TermMatrix]:
    data = read_terms(task, options, SETTINGS.max_phrase, _unlabelled_sample(own.unlabelled, task, options.seed))
    given = None
    if base is not None:
        data, given = data.with_rules(base, counts_branches=True)

    def encode() -> TermVectors:
        df = data.matrix.getnnz(axis=0)
        return TermVectors(data.terms, df, data.texts, data.vectorizer.analyzer_, own.encoder, own.n_jobs)

    # With a target, its concepts alone tell it from the rest.
    rule_classes = list(range(len(task.labels))) if task.target is None else [task.target]
    problem = Problem(
        matrix=data.matrix,
        y=task.y,
        weights=task.weights,
        # They only measure the teacher, which no seed should change.
        splits=task.validation_folds(SETTINGS.folds, seed=0),
        terms=data.terms,
        term_costs=data.costs,
        # Given terms that the vocabulary lacks change all the vectors, so those are for this search alone.
        vectors=task.cached("vectors", encode) if data.terms is data.vectorizer.terms_ else encode(),
        n_classes=len(task.labels),
        rule_classes=rule_classes,
        n_concepts=options.n_rules or default_rule_count(len(rule_classes)),
        max_terms=own.max_terms,
        generations=own.generations,
        coherence=own.coherence,
        given=given,
    )
    return problem, data


def _with_teacher_of_all(problem: Problem, sample: Sample, data: TermMatrix) -> tuple[Problem, bool]:
    """Give the problem a calibrated teacher of all the documents. Return also whether a deadline cut that short."""
    splits = validation_splits(data.matrix, problem.y, problem.weights, problem.splits, min_documents=1, seed=0)
    tested = splits[0].test if splits else np.zeros(0, np.int64)
    matcher = TermMatcher(data.vectorizer.analyzer_, data.terms)
    labelled = data.matrix[: len(problem.y)]
    with stop_at(current_deadline().halfway()):
        teacher, scores, cut_short = teacher_of_all(sample, labelled, matcher, data.costs, tested)
    if splits:
        teacher = teacher.rescaled(*temperature_scaling(scores, problem.y[tested], problem.weights[tested]))
    return problem._replace(teacher=teacher), cut_short


def _unlabelled_sample(texts: list[str], labelled: Task, seed: int) -> list[str]:
    """Return as many of the texts as a search reads beside the labelled ones."""
    room = max(0, document_budget(labelled.texts + texts, len(labelled.labels)) - len(labelled.texts))
    if len(texts) <= room:
        return texts
    rows = np.random.default_rng(seed).choice(len(texts), room, replace=False)
    return [texts[row] for row in np.sort(rows).tolist()]
