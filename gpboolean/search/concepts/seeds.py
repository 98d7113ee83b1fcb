"""Growing a seed, which is a few of a person's words, into a full concept."""

import numpy as np

from gpboolean.rules.rule import Operator, Rule
from gpboolean.search.concepts.candidates import select_candidates
from gpboolean.search.concepts.lexicon import Kind, Lexicon
from gpboolean.search.concepts.purity import needed_similarity
from gpboolean.search.concepts.settings import SETTINGS
from gpboolean.search.concepts.similarity import similarities
from gpboolean.search.dataset import Dataset
from gpboolean.search.rule_set import RuleSet


def grow_seeds(data: Dataset, rules: RuleSet, seeds: list[int], coherence: float, max_terms: int) -> dict[int, Rule]:
    """Return each of these rules with more terms after its own, the most similar first.

    A term joins if it is a candidate for the seed's label, is in none of that label's rules, and is like the seed's own
    words. It is never compared with the terms that joined before it, so the idea cannot drift.
    """
    given = data.terms.bind(rules, data.labels)
    assert given is not None
    lexicon = Lexicon(data.terms)
    candidates = select_candidates(
        data, np.arange(len(data.y)), data.teacher(), lexicon, given, SETTINGS.candidates // 2
    )
    offers = []
    for seed in seeds:
        words = np.array([given.column_of[term] for term in given.rules[seed].terms], np.int64)
        words = words[lexicon.kinds(words) == Kind.CONTENT]
        if given.classes[seed] in candidates and len(words):
            columns = candidates[given.classes[seed]].columns
            table = similarities(lexicon, np.r_[words, columns])[: len(words), len(words) :]
            means = table.mean(axis=0)
            may_join = means >= needed_similarity(max(len(words) + 1, SETTINGS.long_list), coherence)
            offers += [(means[place], seed, columns[place]) for place in np.flatnonzero(may_join)]

    grown = {seed: given.rules[seed] for seed in seeds}
    taken = np.zeros(0, np.int64)
    for _, seed, column in sorted(offers, reverse=True):
        if grown[seed].size < max_terms and not lexicon.overlaps(np.array([column]), taken).any():
            taken = np.r_[taken, column]
            grown[seed] = Rule.join(Operator.OR, [grown[seed], Rule(lexicon.terms[column])])
    return grown
