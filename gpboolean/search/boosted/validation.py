"""The final boosted fit, and the validation fits that choose among its candidates and calibrate the one chosen."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gpboolean.gp.simplify import simplify_tree
from gpboolean.gp.trees import map_terminals, pack_used_columns, tree_output
from gpboolean.model.records import Calibration
from gpboolean.search.boosted.boosting import Candidate
from gpboolean.search.boosted.path import fit_candidates
from gpboolean.search.boosted.settings import Problem
from gpboolean.search.model_selection import training_share
from gpboolean.search.teacher import calibrate, effective_weights
from gpboolean.search.training_set import TrainingSet
from gpboolean.text.presence import to_bits
from gpboolean.utils.arrays import Floats, Indices
from gpboolean.utils.deadline import out_of_time
from gpboolean.utils.parallel import Workers
from gpboolean.utils.progress import SearchStage
from gpboolean.validation.calibration import log_loss
from gpboolean.validation.splits import Split


class Result(NamedTuple):
    """The chosen model, and whether a deadline ended the search.

    Attributes
    ----------
    folds : list of tuple
        Each validation split, with its fit's model of the same kind.
    teacher_calibration : Calibration or None
        What those fits show of the teacher.
    """

    model: Candidate
    cut_short: bool
    folds: Sequence[tuple[Split, Candidate]] = ()
    teacher_calibration: Calibration | None = None


def fit_and_select(problem: Problem, splits: list[Split], seed: int, n_jobs: int | None) -> Result:
    """Fit the candidates on all the documents and on each split, and choose the one that validates best."""
    everything = Split(np.flatnonzero(problem.data.weights), np.zeros(0, np.int64))
    jobs: list[tuple[Split, bool, str, int]] = [(everything, bool(splits), SearchStage("Evolving rules"), seed)]
    jobs += [(split, True, f"Validation fit {number}", seed + number) for number, split in enumerate(splits, 1)]
    with Workers((problem,), n_jobs) as workers:
        (final, *folds), teacher_scores = zip(*workers.map(_fit, jobs), strict=True)
    cut_short = out_of_time()
    if cut_short or not splits:
        return Result(final[0], cut_short)

    rows = np.concatenate([split.test for split in splits])
    by_split = [_scores(models, problem, split.test) for split, models in zip(splits, folds, strict=True)]
    validations = [_validate(problem, rows, np.vstack(parts)) for parts in zip(*by_split, strict=True)]
    chosen = _best_candidate(problem, final, validations, len(rows))

    def calibrated(candidates: list[Candidate]) -> Candidate:
        model = candidates[chosen]
        scale = validations[chosen].scale
        return model._replace(
            weights=scale * model.weights, intercepts=scale * model.intercepts + validations[chosen].shifts
        )

    return Result(
        model=_simplify(calibrated(final), problem.data),
        cut_short=False,
        folds=list(zip(splits, map(calibrated, folds), strict=True)),
        teacher_calibration=calibrate(problem.data, rows, np.vstack(teacher_scores)),
    )


def _fit(problem: Problem, split: Split, alternatives: bool, stage: str, seed: int) -> tuple[list[Candidate], Floats]:
    """Return a fit's candidates, and its teacher's scores for the test documents. Only the final fit has none."""
    if len(split.test) and out_of_time():
        return [], np.zeros(0)
    candidates, teacher = fit_candidates(problem, split.train, alternatives=alternatives, seed=seed, stage=stage)
    return candidates, teacher.scores(problem.data.matrix[split.test])


def _validate(problem: Problem, rows: Indices, scores: Floats) -> Calibration:
    """Calibrate and score one kind of candidate on the pooled test documents of the splits."""
    data = problem.data
    if problem.given is None:
        return calibrate(data, rows, scores)
    # Given rules may have seen these documents, and their weights must stay as they are.
    return Calibration(1.0, (0.0,) * data.n_classes, log_loss(scores, data.y[rows], data.weights[rows]))


def _best_candidate(
    problem: Problem, candidates: list[Candidate], validations: list[Calibration], n_tested: int
) -> int:
    """Return the index of the candidate with the least estimated loss plus penalty for its terms."""
    data = problem.data
    # A reader takes in one class's rules at a time.
    term_penalty = problem.term_penalty / effective_weights(data.weights).sum() / (data.n_classes - 1)
    totals = []
    for model, scores, validation in zip(candidates, _scores(candidates, problem), validations, strict=True):
        training_loss = log_loss(scores, data.y, data.weights)
        loss = validation.loss + training_share(n_tested) * (training_loss - validation.loss)
        totals.append(loss + term_penalty * model.size)
    return int(np.argmin(totals))


def _scores(candidates: Sequence[Candidate], problem: Problem, rows: Indices | None = None) -> Iterator[Floats]:
    """Yield each candidate's scores on these documents, or on all, as documents by classes."""
    matrix = problem.data.matrix if rows is None else problem.data.matrix[rows]
    offsets = 0.0 if problem.given is None else problem.given.scores(matrix)
    trees, columns, _ = pack_used_columns([rule.tree for model in candidates for rule in model.rules], matrix)
    in_order = iter(trees)
    for model in candidates:
        outputs = [tree_output(tree, columns, matrix.shape[0]) for tree in islice(in_order, len(model.rules))]
        matches = sparse.csr_matrix(np.reshape(outputs, (-1, matrix.shape[0])))
        yield matches.T @ model.weights + model.intercepts + offsets


def _simplify(model: Candidate, data: TrainingSet) -> Candidate:
    """Simplify each rule by its outputs on the documents."""
    trees, columns, used = pack_used_columns([rule.tree for rule in model.rules], data.matrix)
    rules = []
    for rule, label, tree in zip(model.rules, model.labels, trees, strict=True):
        simpler = simplify_tree(tree, columns, len(data.y), to_bits(data.y == label))
        rules.append(rule._replace(tree=map_terminals(simpler, used)) if len(simpler) else rule)
    return model._replace(rules=rules)
