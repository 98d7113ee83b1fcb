"""The final boosted fit, and the validation fits that choose its size, calibrate it and check the teacher."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gpboolean.gp.gplearn_adapter import GenerationDetails
from gpboolean.gp.simplify import simplify_tree
from gpboolean.gp.trees import map_terminals, pack_used_columns, tree_outputs
from gpboolean.search.boosted.boosting import Candidate, RegularisationPath, fit_path
from gpboolean.search.boosted.settings import SETTINGS, Problem
from gpboolean.search.model_selection import NEGLIGIBLE_LOSS, OutOfFoldModel, is_worse, one_standard_error_rule
from gpboolean.text.presence import to_bits
from gpboolean.utils.arrays import Floats
from gpboolean.utils.deadline import out_of_time
from gpboolean.utils.parallel import Workers
from gpboolean.utils.progress import SearchStage
from gpboolean.validation.calibration import calibrated_losses, temperature_scaling
from gpboolean.validation.splits import Split


class Result(NamedTuple):
    """The chosen model, the validation fits' models at the same penalty, and how the final search went."""

    model: Candidate
    out_of_fold_models: list[OutOfFoldModel]
    passes: list[GenerationDetails]
    cut_short: bool


class ValidationFit(NamedTuple):
    """The path of a split's training documents, and each candidate's scores and losses on its test documents."""

    split: Split
    candidates: list[Candidate]
    scores: list[Floats]
    losses: list[Floats]


class _Job(NamedTuple):
    """One fit: a validation fit on the `split`, or without one the final fit."""

    split: Split | None
    stage: str
    seed: int
    distil: bool = True


def fit_and_select(problem: Problem, splits: list[Split], seed: int, n_jobs: int | None) -> Result:
    """Fit the path on all the documents and on each split, and choose the candidate that validates best."""
    path, fits = _run_fits(problem, splits, seed, n_jobs)
    if out_of_time():
        return Result(path.candidates[0], [], path.passes, cut_short=True)
    if not fits:
        return Result(path.candidates[0], [], path.passes, cut_short=False)

    rows = np.concatenate([fit.split.test for fit in fits])
    y = problem.y[rows]
    weights = problem.weights[rows]
    scores = [np.vstack(parts) for parts in zip(*(fit.scores for fit in fits), strict=True)]
    losses = fits[0].losses if len(fits) == 1 else [calibrated_losses(table, y, weights) for table in scores]
    chosen = one_standard_error_rule(losses, SETTINGS.standard_errors)
    while chosen and (_collapses(path, fits, chosen) or _drops_classes(path, chosen)):
        chosen -= 1
    scale, shifts = temperature_scaling(scores[chosen], y, weights)

    def calibrate(model: Candidate) -> Candidate:
        return model._replace(weights=scale * model.weights, intercepts=scale * model.intercepts + shifts)

    out_of_fold_models = []
    for fit in fits:
        model = calibrate(fit.candidates[chosen])
        matches = sparse.csr_matrix(tree_outputs([rule.tree for rule in model.rules], problem.matrix))
        out_of_fold_models.append(OutOfFoldModel(fit.split, matches, model.weights, model.intercepts))
    model = _simplify_pruned(calibrate(path.candidates[chosen]), path.candidates[0], problem)
    return Result(model, out_of_fold_models, path.passes, cut_short=False)


def teacher_misleads(distilled: list[Floats], undistilled: list[Floats]) -> bool:
    """Return whether the best candidate without distillation has clearly lower losses than the best with it."""
    losses = min(distilled, key=np.mean)
    rival = min(undistilled, key=np.mean)
    by_a_margin = rival.mean() < (1 - SETTINGS.undistilled_margin) * losses.mean()
    return by_a_margin and is_worse(losses, rival, SETTINGS.undistilled_standard_errors)


def _run_fits(
    problem: Problem, splits: list[Split], seed: int, n_jobs: int | None
) -> tuple[RegularisationPath, list[ValidationFit]]:
    """Run the final fit and the validation fits. The latter are of no use once the time is up.

    The teacher is linear, so it hides any class that depends on how words combine. The first split is therefore also
    fitted without distillation, and if that is clearly better, so is everything else.
    """
    jobs = [_Job(None, SearchStage("Evolving rules"), seed)]
    for number, split in enumerate(splits, 1):
        jobs.append(_Job(split, f"Validation fit {number}", seed + number))
    with Workers((problem,), n_jobs) as workers:
        if not splits or not problem.max_synthetic:
            path, *fits = workers.map(_run_job, jobs)
            return path, fits
        control = jobs[1]._replace(stage=f"Validation fit {len(jobs)}", distil=False)
        path, *fits, undistilled = workers.map(_run_job, [*jobs, control])
        if not out_of_time() and teacher_misleads(fits[0].losses, undistilled.losses):
            others = [job._replace(distil=False) for job in (jobs[0], *jobs[2:])]
            path, *fits = workers.map(_run_job, others)
            fits.insert(0, undistilled)
        return path, fits


def _run_job(
    problem: Problem, split: Split | None, stage: str, seed: int, distil: bool
) -> RegularisationPath | ValidationFit | None:
    if split is None:
        return fit_path(problem, np.flatnonzero(problem.weights), distil=distil, simplify=True, seed=seed, stage=stage)
    if out_of_time():
        return None
    candidates = fit_path(problem, split.train, distil=distil, simplify=False, seed=seed, stage=stage).candidates
    scores = _candidate_scores(candidates, problem.matrix[split.test])
    losses = [calibrated_losses(table, problem.y[split.test], problem.weights[split.test]) for table in scores]
    return ValidationFit(split, candidates, scores, losses)


def _candidate_scores(candidates: Sequence[Candidate], matrix: sparse.csr_matrix) -> list[Floats]:
    """Return each candidate's scores, as documents by classes."""
    trees = [rule.tree for candidate in candidates for rule in candidate.rules]
    matches = sparse.csc_matrix(tree_outputs(trees, matrix))
    scores = []
    start = 0
    for candidate in candidates:
        end = start + len(candidate.rules)
        scores.append(matches[:, start:end] @ candidate.weights + candidate.intercepts)
        start = end
    return scores


def _collapses(path: RegularisationPath, fits: Sequence[ValidationFit], index: int) -> bool:
    """Return whether a penalty hurt the final fit far more than the others, as when it drops a rule that they kept."""
    own_rise = path.candidates[index].loss - path.candidates[0].loss
    other_rises = [fit.candidates[index].loss - fit.candidates[0].loss for fit in fits]
    return own_rise > SETTINGS.max_loss_ratio * max(*other_rises, NEGLIGIBLE_LOSS)


def _drops_classes(path: RegularisationPath, index: int) -> bool:
    """Return whether pruning has left two classes without a rule, so that nothing tells them apart.

    A few validation documents cannot show what that loses.
    """
    unpruned = path.candidates[0]
    with_rules = len(set(path.candidates[index].labels))
    return with_rules < len(set(unpruned.labels)) and with_rules < len(unpruned.intercepts) - 1


def _simplify_pruned(model: Candidate, unpruned: Candidate, problem: Problem) -> Candidate:
    """Simplify again those rules of the model that pruning has changed."""
    simplified = {rule.tree.tobytes() for rule in unpruned.rules}
    rules = list(model.rules)
    changed = [index for index, rule in enumerate(rules) if rule.tree.tobytes() not in simplified]
    if not changed:
        return model
    trees, columns, used = pack_used_columns([rules[index].tree for index in changed], problem.matrix)
    for index, tree in zip(changed, trees, strict=True):
        simpler = simplify_tree(tree, columns, len(problem.y), to_bits(problem.y == model.labels[index]))
        if len(simpler):
            rules[index] = rules[index]._replace(tree=map_terminals(simpler, used))
    return model._replace(rules=rules)
