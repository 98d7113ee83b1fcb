"""Counting every mention of each rule's terms, as LIWC and quanteda do."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term, TermKind
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.matcher import TermMatcher
from gpboolean.text.presence import Scanner
from gpboolean.text.token_table import Batch, sorted_unique
from gpboolean.utils.arrays import Indices


class Counts(NamedTuple):
    """The `counts` of mentions, as texts by rules with these `names`, and the number of `words` in each text."""

    names: list[str]
    counts: Indices
    words: Indices


class MentionCounter:
    """Counts named rules in list after list of texts.

    Within a rule no token counts twice: the longest phrases go first, from left to right. A branch that joins terms by
    an operator counts once where it is true.
    """

    def __init__(self, analyzer: Analyzer, names: Sequence[str], rules: Sequence[Rule]) -> None:
        self.names = list(names)
        owners: dict[Term, set[int]] = defaultdict(set)
        for index, rule in enumerate(rules):
            for form in (form for branch in rule.branches if branch.term for form in branch.term.forms):
                owners[form].add(index)
        self._matcher = TermMatcher(analyzer, list(owners))
        lengths = [1 if form.kind is TermKind.SHAPE else len(analyzer.term_tokens(form)) for form in owners]
        self._lengths = np.array(lengths, np.int64)
        indices = [index for own in owners.values() for index in own]
        starts = np.cumsum([0, *map(len, owners.values())])
        self._owners = sparse.csr_matrix((np.ones(len(indices), bool), indices, starts), (len(owners), len(rules)))
        self._joined = [[branch for branch in rule.branches if not branch.term] for rule in rules]
        self._scanner = Scanner(analyzer, (term for own in self._joined for branch in own for term in branch.terms))

    def count(self, texts: list[str]) -> Counts:
        """Count the mentions and the words in some texts."""
        counts = [np.zeros((0, len(self.names)), np.int64)]
        words = [np.zeros(0, np.int64)]
        for batch in self._matcher.batches(texts):
            counts.append(self._mentions(batch))
            words.append(self._matcher.word_counts(batch))
        total = np.vstack(counts)
        if any(self._joined):
            total += self._scanner.scan(texts).counts(self._joined)
        return Counts(self.names, total, np.concatenate(words))

    def _mentions(self, batch: Batch) -> Indices:
        positions, columns = self._matcher.occurrences(batch)
        mentions, rules = self._owners[columns].nonzero()
        # A key stands for one token in one rule, so that a phrase has a run of keys.
        size = len(batch.token_ids)
        keys = rules.astype(np.int64) * size + positions[mentions]
        lengths = self._lengths[columns[mentions]]
        is_phrase = lengths > 1
        starts = []
        covered: set[int] = set()
        for length, key in sorted(zip((-lengths[is_phrase]).tolist(), keys[is_phrase].tolist(), strict=True)):
            if covered.isdisjoint(run := range(key, key - length)):
                covered.update(run)
                starts.append(key)
        single = sorted_unique(keys[~is_phrase])
        rules, positions = np.divmod(np.r_[single[~np.isin(single, list(covered))], np.array(starts, np.int64)], size)
        cells = batch.rows()[positions].astype(np.int64) * len(self.names) + rules
        return np.bincount(cells, minlength=len(batch) * len(self.names)).reshape(len(batch), -1)
