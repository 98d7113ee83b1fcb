"""The final boosted fit, and the validation fits that choose among its candidates and calibrate the one chosen."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gpboolean.gp.simplify import simplify_tree
from gpboolean.gp.trees import map_terminals, pack_used_columns, tree_output, tree_outputs
from gpboolean.search.boosted.boosting import Candidate
from gpboolean.search.boosted.path import fit_candidates
from gpboolean.search.boosted.settings import Problem
from gpboolean.search.model_selection import OutOfFoldModel, training_share
from gpboolean.search.teacher import effective_weights
from gpboolean.text.presence import to_bits
from gpboolean.utils.arrays import Floats, Indices
from gpboolean.utils.deadline import out_of_time
from gpboolean.utils.parallel import Workers
from gpboolean.utils.progress import SearchStage
from gpboolean.validation.calibration import log_loss, temperature_scaling
from gpboolean.validation.splits import Split


class Result(NamedTuple):
    """The chosen model, the validation fits' models of the same kind, and whether a deadline ended the search."""

    model: Candidate
    out_of_fold_models: list[OutOfFoldModel]
    cut_short: bool


class _Validation(NamedTuple):
    """One kind of candidate's temperature scaling, and its mean log loss with that on so many documents."""

    scale: float
    shifts: Floats
    loss: float
    documents: int


def fit_and_select(problem: Problem, splits: list[Split], seed: int, n_jobs: int | None) -> Result:
    """Fit the candidates on all the documents and on each split, and choose the one that validates best."""
    jobs: list[tuple[Split | None, bool, str, int]] = [(None, bool(splits), SearchStage("Evolving rules"), seed)]
    jobs += [(split, True, f"Validation fit {number}", seed + number) for number, split in enumerate(splits, 1)]
    with Workers((problem,), n_jobs) as workers:
        final, *folds = workers.map(_fit, jobs)
    cut_short = out_of_time()
    if cut_short or not splits:
        return Result(final[0], [], cut_short)

    validations = _validate(problem, splits, folds)
    chosen = _best_candidate(problem, final, validations)
    validation = validations[chosen]

    def calibrate(model: Candidate) -> Candidate:
        intercepts = validation.scale * model.intercepts + validation.shifts
        return model._replace(weights=validation.scale * model.weights, intercepts=intercepts)

    out_of_fold_models = []
    for split, candidates in zip(splits, folds, strict=True):
        model = calibrate(candidates[chosen])
        matches = sparse.csr_matrix(tree_outputs([rule.tree for rule in model.rules], problem.matrix))
        out_of_fold_models.append(OutOfFoldModel(split, matches, model.weights, model.intercepts))
    return Result(_simplify(calibrate(final[chosen]), problem), out_of_fold_models, cut_short=False)


def _fit(problem: Problem, split: Split | None, alternatives: bool, stage: str, seed: int) -> list[Candidate]:
    """Run a validation fit, which is of no use once the time is up, or without a `split` the final fit."""
    if split is not None and out_of_time():
        return []
    rows = np.flatnonzero(problem.weights) if split is None else split.train
    return fit_candidates(problem, rows, alternatives=alternatives, seed=seed, stage=stage)


def _validate(problem: Problem, splits: list[Split], folds: list[list[Candidate]]) -> list[_Validation]:
    """Calibrate and score each kind of candidate on the pooled test documents of the splits."""
    rows = np.concatenate([split.test for split in splits])
    y = problem.y[rows]
    weights = problem.weights[rows]
    by_split = [_scores(models, problem, split.test) for split, models in zip(splits, folds, strict=True)]
    validations = []
    for parts in zip(*by_split, strict=True):
        scores = np.vstack(parts)
        scale = 1.0
        shifts = np.zeros(problem.n_classes)
        # Given rules may have seen these documents, and their weights must stay as they are.
        if problem.given is None:
            scale, shifts = temperature_scaling(scores, y, weights)
        validations.append(_Validation(scale, shifts, log_loss(scale * scores + shifts, y, weights), len(rows)))
    return validations


def _best_candidate(problem: Problem, candidates: list[Candidate], validations: list[_Validation]) -> int:
    """Return the index of the candidate with the least estimated loss plus penalty for its terms."""
    # A reader takes in one class's rules at a time.
    term_penalty = problem.term_penalty / effective_weights(problem.weights).sum() / (problem.n_classes - 1)
    totals = []
    for model, scores, validation in zip(candidates, _scores(candidates, problem), validations, strict=True):
        training_loss = log_loss(scores, problem.y, problem.weights)
        loss = validation.loss + training_share(validation.documents) * (training_loss - validation.loss)
        totals.append(loss + term_penalty * model.size)
    return int(np.argmin(totals))


def _scores(candidates: Sequence[Candidate], problem: Problem, rows: Indices | None = None) -> Iterator[Floats]:
    """Yield each candidate's scores on these documents, or on all, as documents by classes."""
    matrix = problem.matrix if rows is None else problem.matrix[rows]
    offsets = 0.0 if problem.given is None else problem.given.scores(matrix)
    trees, columns, _ = pack_used_columns([rule.tree for model in candidates for rule in model.rules], matrix)
    in_order = iter(trees)
    for model in candidates:
        outputs = [tree_output(tree, columns, matrix.shape[0]) for tree in islice(in_order, len(model.rules))]
        matches = sparse.csr_matrix(np.reshape(outputs, (-1, matrix.shape[0])))
        yield matches.T @ model.weights + model.intercepts + offsets


def _simplify(model: Candidate, problem: Problem) -> Candidate:
    """Simplify each rule by its outputs on the documents."""
    trees, columns, used = pack_used_columns([rule.tree for rule in model.rules], problem.matrix)
    rules = []
    for rule, label, tree in zip(model.rules, model.labels, trees, strict=True):
        simpler = simplify_tree(tree, columns, len(problem.y), to_bits(problem.y == label))
        rules.append(rule._replace(tree=map_terminals(simpler, used)) if len(simpler) else rule)
    return model._replace(rules=rules)
