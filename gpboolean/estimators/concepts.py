"""From texts to a model of concepts."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gpboolean.estimators.boosted import document_budget, presence_of, search_sample
from gpboolean.estimators.task import Task
from gpboolean.estimators.vote import FittedVote, Vote, VoteOptions, nothing_found, to_model
from gpboolean.model.records import Training
from gpboolean.model.warnings import NO_CONCEPT
from gpboolean.search.boosted.transformer import default_rule_count
from gpboolean.search.concepts.search import find_concepts
from gpboolean.search.concepts.settings import SETTINGS, Problem
from gpboolean.search.terms import default_min_df, term_costs
from gpboolean.text.vectors.encoders import CORPUS, Encoder
from gpboolean.text.vectors.terms import TermVectors


class ConceptOptions(NamedTuple):
    """What a fit takes beside the labelled texts. Without an `encoder`, word vectors are learned from the texts."""

    vote: VoteOptions
    encoder: Encoder | None
    unlabelled: list[str]
    n_concepts: int | None
    max_terms: int
    generations: int
    coherence: float
    n_jobs: int | None


def fit_concepts(task: Task, options: ConceptOptions) -> FittedVote:
    """Learn concepts with their weights."""
    seed = options.vote.seed
    sample = search_sample(task, seed)
    unlabelled = _unlabelled_sample(options.unlabelled, sample, seed)
    texts = sample.texts + unlabelled
    vectorizer = options.vote.make_vectorizer(
        max_phrase=SETTINGS.max_phrase,
        prefixes="stem" not in options.vote.vectorizer_params,
        min_df=default_min_df(texts),
    )
    matrix = vectorizer.fit_transform(texts)
    terms = vectorizer.terms_
    # With a target, its concepts alone tell it from the rest.
    rule_classes = list(range(len(task.labels))) if task.target is None else [task.target]
    problem = Problem(
        matrix=matrix,
        y=sample.y,
        weights=sample.weights,
        # They only measure the teacher, which no seed should change.
        splits=sample.validation_folds(SETTINGS.folds, seed=0),
        terms=terms,
        term_costs=term_costs(terms),
        vectors=TermVectors(terms, matrix.getnnz(axis=0), texts, vectorizer.analyzer_, options.encoder, options.n_jobs),
        n_classes=len(task.labels),
        rule_classes=rule_classes,
        n_concepts=options.n_concepts or default_rule_count(len(rule_classes)),
        max_terms=options.max_terms,
        generations=options.generations,
        coherence=options.coherence,
    )
    result = find_concepts(problem, seed)
    if result is None:
        raise nothing_found("concept", vectorizer)
    concepts, intercepts, cut_short = result

    rules = [concept.rule for concept in concepts]
    weights = np.array([concept.weights for concept in concepts]).reshape(-1, len(task.labels))
    vote = Vote(rules, [concept.label for concept in concepts], weights, intercepts)
    training = Training("concepts", len(task.texts), seed, cut_short=cut_short, unlabelled=len(unlabelled))
    if not concepts:
        training = replace(training, notices=(NO_CONCEPT,))
    model = to_model(vote, task, vectorizer.analyzer_, vectorizer.forms_, training)
    entries = tuple(
        replace(entry, name=concept.name, stability=concept.stability, unlabelled_terms=concept.unlabelled_terms)
        for entry, concept in zip(model.rules, concepts, strict=True)
    )
    vectors = CORPUS if options.encoder is None else options.encoder.name
    presence = presence_of(rules, matrix[: len(task.y)], terms) if sample is task else None
    return FittedVote(replace(model, kind="concepts", rules=entries, vectors=vectors), presence)


def _unlabelled_sample(texts: list[str], labelled: Task, seed: int) -> list[str]:
    """Return as many of the texts as a search reads beside the labelled ones."""
    room = max(0, document_budget(labelled.texts + texts, len(labelled.labels)) - len(labelled.texts))
    if len(texts) <= room:
        return texts
    rows = np.random.default_rng(seed).choice(len(texts), room, replace=False)
    return [texts[row] for row in np.sort(rows).tolist()]
