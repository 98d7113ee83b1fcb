"""Which branches of a concept count as one, because a single mention could match them all."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from gpboolean.rules.rule import Operator, Rule
from gpboolean.rules.term import Term, TermKind
from gpboolean.text.analyzer import Analyzer, get_tokenizer


class _Pattern(NamedTuple):
    """What a term asks of a text: some stems in a row, then perhaps a prefix; or a shape."""

    stems: tuple[str, ...] = ()
    prefix: str = ""
    shape: str = ""

    @property
    def length(self) -> int:
        return len(self.stems) + bool(self.prefix)


def counted_branches(rule: Rule, analyzer: Analyzer) -> tuple[Rule, ...]:
    """Return a rule's branches, joined by OR wherever the one term of a branch covers a term that another needs.

    ``scrap*`` covers ``scrap``, ``Scrap``, ``"scrap metal"`` and ``scrapped AND NOT plan``.
    """
    branches = list(dict.fromkeys(rule.branches))
    if len(branches) == 1:
        return tuple(branches)
    needed = list(map(_needed_terms, branches))
    owners: dict[_Pattern, list[int]] = defaultdict(list)
    for index, terms in enumerate(needed):
        for form in terms[0].forms if len(terms) == 1 else ():
            owners[_pattern(form, analyzer)].append(index)
    lengths = {pattern.length for pattern in owners}
    # The prefix that ends a phrase covers single words too: "climate chang*" and change* meet in one mention.
    endings: dict[_Pattern, list[int]] = defaultdict(list)
    for pattern, indices in owners.items():
        endings[_Pattern(prefix=pattern.prefix)] += indices

    groups = [{index} for index in range(len(branches))]
    for index, terms in enumerate(needed):
        for term in (form for whole in terms for form in whole.forms):
            is_word = _pattern(term, analyzer).length == 1
            for cover in _covers(term, analyzer, lengths):
                for other in owners.get(cover, []) + (endings.get(cover, []) if is_word else []):
                    _merge(groups, index, other)
    distinct = {id(group): sorted(group) for group in groups}.values()
    return tuple(Rule.join(Operator.OR, [branches[index] for index in group]) for group in distinct)


def _merge(groups: list[set[int]], first: int, second: int) -> None:
    """Make one group of those that two branches are in."""
    smaller, larger = sorted((groups[first], groups[second]), key=len)
    if smaller is not larger:
        larger |= smaller
        for index in smaller:
            groups[index] = larger


def _needed_terms(branch: Rule) -> list[Term]:
    parts = branch.operands if branch.operator is Operator.AND else (branch,)
    return [part.term for part in parts if part.term]


def _pattern(term: Term, analyzer: Analyzer) -> _Pattern:
    if term.kind is TermKind.SHAPE:
        return _Pattern(shape=term.text)
    tokens = analyzer.term_tokens(term)
    stems = tuple(map(analyzer.stem_of, tokens))
    if term.kind is TermKind.PREFIX:
        return _Pattern(stems[:-1], analyzer.fold(tokens[-1]))
    return _Pattern(stems)


def _covers(term: Term, analyzer: Analyzer, lengths: set[int]) -> Iterator[_Pattern]:
    """Yield the patterns, of these lengths, that match the term's own words."""
    if term.kind is TermKind.SHAPE:
        yield _Pattern(shape=term.text)
        return
    tokens = analyzer.term_tokens(term)
    stems = tuple(map(analyzer.stem_of, tokens))
    for end, token in enumerate(tokens, start=1):
        if shape := get_tokenizer(analyzer.tokenizer).shape_of(token):
            yield _Pattern(shape=shape)
        prefixes = {word[: stop + 1] for word in (analyzer.fold(token), stems[end - 1]) for stop in range(len(word))}
        for start in (end - length for length in lengths if 0 < length <= end):
            yield _Pattern(stems[start:end])
            yield from (_Pattern(stems[start : end - 1], prefix) for prefix in prefixes)
