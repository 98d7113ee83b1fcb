"""From given rules to a model of queries."""

from dataclasses import replace

from gpboolean.codebook.given import GivenRule, GivenRules
from gpboolean.estimators.given_rules import check_any_match, check_rules, rule_notices, with_labels
from gpboolean.estimators.task import MultiLabelTask
from gpboolean.estimators.vote import analyzer_of, scan_for, used_word_forms
from gpboolean.export.targets import ENGINES
from gpboolean.export.translator import expressible
from gpboolean.model.base import Model, QueryModel
from gpboolean.model.records import ModelRule, QueryStatistics, Training
from gpboolean.text.vectorizer import TermVectorizer
from gpboolean.utils.arrays import Flags, row_flags
from gpboolean.utils.labels import Label
from gpboolean.validation.retrieval import Retrieval


class GivenQueries:
    """Given rules, measured on a task's documents as the `vectorizer` would read them.

    Attributes
    ----------
    covered : dict
        For each label that has rules, the documents that any of them matches.
    """

    def __init__(self, given: GivenRules, task: MultiLabelTask, vectorizer: TermVectorizer, beta: float) -> None:
        self._beta = beta
        self._task = task
        self._vectorizer = vectorizer
        self._analyzer = analyzer_of(vectorizer)
        check_rules(given, self._analyzer, "query")
        self._given = with_labels(given, task.strata, task.positives, task.labels, self._analyzer)
        self._presence = scan_for((entry.rule for entry in given.rules), self._analyzer, task.strata.texts)
        self.covered: dict[Label, Flags] = {}
        self._entries = [self._measure(entry) for entry in self._given.rules]

    def model(self, found: Model | None) -> Model:
        """Return the given queries, in their order, followed by any that a search has `found` to add."""
        task = self._task
        texts = task.strata.texts
        entries = list(self._entries)
        if found is None:
            check_any_match(self._given, self._presence)
            queries = [
                QueryStatistics(label, self._beta, self._score(label, own)) for label, own in self.covered.items()
            ]
            training = Training("given", len(texts), beta=self._beta, queries=tuple(queries))
            task = self._with_default()
        else:
            training = found.training
            # The search measured each together with the given ones, but a query's weight is its own precision.
            for entry, matched in zip(found.rules, found.transform(texts).T, strict=True):
                entries.append(replace(entry, weights={entry.label: self._precision(entry.label, matched)}))
        notices = (*training.notices, *rule_notices(self._given.rules, self._presence))
        forms = self._vectorizer.set_params(min_df=1, max_phrase=1).fit(texts).forms_ if self._analyzer.stem else {}
        return QueryModel(
            analyzer=self._analyzer,
            labels=task.labels,
            rules=tuple(entries),
            intercepts=(0.0,) * len(task.labels),
            training=replace(training, given=len(self._entries), notices=notices),
            target=task.target,
            word_forms=used_word_forms((entry.rule for entry in entries), self._analyzer, forms),
            default_label=task.default_label,
        )

    def _with_default(self) -> MultiLabelTask:
        """Return the task. If a plain list has queries for all its labels but one, that one is the default."""
        task = self._task
        others = [label for label in task.positives if label not in self.covered]
        is_open = self._given.origin is None and task.default_label is None and task.is_single_label()
        return task.with_default(others[0]) if is_open and len(others) == 1 else task

    def _measure(self, entry: GivenRule) -> ModelRule:
        label = entry.label
        if label is None or label not in self._task.positives:
            raise entry.error(f"{label!r} is for the texts that no query matches, so it cannot have one. Delete it.")
        tokenizer = self._analyzer.tokenizer
        if tokenizer in ENGINES and not expressible(entry.rule, str(tokenizer)):
            raise entry.error(f"{tokenizer} cannot express this rule. Shorten it, or let each match have a term.")
        matched = self._presence.flags(self._presence.matches(entry.rule))
        self.covered[label] = self.covered.get(label, False) | matched
        weight = self._precision(label, matched)
        if entry.typed:
            weight = entry.weights[label]
            if not 0 < weight <= 1:
                raise entry.error(f"A query's weight is a precision, above 0 and up to 1. Change or empty {weight:g}.")
        return ModelRule(entry.rule, label, {label: weight}, name=entry.name, typed=entry.typed)

    def _precision(self, label: Label, matched: Flags) -> float:
        return round(self._score(label, matched).precision or 0.0, 6)

    def _score(self, label: Label, matched: Flags) -> Retrieval:
        return Retrieval.of(matched, row_flags(self._task.positives[label], len(matched)))
