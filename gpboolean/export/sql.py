"""A whole model as one SQL statement: a subquery for each step of a prediction, from the tokens to the label.

The steps never see the table's columns by name, which could collide with their own: the row goes through them as one
value, or they are a lateral subquery.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from textwrap import wrap
from typing import NamedTuple

import numpy as np

from gpboolean.export.dialects import SPELLINGS, Dialect
from gpboolean.export.sql_layout import MAX_OPERANDS, aliased, case, enclosed, indented, joined, listed, padded
from gpboolean.export.targets import DIALECTS
from gpboolean.model.base import Model
from gpboolean.model.records import Scope
from gpboolean.rules.rule import Operator, Rule
from gpboolean.rules.term import Term, TermKind
from gpboolean.text.matcher import DIGEST_DIGITS
from gpboolean.text.tokenizers import sql as tokenizer
from gpboolean.utils.checks import check_choice
from gpboolean.utils.errors import InputError, counted, notify
from gpboolean.utils.labels import Label
from gpboolean.utils.printable import printable

_ROW = "input_row"
_NAME_PART = re.compile(r'[\w-]+|"(?:[^"]|"")+"')
_QUALIFIED_NAME = re.compile(rf"(?:{_NAME_PART.pattern})(?:\.(?:{_NAME_PART.pattern})){{1,2}}")
_REGEX_SYNTAX = re.compile(r"[\\.^$*+?()\[\]{}|]")
_COMMANDS = {"vote": "fit", "concepts": "concepts", "query": "query"}
# PostgreSQL cuts a longer name short.
_MAX_NAME_BYTES = 63
# PostgreSQL raises an error where `exp` would underflow or overflow.
_MAX_EXPONENT = 700
# So it does where the product of more probabilities than this would.
_MAX_LABELS = 1000


class _Step(NamedTuple):
    """A subquery, which makes some columns from those of the step before."""

    name: str
    comment: str
    columns: dict[str, str]


class _Query(NamedTuple):
    """A query's column, its label, and its precision as SQL."""

    column: str
    label: Label
    precision: str


def write_model(
    model: Model, *, dialect: str | None = None, table: str | None = None, field: Sequence[str] = ()
) -> str:
    """Write the statement, with no semicolon, so that it can be part of another."""
    _check_model(model)
    if dialect is None:
        raise InputError(f"Name the engine with `dialect`: {', '.join(DIALECTS)}.")
    check_choice("dialect", dialect, DIALECTS)
    if table is None:
        raise InputError("Name the table or view that holds the texts with `table`.")
    if not isinstance(table, str) or not table.strip() or printable(table) != table:
        raise InputError(f"`table` must be the name of a table, such as reviews or shop.reviews, not {table!r}.")
    _check_size(model, dialect)
    writer = _QueryWriter if model.rules_stand_alone else _VoteWriter
    return writer(model, SPELLINGS[dialect]).write(_name_parts(table), field or _trained_fields(model))


def _name_parts(table: str) -> list[str]:
    """Split a qualified name, whose parts may be in double quotes. Any other name is one part."""
    if not _QUALIFIED_NAME.fullmatch(table):
        return [table]
    return [part[1:-1].replace('""', '"') if part[0] == '"' else part for part in _NAME_PART.findall(table)]


def _trained_fields(model: Model) -> Sequence[str]:
    if any(map(str.isdecimal, model.text_columns)):
        notify("The model knows its text only by position, so the statement reads the column 'text'. See `field`.")
        return ["text"]
    return model.text_columns or ["text"]


def _check_model(model: Model) -> None:
    """Refuse a model whose labels a statement would not repeat."""
    analyzer = model.analyzer
    if analyzer.stem or analyzer.negation:
        raise InputError(
            "SQL can neither stem words nor mark negation, so it cannot run this model. "
            "Learn it again with `tokenizer='sql'`, and without `stem` and `negation`."
        )
    remedy = f"run {_COMMANDS[model.kind]} again on the same data, with `rules='model.json'` `tokenizer='sql'`"
    if model.words is not None:
        raise InputError(
            f"{counted(len(model.words.words), model.words.noun)} vote beside this model's rules, which is too many "
            f"for a statement. To keep the rules alone, {remedy} and without `with_words`."
        )
    if analyzer.tokenizer != "sql":
        raise InputError(
            f"This model reads text with the {analyzer.tokenizer!r} tokenizer, which SQL cannot repeat exactly. "
            f"To keep its rules, {remedy}."
        )


def _check_size(model: Model, dialect: str) -> None:
    limit = SPELLINGS[dialect].max_rules
    if len(model.voters) > limit or len(model.labels) > _MAX_LABELS:
        raise InputError(
            f"A statement for {dialect} holds at most {limit:,} rules and other terms, and {_MAX_LABELS:,} labels. "
            f"This model has {len(model.voters):,} and {len(model.labels):,}. Lower `n_rules` or `other_terms`."
        )


def _sum(addends: list[str]) -> str:
    return joined("+", addends) or "0"


class _Writer(ABC):
    """Writes what all kinds of model share: the frame of the statement, the tokens and the rules."""

    def __init__(self, model: Model, dialect: Dialect) -> None:
        self.model = model
        self.dialect = dialect
        self.rule_columns = self.column_names("rule", [entry.name or entry.label for entry in model.rules])
        self.rule_columns += self.column_names("other term", [str(entry.rule) for entry in model.other_terms])

    @abstractmethod
    def steps(self) -> Iterator[_Step]:
        """Yield the steps after the tokens. The last has the columns ``predicted`` and ``confidence``."""

    def write(self, table: Sequence[str], fields: Sequence[str]) -> str:
        dialect = self.dialect
        steps = [self._tokens(fields), *self.steps()]
        if self.model.min_confidence:
            is_unsure = f"confidence < {dialect.double(self.model.min_confidence)}"
            columns = {"predicted": case([(is_unsure, "NULL")], "predicted"), "confidence": "confidence"}
            steps.append(_Step("confident_predictions", "No label where the model is unsure.", columns))

        source = f"FROM {'.'.join(map(dialect.name, table))} AS {_ROW}"
        last = f"FROM {steps[-1].name}"
        if dialect.whole_row is None:
            answer = f"{self._with(steps)}\nSELECT predicted, confidence\n{last}"
            lines = [f"SELECT {_ROW}.*, answer.*", source, f"CROSS JOIN LATERAL {enclosed(answer)} AS answer"]
        else:
            steps_clause = self._with(steps, source, dialect.whole_row.format(_ROW))
            lines = [steps_clause, dialect.last_select.format(row=_ROW, last=last)]
        return "\n".join(filter(None, lines))

    def _with(self, steps: Iterable[_Step], source: str = "", row: str | None = None) -> str:
        """Write the ``WITH`` clause. Each step passes on the `row`, if the first takes one from its `source`."""
        subqueries = []
        for step in steps:
            columns = step.columns if row is None else {_ROW: row} | step.columns
            select = listed(aliased(value, name) for name, value in columns.items())
            lines = [f"-- {step.comment}", "SELECT", select, source, self.dialect.step_barrier]
            subqueries.append(f"{step.name} AS " + enclosed("\n".join(filter(None, lines))))
            source = f"FROM {step.name}"
            row = row and _ROW
        return "WITH " + ",\n".join(subqueries)

    def column_names(self, noun: str, titles: Iterable[Label]) -> list[str]:
        """Return quoted names such as "rule 3: boring", which the number keeps apart however they are cut short."""
        names = []
        for number, title in enumerate(titles, start=1):
            name = printable(f"{noun} {number}: {title}").replace("${", "$ {")
            names.append(self.dialect.name(name.encode()[:_MAX_NAME_BYTES].decode(errors="ignore")))
        return names

    def label(self, label: Label | None) -> str:
        """Write a label. Whole numbers and truth values keep their type, if all the labels have it."""
        if label is None:
            return "NULL"
        types = set(map(type, self.model.labels))
        if types == {bool} or types == {int}:
            return str(label).upper()
        return self.dialect.double(float(label)) if types == {float} else self.dialect.string(str(label))

    def label_list(self, conditions: Iterable[str]) -> str:
        """Write the array of the labels whose conditions hold."""
        pairs = zip(conditions, self.model.labels, strict=True)
        cases = [f"CASE WHEN {condition} THEN {self.label(label)} END" for condition, label in pairs]
        return self.dialect.non_null_array.format(listed(cases))

    def condition(self, rule: Rule) -> str:
        """Write whether a text matches the rule."""
        if rule.term:
            return self._has_term(rule.term)
        if not rule.operands:
            return str(rule)
        if rule.operator is Operator.NOT:
            return f"NOT {self.operand(rule.operands[0])}"
        if rule.operator is Operator.XOR:
            return f"mod({padded(self.count(rule.operands))}, 2) = 1"
        return joined(str(rule.operator), [self.operand(operand) for operand in rule.operands])

    def count(self, rules: Sequence[Rule]) -> str:
        """Write how many of the rules a text matches."""
        return _sum([self.dialect.integer.format(padded(self.condition(rule))) for rule in rules])

    def operand(self, rule: Rule) -> str:
        """Write a `condition`, in parentheses if it has several parts."""
        condition = self.condition(rule)
        return enclosed(condition) if len(rule.operands) > 1 else condition

    def _has_term(self, term: Term) -> str:
        dialect = self.dialect
        if term.inflections:
            return f"({' OR '.join(map(self._has_term, term.forms))})"
        if term.kind is TermKind.SHAPE:
            return dialect.matches.format(text="words", pattern=dialect.pattern(f" {tokenizer.SHAPES[term.text]} "))
        if term.stars:
            places = self.model.analyzer.prefix_places(term)
            tokens = (_REGEX_SYNTAX.sub(r"\\\g<0>", token) for token in self.model.analyzer.term_tokens(term))
            words = " ".join(token + "[^ ]*" * (place in places) for place, token in enumerate(tokens))
            return dialect.matches.format(text="words", pattern=dialect.pattern(f" {words} "))
        part = " " + " ".join(self.model.analyzer.term_tokens(term))
        if term.kind is TermKind.WORDS:
            part += " "
        return dialect.contains.format(text="words", part=dialect.string(part))

    def _tokens(self, fields: Sequence[str]) -> _Step:
        dialect = self.dialect
        text = f"concat_ws(' ', {', '.join(f'{_ROW}.{dialect.name(field)}' for field in fields)})"
        old, new = (dialect.string("".join(side)) for side in zip(*tokenizer.RESPELLED.items(), strict=True))
        lines = ["'('"]
        for index, (meaning, pattern) in enumerate(tokenizer.TOKENS.items()):
            lines += [f"-- {meaning}", f"|| {dialect.pattern('|' + pattern if index else pattern)}"]
        lines.append(f"|| {dialect.pattern(')' + tokenizer.AFTER_TOKEN)}")
        tokens = dialect.tokens.format(
            text=indented(f"lower(translate({text}, {old}, {new}))"), pattern=indented("\n".join(lines))
        )
        comment = "The text's tokens in lower case, each between spaces."
        return _Step("tokenised_texts", comment, {"words": f"concat(' ', {tokens}, ' ')"})


class _VoteWriter(_Writer):
    """Writes a vote of rules or of concepts."""

    def steps(self) -> Iterator[_Step]:
        model = self.model
        values = {}
        for column, entry in zip(self.rule_columns, model.voters, strict=True):
            parts = model.addends(entry.rule, model.analyzer)
            values[column] = enclosed(self.count(parts)) if len(parts) > 1 else self.count(parts)
        meaning = "How many of each concept's terms the text has." if model.counts_branches else "1 if a rule matches."
        if model.scope:
            meaning += " And the share of its tokens that the model is familiar with."
            values["familiarity"] = self._familiarity(model.scope)
        yield _Step("rule_values", meaning, values)

        scores = self.column_names("score", model.labels)
        sums = {name: self._score(index) for index, name in enumerate(scores)}
        if model.scope:
            usual = self.dialect.double(model.scope.usual)
            sums["trust"] = f"power(least(familiarity, {usual}) / {usual}, {model.scope.power})"
        yield _Step("label_scores", "Each label's intercept, plus each rule's value times its weight.", sums)
        yield from self._each_label(scores) if model.multi_label else self._best_label(scores)

    def _familiarity(self, scope: Scope) -> str:
        dialect = self.dialect
        digests = enclosed("\n".join(wrap(", ".join(map(dialect.string, scope.digests)), width=90)))
        is_familiar = f"token <> '' AND substr(md5(token), 1, {DIGEST_DIGITS}) IN {digests}"
        familiar = dialect.count_tokens.format(text="words", condition=is_familiar)
        spaces = "length(words) - length(replace(words, ' ', ''))"
        return case([("trim(words) = ''", "1")], f"({dialect.double(1)} + {familiar}) / ({spaces})")

    def _score(self, label: int) -> str:
        double = self.dialect.double
        lines = [double(self.model.intercepts[label])]
        for weight, column in zip(self.model.weights[:, label], self.rule_columns, strict=True):
            if weight:
                lines.append(f"{'-' if weight < 0 else '+'} {double(abs(weight))} * {column}")
        if len(lines) <= MAX_OPERANDS:
            return enclosed("\n".join(lines))
        return enclosed(_sum([line.removeprefix("+ ") for line in lines]))

    def _best_label(self, scores: list[str]) -> Iterator[_Step]:
        best = f"greatest(\n{listed(scores)}\n)"
        kept = [*scores, "trust"] if self.model.scope else scores
        yield _Step("best_scores", "The highest score.", {name: name for name in kept} | {"best": best})

        labels = map(self.label, self.model.labels)
        predicted = case((f"{score} = best", label) for score, label in zip(scores, labels, strict=True))
        gap = "trust * ({} - best)" if self.model.scope else "{} - best"
        odds = joined("+", [f"exp(greatest({gap.format(score)}, -{_MAX_EXPONENT}))" for score in scores])
        comment = "The first label with the highest score, and its probability."
        yield _Step("predictions", comment, {"predicted": predicted, "confidence": f"1 / {enclosed(odds)}"})

    def _each_label(self, scores: list[str]) -> Iterator[_Step]:
        names = self.column_names("probability", self.model.labels)
        sigmoids = [f"1 / (1 + exp(-greatest(least({score}, {_MAX_EXPONENT}), -{_MAX_EXPONENT})))" for score in scores]
        yield _Step("label_probabilities", "Each label's probability.", dict(zip(names, sigmoids, strict=True)))

        thresholds = map(self.dialect.double, self.model.label_thresholds.values())
        is_given = [f"{name} >= {threshold}" for name, threshold in zip(names, thresholds, strict=True)]
        factors = [
            f"CASE WHEN {given} THEN {name} ELSE 1 - {name} END" for given, name in zip(is_given, names, strict=True)
        ]
        comment = "The labels that reach their thresholds, and the probability that all these decisions are right."
        yield _Step(
            "predictions", comment, {"predicted": self.label_list(is_given), "confidence": joined("*", factors)}
        )


class _QueryWriter(_Writer):
    """Writes stand-alone queries."""

    def steps(self) -> Iterator[_Step]:
        model = self.model
        conditions = [self.operand(entry.rule) for entry in model.rules]
        yield _Step("rule_values", "Whether each query matches.", dict(zip(self.rule_columns, conditions, strict=True)))

        # The most precise first, and among equals the first label.
        labels, rules = np.nonzero(model.weights.T > 0)
        precisions = model.weights[rules, labels]
        ranked = [
            _Query(self.rule_columns[rules[index]], model.labels[labels[index]], self.dialect.double(precisions[index]))
            for index in np.argsort(-precisions, kind="stable")
        ]
        yield self._each_label(ranked) if model.multi_label else self._best_label(ranked)

    def _best_label(self, ranked: list[_Query]) -> _Step:
        default = self.label(self.model.default_label)
        predicted = case(((query.column, self.label(query.label)) for query in ranked), default)
        confidence = case((query.column, query.precision) for query in ranked)
        comment = "The label of the most precise query that matches, and its precision."
        return _Step("predictions", comment, {"predicted": predicted, "confidence": confidence})

    def _each_label(self, ranked: list[_Query]) -> _Step:
        by_label = [[query for query in ranked if query.label == label] for label in self.model.labels]
        predicted = self.label_list(joined("OR", [query.column for query in own]) or "FALSE" for own in by_label)
        factors = [case(((query.column, query.precision) for query in own), "1") for own in by_label if own]
        any_match = joined("OR", [query.column for query in ranked])
        confidence = case([(enclosed(any_match), enclosed(joined("*", factors)))] if ranked else [])
        comment = "The label of each query that matches, and the product of their precisions."
        return _Step("predictions", comment, {"predicted": predicted, "confidence": confidence})
