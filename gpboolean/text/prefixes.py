"""Unsupervised stemming: finding the prefixes that read as word stems, with no knowledge of the language."""

from bisect import bisect_left
from collections import Counter
from itertools import chain, combinations, pairwise
from os.path import commonprefix

SHORTEST_PREFIX = 4
#: A prefix must spell this share of the letters of the words that it matches: "disappoint*" and not "comp*".
MIN_LETTER_SHARE = 0.65
#: It adds too little if one word has more than this share of its matches.
MAX_WORD_SHARE = 0.9
#: Unrelated words seldom share this many letters. A shorter prefix must join words by a usual pair of suffixes.
SAFE_LENGTH = 6
#: A pair is usual if this share of all the prefixes have it, and at least two.
USUAL_PAIR_SHARE = 0.002
#: With fewer prefixes than this, a corpus cannot show what is usual, and any pair will do.
MIN_PREFIXES_FOR_PAIRS = 25
#: Suffixes are taken from this many of a prefix's commonest words.
MAX_WORDS_PAIRED = 6

_LAST_CHARACTER = "\U0010ffff"

#: The words that start with one prefix, and how often each occurs.
Family = dict[str, int]


def word_stems(counts: dict[str, int], min_count: int) -> list[str]:
    """Return the prefixes that are worth a term, sorted.

    Parameters
    ----------
    counts : dict
        How often each word of the corpus occurs.
    min_count : int
        The fewest occurrences that a prefix must match.
    """
    families = _families(counts)
    pairs = {prefix: _suffix_pairs(prefix, family) for prefix, family in families.items()}
    pair_counts = Counter(chain.from_iterable(pairs.values()))
    min_pair_count = max(2, USUAL_PAIR_SHARE * len(families)) if len(families) >= MIN_PREFIXES_FOR_PAIRS else 1
    stems = []
    for prefix, family in families.items():
        has_usual_pair = pairs[prefix] and pair_counts[pairs[prefix][0]] >= min_pair_count
        if (len(prefix) >= SAFE_LENGTH or has_usual_pair) and _is_worth_a_term(prefix, family, min_count):
            stems.append(prefix)
    return stems


def prefix_range(sorted_words: list[str], prefix: str) -> range:
    """Return the indices of the words that start with the prefix."""
    return range(bisect_left(sorted_words, prefix), bisect_left(sorted_words, prefix + _LAST_CHARACTER))


def _families(counts: dict[str, int]) -> dict[str, Family]:
    """Return the candidate prefixes, in order, with their words: those at which two repeated words diverge."""
    words = sorted(counts)
    repeated = [word for word in words if counts[word] > 1]
    families = {}
    for prefix in sorted(set(map(commonprefix, pairwise(repeated)))):
        if len(prefix) >= SHORTEST_PREFIX:
            matched = prefix_range(words, prefix)
            families[prefix] = {word: counts[word] for word in words[matched.start : matched.stop]}
    return families


def _suffix_pairs(prefix: str, family: Family) -> list[frozenset[str]]:
    """Return the pairs of suffixes of common words that diverge right after the prefix, the commonest pair first.

    "wast" has "e" and "ing", as many stems do, where "grea" has "t" and "se".
    """
    commonest = sorted(family, key=family.__getitem__, reverse=True)[:MAX_WORDS_PAIRED]
    suffixes = [word.removeprefix(prefix) for word in commonest]
    return [frozenset((first, second)) for first, second in combinations(suffixes, 2) if first[:1] != second[:1]]


def _is_worth_a_term(prefix: str, family: Family, min_count: int) -> bool:
    n_matches = sum(family.values())
    n_letters = sum(len(word) * count for word, count in family.items())
    is_varied = max(family.values()) <= MAX_WORD_SHARE * n_matches
    spells_most_letters = len(prefix) * n_matches >= MIN_LETTER_SHARE * n_letters
    return n_matches >= min_count and is_varied and spells_most_letters
