"""Which branches of a concept count as one, because a single mention would match them all."""

from collections.abc import Iterator
from typing import NamedTuple

from gpboolean.rules.rule import Operator, Rule
from gpboolean.rules.term import Term, TermKind
from gpboolean.text.analyzer import Analyzer, get_tokenizer


class _Pattern(NamedTuple):
    """What a term asks of a text: some stems in a row, then perhaps a prefix; or a shape. Wider ones sort first."""

    length: int
    stems: tuple[str, ...] = ()
    prefix: str = ""
    shape: str = ""


def counted_branches(rule: Rule, analyzer: Analyzer) -> tuple[Rule, ...]:
    """Return a rule's branches, with each that needs a term joined by OR to the widest branch that covers that term.

    ``scrap*`` covers ``scrap``, ``Scrap``, ``"scrap metal"`` and ``scrapped AND NOT plan``.
    """
    needed = {branch: _needed_terms(branch) for branch in rule.branches}
    patterns = {_pattern(terms[0], analyzer) for terms in needed.values() if len(terms) == 1}
    lengths = {pattern.length for pattern in patterns}
    groups: dict[_Pattern | Rule, list[Rule]] = {}
    for branch, terms in needed.items():
        covers = [cover for term in terms for cover in _covers(term, analyzer, lengths) if cover in patterns]
        groups.setdefault(min(covers) if covers else branch, []).append(branch)
    return tuple(Rule.join(Operator.OR, branches) for branches in groups.values())


def _needed_terms(branch: Rule) -> list[Term]:
    parts = branch.operands if branch.operator is Operator.AND else (branch,)
    return [part.term for part in parts if part.term]


def _pattern(term: Term, analyzer: Analyzer) -> _Pattern:
    if term.kind is TermKind.SHAPE:
        return _Pattern(0, shape=term.text)
    tokens = analyzer.term_tokens(term)
    stems = tuple(map(analyzer.stem_of, tokens))
    if term.kind is TermKind.PREFIX:
        return _Pattern(len(tokens), stems[:-1], analyzer.fold(tokens[-1]))
    return _Pattern(len(tokens), stems)


def _covers(term: Term, analyzer: Analyzer, lengths: set[int]) -> Iterator[_Pattern]:
    """Yield the patterns, of these lengths, that match wherever the term does."""
    own = _pattern(term, analyzer)
    yield own
    tokens = () if own.shape else analyzer.term_tokens(term)
    for end, token in enumerate(tokens, start=1):
        is_whole = end <= len(own.stems)
        if is_whole and (shape := get_tokenizer(analyzer.tokenizer).shape_of(token)):
            yield _Pattern(0, shape=shape)
        folded = analyzer.fold(token)
        for length in (length for length in lengths if 0 < length <= end):
            before = own.stems[end - length : end - 1]
            yield from (_Pattern(length, before, folded[:stop]) for stop in range(1, len(folded) + 1))
            if is_whole:
                yield _Pattern(length, own.stems[end - length : end])
