"""Any number of labelled documents, made from the bundled reviews in two ways."""

from collections import defaultdict
from itertools import cycle, islice

import numpy as np

from common.datasets import Dataset, read_reviews

SENTENCES_PER_DOCUMENT = 5
#: About as many as five sentences have.
WORDS_PER_DOCUMENT = 110
#: The chance that a word of a chain is drawn from its own class's reviews, and not from all.
OWN_CLASS_SHARE = 0.2

_CHAINS_AT_ONCE = 20_000


def recombined(count: int, seed: int, *, held_out: bool = False) -> Dataset:
    """Join random sentences of one class. Held-out documents draw on every fifth review, and the others on the rest.

    The sentences soon repeat, so more documents tell a model nothing new.
    """
    sentences: dict[str, list[str]] = defaultdict(list)
    for row, (text, label) in enumerate(zip(*read_reviews(), strict=True)):
        if (row % 5 == 0) == held_out:
            sentences[label] += text.splitlines()
    rng = np.random.default_rng(seed)
    labels = list(islice(cycle(sentences), count))
    texts = []
    for label in labels:
        picks = rng.integers(len(sentences[label]), size=SENTENCES_PER_DOCUMENT).tolist()
        texts.append(" ".join(sentences[label][pick] for pick in picks))
    return Dataset(texts, labels)


def chains(count: int, seed: int, *, held_out: bool = False) -> Dataset:
    """Draw from a Markov chain for each class, in which a word follows another as often as it does in the reviews.

    Every document is new, and the evidence is spread over all the pairs of words, so more documents go on helping.
    """
    texts, labels = read_reviews()
    names, y = np.unique(labels, return_inverse=True)
    documents = [text.split() for text in texts]
    numbers: dict[str, int] = {}
    corpus = np.array([numbers.setdefault(word, len(numbers)) for document in documents for word in document])
    words = np.array(list(numbers), dtype=object)
    # Sorted by word and then by class, so that the successors of either are a range.
    keys = corpus * len(names) + np.repeat(y, list(map(len, documents)))
    successors = np.roll(corpus, -1)[np.argsort(keys, kind="stable")]
    starts = np.r_[0, np.cumsum(np.bincount(keys, minlength=len(words) * len(names)))]

    rng = np.random.default_rng([seed, held_out])
    classes = np.arange(count) % len(names)
    made: list[str] = []
    for own in np.split(classes, range(_CHAINS_AT_ONCE, count, _CHAINS_AT_ONCE)):
        chain = [rng.choice(corpus, len(own))]
        while len(chain) < WORDS_PER_DOCUMENT:
            first = chain[-1] * len(names)
            is_own = (rng.random(len(own)) < OWN_CLASS_SHARE) & (starts[first + own] < starts[first + own + 1])
            low = starts[np.where(is_own, first + own, first)]
            high = starts[np.where(is_own, first + own + 1, first + len(names))]
            chain.append(successors[rng.integers(low, high)])
        made += map(" ".join, words[np.transpose(chain)].tolist())
    return Dataset(made, names[classes].tolist())


SOURCES = {"recombined": recombined, "chains": chains}
