"""How much of a large corpus a search reads."""

from dataclasses import dataclass

import numpy as np

from gpboolean.utils.arrays import Floats, Indices


@dataclass(frozen=True)
class SamplingSettings:
    """The limits of a sample. A few hundred terms are chosen as well from one this large as from more."""

    max_documents: int = 50_000
    max_characters: int = 40_000_000
    #: Documents times classes.
    max_cells: int = 10_000_000
    #: No class is subsampled to fewer documents than this.
    min_documents_per_class: int = 50


SETTINGS = SamplingSettings()


def sample_rows(texts: list[str], y: Indices, weights: Floats, seed: int) -> Indices:
    """Return the documents that a search reads: all of a small corpus, and of a large one its small classes whole."""
    budget = _document_budget(texts, y.max() + 1)
    if len(texts) <= budget:
        return np.arange(len(texts))
    members = [np.flatnonzero((y == label) & (weights > 0)) for label in np.unique(y)]
    # From the smallest up, a class is taken whole while it fits in an equal share of the budget that is left.
    for done, size in enumerate(sorted(map(len, members))):
        limit = budget // (len(members) - done)
        if limit < size:
            break
        budget -= size
    limit = max(limit, SETTINGS.min_documents_per_class)
    random = np.random.default_rng(seed)
    return np.sort(np.concatenate([random.choice(own, min(len(own), limit), replace=False) for own in members]))


def sample_unlabelled(texts: list[str], labelled: list[str], n_classes: int, seed: int) -> list[str]:
    """Return as many of the texts as a search reads beside the `labelled` ones."""
    room = max(0, _document_budget(labelled + texts, n_classes) - len(labelled)) if texts else 0
    if len(texts) <= room:
        return texts
    rows = np.random.default_rng(seed).choice(len(texts), room, replace=False)
    return [texts[row] for row in np.sort(rows).tolist()]


def topped_up(texts: list[str], rows: Indices) -> list[str]:
    """Return the texts of a sample's `rows`, and then others up to its limit on characters."""
    sampled = [texts[row] for row in rows.tolist()]
    others = np.delete(np.arange(len(texts)), rows)
    drawn = [texts[row] for row in np.random.default_rng(0).permutation(others).tolist()]
    room = SETTINGS.max_characters - sum(map(len, sampled))
    return sampled + drawn[: np.searchsorted(np.cumsum(list(map(len, drawn))), room)]


def _document_budget(texts: list[str], n_classes: int) -> int:
    mean_length = max(1.0, sum(map(len, texts)) / len(texts))
    return int(min(SETTINGS.max_documents, SETTINGS.max_characters / mean_length, SETTINGS.max_cells / n_classes))
