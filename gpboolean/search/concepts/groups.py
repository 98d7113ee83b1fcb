"""The groups of similar terms that evolution starts from."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from gpboolean.search.concepts.candidates import NOT_NARROWED, Candidates
from gpboolean.search.concepts.fitness import Pool
from gpboolean.search.concepts.settings import SETTINGS
from gpboolean.utils.arrays import Indices


def initial_groups(
    candidates: dict[int, Candidates], pools: dict[int, Pool], count: int, max_terms: int
) -> list[tuple[int, Indices]]:
    """Cluster each class's branches, and return the `count` groups that promise most, each with its class."""
    groups = []
    gains = []
    for label, pool in pools.items():
        own = candidates[label]
        for cluster in _clusters(pool, _without_overlaps(own, pool)):
            branches = cluster[:max_terms]
            groups.append((label, branches))
            # Twice the Newton gain of one weight for them all, if they were independent.
            gains.append((own.effects[branches] @ own.hessians[branches]) ** 2 / own.hessians[branches].sum())
    return [groups[index] for index in np.argsort(np.negative(gains), kind="stable")[:count]]


def _without_overlaps(candidates: Candidates, pool: Pool) -> Indices:
    """Return the plain branches that no stronger one of them overlaps."""
    indptr, indices = pool.overlaps
    is_free = candidates.excluded == NOT_NARROWED
    chosen = []
    for branch in range(len(is_free)):
        if is_free[branch]:
            chosen.append(branch)
            is_free[indices[indptr[branch] : indptr[branch + 1]]] = False
    return np.array(chosen)


def _clusters(pool: Pool, branches: Indices) -> list[Indices]:
    """Cluster the branches by average linkage."""
    if len(branches) < 2:
        return [branches]
    distances = np.maximum(1 - pool.similarities[np.ix_(branches, branches)], 0)
    tree = linkage(squareform(distances, checks=False), "average")
    cluster_of = fcluster(tree, 1 - SETTINGS.group_similarity, "distance")
    return [branches[cluster_of == cluster] for cluster in np.unique(cluster_of)]
