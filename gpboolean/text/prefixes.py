"""Finding, with no knowledge of the language, the beginnings of words that read as stems."""

from bisect import bisect_left
from collections import Counter
from itertools import chain, combinations, pairwise
from os.path import commonprefix

SHORTEST_PREFIX = 4
#: A prefix must spell this share of the words that it matches: "disappoint*" and not "comp*".
PREFIX_SHARE = 0.65
#: It adds too little if one word has more than this share of its matches.
MAX_OF_ONE_WORD = 0.9
#: Unrelated words seldom share this many letters. A shorter prefix must join words by a usual pair of endings.
SAFE_LENGTH = 6
#: A pair is usual if this share of all the prefixes have it, and at least two.
USUAL_PAIR_SHARE = 0.002
#: With fewer prefixes than this, a corpus cannot show what is usual, and any pair will do.
MIN_TO_JUDGE = 25

_WORDS_PAIRED = 6

Family = list[tuple[str, int]]


def word_stems(counts: dict[str, int], fewest: int) -> list[str]:
    """The sorted prefixes that are worth a term and match at least `fewest` times, given how often each word occurs."""
    counted = sorted(counts.items())
    words = [word for word, _ in counted]
    shared = {commonprefix(pair) for pair in pairwise(word for word, count in counted if count > 1)}
    families = {
        prefix: counted[bisect_left(words, prefix) : bisect_left(words, prefix + "\U0010ffff")]
        for prefix in sorted(shared)
        if len(prefix) >= SHORTEST_PREFIX
    }
    pairs = {prefix: _ending_pairs(prefix, family) for prefix, family in families.items()}
    uses = Counter(chain.from_iterable(pairs.values()))
    usual = max(2, USUAL_PAIR_SHARE * len(families)) if len(families) >= MIN_TO_JUDGE else 1
    return [
        prefix
        for prefix, family in families.items()
        if (len(prefix) >= SAFE_LENGTH or any(uses[pair] >= usual for pair in pairs[prefix][:1]))
        and _is_worth_a_term(prefix, family, fewest)
    ]


def _ending_pairs(prefix: str, family: Family) -> list[frozenset[str]]:
    """The endings of common words that part right after the prefix, the commonest pair first.

    "wast" has "e" and "ing", as many stems do, where "grea" has "t" and "se".
    """
    endings = [word[len(prefix) :] for word, _ in sorted(family, key=lambda entry: -entry[1])[:_WORDS_PAIRED]]
    return [frozenset(pair) for pair in combinations(endings, 2) if pair[0][:1] != pair[1][:1]]


def _is_worth_a_term(prefix: str, family: Family, fewest: int) -> bool:
    total, letters = sum(count for _, count in family), sum(len(word) * count for word, count in family)
    varied = max(count for _, count in family) <= MAX_OF_ONE_WORD * total
    return total >= fewest and varied and len(prefix) * total >= PREFIX_SHARE * letters
