"""The part of a large corpus that the boosted search reads."""

import numpy as np

from gpboolean.estimators.task import Task

#: A few hundred terms are chosen as well from this many documents as from more. The weights see all of them.
MAX_DOCUMENTS = 50_000
MAX_CHARACTERS = 40_000_000
MAX_DOCUMENTS_BY_CLASSES = 10_000_000

_MIN_PER_CLASS = 50


def search_sample(task: Task, seed: int) -> Task:
    """The task itself if it is small enough. Otherwise its large classes are thinned, and weighted up to match."""
    mean_length = max(1.0, sum(map(len, task.texts)) / len(task.texts))
    sizes = np.bincount(task.y)
    room = int(min(MAX_DOCUMENTS, MAX_CHARACTERS / mean_length, MAX_DOCUMENTS_BY_CLASSES / len(sizes)))
    if len(task.texts) <= room:
        return task
    rising = np.sort(sizes)
    shares = (room - np.r_[0, np.cumsum(rising)[:-1]]) // np.arange(len(sizes), 0, -1)
    taken = np.minimum(sizes, max(shares[np.argmax(shares < rising)], _MIN_PER_CLASS))
    random = np.random.default_rng(seed)
    picks = [random.choice(np.flatnonzero(task.y == label), count, replace=False) for label, count in enumerate(taken)]
    sample = task.take(np.sort(np.concatenate(picks)))
    sample.weights[:] *= (sizes / taken)[sample.y]
    return sample
