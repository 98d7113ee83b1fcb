"""Cross-validation of the query search: a search for each label on each fold, and the choice of beta and size."""

from collections.abc import Mapping, Sequence
from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gpboolean.gp.trees import Tree, pack_used_columns, tree_output
from gpboolean.model.records import QueryStatistics, SizeStatistics
from gpboolean.search.dataset import Dataset
from gpboolean.search.model_selection import TRAINING_DOCUMENTS
from gpboolean.search.query.catch_all import is_catch_all
from gpboolean.search.query.evolution import Found, evolve_queries
from gpboolean.search.query.settings import SETTINGS, Plan, TermInfo
from gpboolean.text.prefixes import SHORTEST_PREFIX
from gpboolean.utils.arrays import Flags, Indices, row_flags
from gpboolean.utils.deadline import out_of_time
from gpboolean.utils.labels import Label
from gpboolean.utils.parallel import Workers
from gpboolean.utils.progress import SearchStage, tracked
from gpboolean.validation.metrics import f_beta
from gpboolean.validation.operating_point import Constraint, Counts
from gpboolean.validation.retrieval import Retrieval, retrieval_counts
from gpboolean.validation.splits import Split, factorize

_NO_QUERY = np.zeros(0, np.int32)


class QueryFit(NamedTuple):
    """One label's queries from one split, and their counts. All are betas by sizes, from one term up.

    Attributes
    ----------
    training, testing : ndarray
        The counts on the split's two sides.
    repeated, novel : ndarray
        The counts on the training documents that are repeated answers, and on the test documents that are not.
    given : ndarray or None
        Those four counts for the label's given rules, if it has any. All the others then include their matches.
    """

    trees: list[list[Tree]]
    training: Counts
    testing: Counts
    repeated: Counts
    novel: Counts
    cut_short: bool
    given: Counts | None = None

    def n_terms(self, beta: int, size: int) -> int:
        """Count the terms of the query at these indices."""
        return int(np.count_nonzero(self.trees[beta][size] >= 0))


class Choice(NamedTuple):
    """A chosen query, the beta and the limit on terms that gave it, and its metrics in training."""

    tree: Tree
    beta: float
    max_terms: int
    trained: Retrieval


class CrossValidation(NamedTuple):
    """Each label's fit on all the documents, and on each of the splits, by index, that there was time for."""

    plan: Plan
    constraint: Constraint | None
    final: dict[Label, QueryFit]
    folds: dict[int, dict[Label, QueryFit]]

    def choose(self, label: Label, fold: int | None = None) -> Choice:
        """Return the final query, or a fold's.

        A fold's query is chosen by the other folds alone. Its own results would flatter the held-out metrics.
        """
        fit = self.final[label] if fold is None else self.folds[fold][label]
        others = [fits[label] for other, fits in self.folds.items() if other != fold]
        size = self._best_size(fit, others)
        if size is None:
            assert fit.given is not None
            return Choice(_NO_QUERY, self.plan.betas[0], 0, Retrieval.from_counts(*fit.given[0]))
        beta = self._best_beta(fit, others, size)
        trained = Retrieval.from_counts(*fit.training[beta, size])
        return Choice(fit.trees[beta][size], self.plan.betas[beta], size + 1, trained)

    def statistics(self, label: Label) -> QueryStatistics:
        """Return what was chosen for a label, and its cross-validated metrics at the sizes of the table."""
        choice = self.choose(label)
        if not self.folds or self.final[label].given is not None:
            return QueryStatistics(label, choice.beta, choice.trained)
        sizes = tuple(self._at_limit(label, limit) for limit in reversed(self.plan.sizes))
        chosen = self._at_limit(label, choice.max_terms)
        return QueryStatistics(label, choice.beta, choice.trained, sizes=sizes, chosen_size=chosen)

    def _at_limit(self, label: Label, max_terms: int) -> SizeStatistics:
        size = max_terms - 1
        chosen = self._with_betas([fits[label] for fits in self.folds.values()], size)
        mean_terms = np.mean([fit.n_terms(beta, size) for fit, beta in chosen])
        counts = np.sum([fit.testing[beta, size] for fit, beta in chosen], axis=0)
        return SizeStatistics(max_terms, float(mean_terms), Retrieval.from_counts(*counts))

    def _best_size(self, fit: QueryFit, folds: list[QueryFit]) -> int | None:
        """Return the size whose query has the best expected metric, less a penalty for each term.

        Return None if the label's given rules do best alone.
        """
        counts = []
        n_terms = []
        if fit.given is not None:
            training, _, repeated, _ = fit.given
            novel = sum(fold.given[3] for fold in folds if fold.given is not None)
            counts.append(repeated + training * TRAINING_DOCUMENTS / training[0] + novel)
            n_terms.append(0)
        for size in range(self.plan.sizes[0]):
            beta = self._best_beta(fit, folds, size)
            training = fit.training[beta, size]
            # New texts will repeat the repeated answers, so there the training documents are the fair test.
            own = fit.repeated[beta, size] + training * TRAINING_DOCUMENTS / training[0]
            counts.append(own + sum(fold.novel[index, size] for fold, index in self._with_betas(folds, size)))
            n_terms.append(fit.n_terms(beta, size))
        if self.constraint is None:
            scores = [f_beta(hits, matches, positives, self.plan.betas[0]) for _, positives, matches, hits in counts]
        else:
            scores = self.constraint.scores(np.array(counts)).tolist()
        penalty = SETTINGS.word_penalty(fit.training[0, 0, 1])
        # An empty tree stands for no query, and is the last resort.
        fitness = np.where(n_terms, scores - penalty * np.array(n_terms), -np.inf)
        if fit.given is None:
            return int(fitness.argmax())
        # By the one-standard-error rule, so that a model in use changes only for a clear gain.
        standard_error = sqrt(scores[0] * (1 - scores[0]) / counts[0][1]) if 0 < scores[0] < 1 else 0
        return None if scores[0] + standard_error >= fitness.max() else int(fitness.argmax()) - 1

    def _best_beta(self, fit: QueryFit, folds: list[QueryFit], size: int) -> int:
        if self.constraint is None:
            return 0
        validation = sum((fold.testing[:, size] for fold in folds), np.zeros_like(fit.testing[:, size]))
        return self.constraint.choose(fit.training[:, size], validation)

    def _with_betas(self, folds: list[QueryFit], size: int) -> list[tuple[QueryFit, int]]:
        """Pair each fold with the beta that the others choose for it."""
        return [(fit, self._best_beta(fit, [other for other in folds if other is not fit], size)) for fit in folds]


def cross_validate_queries(
    data: Dataset,
    plan: Plan,
    constraint: Constraint | None,
    splits: Sequence[Split],
    covered: Mapping[Label, Flags],
    seed: int,
    n_jobs: int | None,
) -> CrossValidation:
    """Search for all the queries. The final ones come first, so that a deadline costs the folds first.

    `covered` has the documents that given rules match, for the labels that have any.
    """
    vectorizer, terms, costs, matrix, _ = data.terms.columns
    families = factorize(term.text.partition(" ")[0][:SHORTEST_PREFIX] for term in terms)
    term_info = TermInfo(costs, families, vectorizer.min_df)
    positives = {label: data.positives[label] for label in data.rule_labels}
    everything = Split(np.arange(matrix.shape[0]), np.zeros(0, np.int64))
    jobs = [(rows, covered.get(label), split) for split in (everything, *splits) for label, rows in positives.items()]
    seeds = np.random.SeedSequence(seed).generate_state(len(jobs)).tolist()
    tasks = ((*job, own_seed) for job, own_seed in zip(jobs, seeds, strict=True))
    with Workers((matrix, data.repeated_answers(), term_info, plan), n_jobs) as workers:
        results = list(tracked(SearchStage("Evolving queries"), workers.map(_fit, tasks), len(jobs)))
    in_order = iter(results)
    final = {label: next(in_order) for label in positives}
    folds = {}
    for fold in range(len(splits)):
        fits = {label: next(in_order) for label in positives}
        if all(fit and not fit.cut_short for fit in fits.values()):
            folds[fold] = fits
    return CrossValidation(plan, constraint, final, folds)


def catch_all_labels(validation: CrossValidation, data: Dataset) -> list[Label]:
    """Return the labels whose queries are catch-alls. A constraint may call for such a query, so under one, none."""
    if validation.constraint is not None:
        return []
    choices = {label: validation.choose(label) for label in data.rule_labels}
    trees, columns, _ = pack_used_columns([choice.tree for choice in choices.values()], data.terms.columns.matrix)
    labels = []
    for (label, choice), tree in zip(choices.items(), trees, strict=True):
        if len(tree) and is_catch_all(tree, columns, data.has_label(label), choice.beta):
            labels.append(label)
    return labels


def _fit(
    matrix: sparse.csr_matrix,
    is_repeated: Flags,
    term_info: TermInfo,
    plan: Plan,
    positives: Indices,
    covered: Flags | None,
    split: Split,
    seed: int,
) -> QueryFit | None:
    is_fold = len(split.test) > 0
    if is_fold and out_of_time():
        return None
    positive = row_flags(positives, matrix.shape[0])
    is_covered = np.zeros(len(positive), bool) if covered is None else covered
    rows = split.train[~is_covered[split.train]]
    _, _, matches, hits = retrieval_counts(is_covered[split.train], positive[split.train])
    training_matrix = matrix[rows] if len(rows) < len(positive) else matrix
    trees = evolve_queries(training_matrix, positive[rows], term_info, plan, seed, Found(matches, hits))
    cut_short = out_of_time()

    parts = (split.train, split.test, split.train[is_repeated[split.train]], split.test[~is_repeated[split.test]])
    distinct = {tree.tobytes(): tree for row in trees for tree in row}
    packed_trees, columns, _ = pack_used_columns(list(distinct.values()), matrix)
    counts = {}
    for key, tree in zip(distinct, packed_trees, strict=True):
        matched = tree_output(tree, columns, len(positive)) | is_covered
        counts[key] = [retrieval_counts(matched[rows], positive[rows]) for rows in parts]
    table = np.array([[counts[tree.tobytes()] for tree in row] for row in trees])
    training, testing, repeated, novel = np.moveaxis(table, 2, 0)
    given = None if covered is None else np.array([retrieval_counts(covered[rows], positive[rows]) for rows in parts])
    return QueryFit(trees, training, testing, repeated, novel, cut_short, given)
