"""Models and random rules for the tests of exports."""

import random
from collections.abc import Iterable, Sequence
from typing import Any

from gpboolean.model.base import KINDS, Model
from gpboolean.model.records import ModelRule, Training
from gpboolean.rules.rule import Operator, Rule
from gpboolean.rules.term import Term
from gpboolean.text.analyzer import Analyzer


def model_of(
    rules: Iterable[Rule | str], analyzer: Analyzer | str = "default", label: str = "yes", **parts: Any
) -> Model:
    """A model of these rules, all for one label. It is a query model unless `parts` says otherwise."""
    parsed = [Rule.parse(rule) if isinstance(rule, str) else rule for rule in rules]
    return KINDS[parts.pop("kind", "query")](
        analyzer=Analyzer(analyzer) if isinstance(analyzer, str) else analyzer,
        labels=(label, "no"),
        rules=tuple(ModelRule(rule, label, {label: 0.75}) for rule in parsed),
        intercepts=(0.0, 0.0),
        training=Training("given", 0),
        **parts,
    )


def random_rule(generator: random.Random, terms: Sequence[Term], size: int) -> Rule:
    """A rule of that many terms, with every operator."""
    if size == 1:
        rule = Rule(generator.choice(terms))
    else:
        left = generator.randint(1, size - 1)
        operands = [random_rule(generator, terms, part) for part in (left, size - left)]
        rule = Rule.join(generator.choice([Operator.AND, Operator.OR, Operator.OR, Operator.XOR]), operands)
    return ~rule if generator.random() < 0.2 else rule


def chain(operator: str, length: int) -> Rule:
    """The terms w0, w1 and so on, joined by one operator."""
    return Rule.join(Operator(operator), (Rule(Term(f"w{number}")) for number in range(length)))


def ladder(levels: int) -> Rule:
    """A rule in which AND and OR alternate, each level being the last operand of the one above."""
    rule = Rule(Term("w0"))
    for level in range(1, levels + 1):
        rule = Rule.join(Operator.AND if level % 2 else Operator.OR, [Rule(Term(f"w{level}")), rule])
    return rule


def selected(model: Model, texts: Sequence[str]) -> list[set[int]]:
    """For each rule, the positions of the texts that it is true of."""
    return [set(column.nonzero()[0].tolist()) for column in model.transform(texts).T]
