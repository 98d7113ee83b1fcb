import random
from itertools import product

import pytest

from gpboolean import Rule
from gpboolean.export.clauses import Clause, Kind, normal_form
from gpboolean.rules.term import Term
from tests.export.models import chain, random_rule


def arranged(rule):
    return normal_form(rule, {term: Clause(Kind.WORDS, tokens=(term.text,)) for term in rule.terms})


def holds(clause, words):
    values = [holds(part, words) for part in clause.parts]
    if clause.kind is Kind.WITHOUT:
        return values[0] and not values[1]
    return words[clause.tokens[0]] if clause.tokens else all(values) if clause.kind is Kind.ALL else any(values)


def test_the_truth_table_is_kept_and_only_the_top_is_negated():
    generator = random.Random(0)
    for _ in range(400):
        rule = random_rule(generator, list(map(Term, "aabbccddtf")), generator.randint(1, 10))
        rule = Rule.parse(str(rule).replace("t", "TRUE").replace("f", "FALSE"))
        clause, negated = arranged(rule)
        assert negated == rule.evaluate(lambda term: False)
        for values in product([False, True], repeat=4):
            words = dict(zip("abcd", values, strict=True))
            present = {Term(word): value for word, value in words.items()}
            assert (holds(clause, words) != negated) == rule.evaluate(present.get), rule


@pytest.mark.parametrize(("length", "size"), [(2, 4), (3, 10), (4, 16), (16, 256), (32, 1024), (64, 4096)])
def test_a_chain_of_xor_grows_with_the_square_of_its_length(length, size):
    assert arranged(chain("XOR", length)).clause.size == size


def test_a_large_operand_of_xor_is_written_only_twice():
    assert arranged(chain("OR", 100) ^ Rule.parse("a XOR b XOR c XOR d")).clause.size == 2 * (100 + 16)


def test_negation_adds_no_terms():
    rule = Rule.parse("a AND (b OR NOT (c AND NOT d)) AND NOT (e OR NOT f)")
    assert arranged(rule).clause.size == rule.size
