"""Running the query search for every label on all the documents and on each fold, and reading off the results."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from gpboolean.estimators.query_task import QueryTask
from gpboolean.gp.bitsets import Bits, pack, pack_columns, unpack
from gpboolean.gp.trees import Nodes, output
from gpboolean.search.query.dataset import Flags, Vocabulary
from gpboolean.search.query.evolution import Plan, evolve_queries
from gpboolean.utils.arrays import Indices
from gpboolean.utils.deadline import Deadline, current_deadline
from gpboolean.utils.labels import Label
from gpboolean.utils.parallel import Workers
from gpboolean.utils.progress import SearchStage, tracked
from gpboolean.validation.operating_point import Counts
from gpboolean.validation.retrieval import count
from gpboolean.validation.splits import Split


class Trial(NamedTuple):
    """One label's queries from one split. The tables are betas by sizes.

    Attributes
    ----------
    training, testing : array
        Each query's counts on the two sides.
    matches : array
        For each beta, the test documents that the largest query takes.
    """

    trees: list[list[Nodes]]
    training: Counts
    testing: Counts
    matches: Bits
    cut_short: bool

    def matched(self, step: int) -> Flags:
        """One row of `matches`, as flags."""
        documents, *_ = self.testing[step, 0]
        return unpack(self.matches[step], int(documents))


class Trials(NamedTuple):
    """Each label's trial on all the documents, and on each of the `splits` that there was time for."""

    final: dict[Label, Trial]
    splits: list[Split]
    folds: dict[Label, list[Trial]]


def run_trials(
    matrix: sparse.csr_matrix,
    task: QueryTask,
    vocabulary: Vocabulary,
    plan: Plan,
    splits: list[Split],
    seed: int,
    n_jobs: int | None,
) -> Trials:
    """Search for all the queries. Those that will be handed in come first, so that a deadline costs the folds first."""
    everything = Split(np.arange(matrix.shape[0]), np.zeros(0, np.int64))
    jobs = [(members, split) for split in (everything, *splits) for members in task.members.values()]
    seeds = np.random.SeedSequence(seed).generate_state(len(jobs)).tolist()
    with Workers((matrix, vocabulary, plan, current_deadline()), n_jobs) as workers:
        results = workers.map(_trial, ((*job, own) for job, own in zip(jobs, seeds, strict=True)))
        found = list(tracked(SearchStage("Evolving queries"), results, len(jobs)))
    width = len(task.members)
    final, *rounds = (found[start : start + width] for start in range(0, len(found), width))
    whole = [fold for fold, trials in enumerate(rounds) if all(trial and not trial.cut_short for trial in trials)]
    folds = {label: [rounds[fold][place] for fold in whole] for place, label in enumerate(task.members)}
    return Trials(dict(zip(task.members, final, strict=True)), [splits[fold] for fold in whole], folds)


def _trial(
    matrix: sparse.csr_matrix,
    vocabulary: Vocabulary,
    plan: Plan,
    deadline: Deadline,
    members: Indices,
    split: Split,
    seed: int,
) -> Trial | None:
    if len(split.test) and deadline.passed:
        return None
    wanted = np.bincount(members, minlength=matrix.shape[0]) > 0
    seen = matrix[split.train] if len(split.test) else matrix
    trees = evolve_queries(seen, wanted[split.train], vocabulary, plan, seed, deadline)
    return _scored(trees, matrix, wanted, split, deadline.passed)


def _scored(trees: list[list[Nodes]], matrix: sparse.csr_matrix, wanted: Flags, split: Split, cut_short: bool) -> Trial:
    """The trial of these trees. Only the columns that they use are packed, so each is renumbered to run on those."""
    betas, sizes = len(trees), len(trees[0])
    used = np.unique(np.concatenate([tree[tree >= 0] for row in trees for tree in row]))
    columns = pack_columns(matrix[:, used])
    counts = np.zeros((2, betas, sizes, 4), np.int64)
    matches = np.zeros((betas, len(split.test)), dtype=bool)
    for step, size in np.ndindex(betas, sizes):
        matched = np.zeros(len(wanted), dtype=bool)
        if len(tree := trees[step][size]):
            matched = output(np.where(tree < 0, tree, used.searchsorted(tree)).astype(np.int32), columns, len(wanted))
        counts[:, step, size] = [count(matched[side], wanted[side]) for side in split]
        if size == 0:
            matches[step] = matched[split.test]
    return Trial(trees, counts[0], counts[1], pack(matches), cut_short)
