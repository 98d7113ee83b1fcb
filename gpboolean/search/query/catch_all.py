"""Queries in which common words stand in for "always true", as in ``(the OR of) AND NOT refund``."""

from gpboolean.gp.bitsets import Bitsets
from gpboolean.gp.trees import Tree, to_rule
from gpboolean.rules.term import Term
from gpboolean.search.query.settings import SETTINGS
from gpboolean.text.presence import to_bits
from gpboolean.utils.arrays import Flags
from gpboolean.validation.metrics import f_beta


def is_catch_all(tree: Tree, columns: Bitsets, positive: Flags, beta: float) -> bool:
    """Return whether the query does as well if a term that matches by itself is taken to be in every document."""
    rule = to_rule(tree)
    everything = (1 << len(positive)) - 1
    positives = to_bits(positive)
    documents_of = {term: int.from_bytes(columns[int(term.text)].tobytes(), "little") for term in rule.terms}

    def score(changes: dict[Term, int]) -> float:
        matched = rule.evaluate((documents_of | changes).__getitem__, everything) & everything
        return f_beta((matched & positives).bit_count(), matched.bit_count(), positives.bit_count(), beta)

    needed = score({}) - SETTINGS.catch_all_tolerance
    return any(rule.evaluate(term.__eq__) and score({term: everything}) >= needed for term in rule.terms)
