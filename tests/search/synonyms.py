"""Texts with planted groups of synonyms, and word vectors that know the groups."""

import zlib

import numpy as np

from gpboolean import TermVectorizer
from gpboolean.text.vectors.encoders import ObjectEncoder
from gpboolean.text.vectors.terms import TermVectors
from tests.samples import FILLER

GROUPS = {
    "neg": [["boring", "dull", "tedious", "bland"], ["ugly", "hideous", "grotesque", "unsightly"]],
    "pos": [["funny", "witty", "hilarious", "comic"], ["moving", "poignant", "heartfelt", "stirring"]],
    "query": [["who", "where", "why", "how"], ["price", "cost", "fee", "rate"]],
}
#: A synonym of "boring" that `reviews` never uses.
UNSEEN = "soporific"
GROUP_OF = {word: group[0] for groups in GROUPS.values() for group in groups for word in group} | {UNSEEN: "boring"}


def direction(text):
    return np.random.default_rng(zlib.crc32(text.encode())).normal(size=64)


class Synonyms:
    """Places the words of a group near each other, and all others at random."""

    def encode(self, strings):
        return np.array([direction(word) + centre(word) for word in strings])


def centre(word):
    """Each group has an axis of its own, so that no two are alike by chance."""
    heads = sorted(set(GROUP_OF.values()))
    return 24 * np.eye(64)[heads.index(GROUP_OF[word])] if word in GROUP_OF else 0


def reviews(count=600, seed=0, labels=("neg", "pos"), own=0.3, other=0.05):
    """Texts that have each word of their own label's groups with the chance `own`, and of the others' with `other`."""
    random = np.random.default_rng(seed)
    chosen = [labels[index % len(labels)] for index in range(count)]
    texts = []
    for label in chosen:
        words = list(random.choice(FILLER, 6))
        for each in labels:
            words += [word for word in np.ravel(GROUPS[each]) if random.random() < (own if each == label else other)]
        texts.append(" ".join(random.permutation(words)))
    return texts, chosen


def with_unseen(count=200):
    """Texts in which `UNSEEN` stands for "boring"."""
    return [text.replace("boring", UNSEEN) for text in reviews(count, seed=1)[0]]


def with_negations(count=900, phrase="not funny", word="funny"):
    """Reviews in which the word is for "pos" and the phrase for "neg", while "not" alone says nothing."""
    random = np.random.default_rng(2)
    texts, labels = reviews(count, own=0.15)
    for index, label in enumerate(labels):
        rest = texts[index].replace("funny", "")
        if label == "pos":
            texts[index] = f"{word} {rest}" if random.random() < 0.5 else rest
            texts[index] += f" not {random.choice(FILLER)}" * (random.random() < 0.5)
        else:
            texts[index] = f"{phrase if random.random() < 0.25 else ''} {rest}"
            texts[index] += f" not {random.choice(FILLER)}" * (random.random() < 0.33)
    return texts, labels


def vocabulary(texts, encoder=None, **parameters):
    """Return the texts' matrix, terms and `TermVectors`."""
    vectorizer = TermVectorizer(**{"max_phrase": 2, "prefixes": True, "min_df": 1} | parameters)
    matrix, tokenised = vectorizer.fit_tokens(texts)
    encoder = encoder and ObjectEncoder(encoder)
    vectors = TermVectors(vectorizer.terms_, matrix, tokenised, vectorizer.analyzer_, encoder)
    return matrix, vectorizer.terms_, vectors


def columns_of(terms):
    return {str(term): column for column, term in enumerate(terms)}
