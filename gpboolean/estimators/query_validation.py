"""Cross-validation of the query search: a search for each label on each fold, and the choice of beta from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gpboolean.gp.trees import Tree, pack_used_columns, tree_output
from gpboolean.model.records import QueryStatistics, SizeStatistics
from gpboolean.search.query.evolution import evolve_queries
from gpboolean.search.query.settings import Plan, TermInfo
from gpboolean.utils.arrays import Indices
from gpboolean.utils.deadline import out_of_time
from gpboolean.utils.labels import Label
from gpboolean.utils.parallel import Workers
from gpboolean.utils.progress import SearchStage, tracked
from gpboolean.validation.operating_point import Constraint, Counts
from gpboolean.validation.retrieval import Retrieval, retrieval_counts
from gpboolean.validation.splits import Split


class QueryFit(NamedTuple):
    """One label's queries from one split, and their counts on its training and test documents, as betas by sizes."""

    trees: list[list[Tree]]
    training: Counts
    testing: Counts
    cut_short: bool


class CrossValidation(NamedTuple):
    """Each label's fit on all the documents, and on each of the splits, by index, that there was time for."""

    plan: Plan
    constraint: Constraint | None
    final: dict[Label, QueryFit]
    folds: dict[int, dict[Label, QueryFit]]

    def choose(self, label: Label, fold: int | None = None, size: int = 0) -> tuple[QueryFit, int]:
        """Return the final fit or a fold's, and the index of the beta to use at one of its sizes.

        A fold's beta is chosen by the other folds alone. Its own results would make any constraint look met.
        """
        fit = self.final[label] if fold is None else self.folds[fold][label]
        if self.constraint is None:
            return fit, 0
        validation = np.zeros_like(fit.testing[:, size])
        for other, fits in self.folds.items():
            if other != fold:
                validation += fits[label].testing[:, size]
        return fit, self.constraint.choose(fit.training[:, size], validation)

    def statistics(self, label: Label) -> QueryStatistics:
        """Return a label's beta, its training metrics, and its cross-validated metrics at each size."""
        fit, beta = self.choose(label)
        trained = Retrieval.from_counts(*fit.training[beta, 0])
        sizes = [self._at_size(label, size) for size in range(len(self.plan.sizes))] if self.folds else []
        return QueryStatistics(label, self.plan.betas[beta], trained, sizes=tuple(reversed(sizes)))

    def _at_size(self, label: Label, size: int) -> SizeStatistics:
        chosen = [self.choose(label, fold, size) for fold in self.folds]
        mean_terms = np.mean([(fit.trees[beta][size] >= 0).sum() for fit, beta in chosen])
        counts = np.sum([fit.testing[beta, size] for fit, beta in chosen], axis=0)
        return SizeStatistics(self.plan.sizes[size], float(mean_terms), Retrieval.from_counts(*counts))


def cross_validate_queries(
    matrix: sparse.csr_matrix,
    positives: dict[Label, Indices],
    term_info: TermInfo,
    plan: Plan,
    constraint: Constraint | None,
    splits: Sequence[Split],
    seed: int,
    n_jobs: int | None,
) -> CrossValidation:
    """Search for all the queries. The final ones come first, so that a deadline costs the folds first."""
    everything = Split(np.arange(matrix.shape[0]), np.zeros(0, np.int64))
    jobs = [(rows, split) for split in (everything, *splits) for rows in positives.values()]
    seeds = np.random.SeedSequence(seed).generate_state(len(jobs)).tolist()
    tasks = ((rows, split, own_seed) for (rows, split), own_seed in zip(jobs, seeds, strict=True))
    with Workers((matrix, term_info, plan), n_jobs) as workers:
        results = list(tracked(SearchStage("Evolving queries"), workers.map(_fit, tasks), len(jobs)))
    in_order = iter(results)
    final = {label: next(in_order) for label in positives}
    folds = {}
    for fold in range(len(splits)):
        fits = {label: next(in_order) for label in positives}
        if all(fit and not fit.cut_short for fit in fits.values()):
            folds[fold] = fits
    return CrossValidation(plan, constraint, final, folds)


def _fit(
    matrix: sparse.csr_matrix, term_info: TermInfo, plan: Plan, positives: Indices, split: Split, seed: int
) -> QueryFit | None:
    is_fold = len(split.test) > 0
    if is_fold and out_of_time():
        return None
    positive = np.zeros(matrix.shape[0], dtype=bool)
    positive[positives] = True
    training_matrix = matrix[split.train] if is_fold else matrix
    trees = evolve_queries(training_matrix, positive[split.train], term_info, plan, seed)
    cut_short = out_of_time()

    packed_trees, columns, _ = pack_used_columns([tree for row in trees for tree in row], matrix)
    training = []
    testing = []
    for tree in packed_trees:
        matched = tree_output(tree, columns, len(positive))
        training.append(retrieval_counts(matched[split.train], positive[split.train]))
        testing.append(retrieval_counts(matched[split.test], positive[split.test]))
    shape = len(plan.betas), len(plan.sizes), 4
    return QueryFit(trees, np.reshape(training, shape), np.reshape(testing, shape), cut_short)
