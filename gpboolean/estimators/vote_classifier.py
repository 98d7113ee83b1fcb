"""What the classifiers whose model is a weighted vote share: probabilities, and a fit with its metrics."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import partial
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gpboolean.codebook.given import GivenRules
from gpboolean.corpus.corpus import Corpus
from gpboolean.estimators.base import VECTORIZER_PARAMS, TextClassifier, seed_from, stored_class_weight
from gpboolean.estimators.given_rules import check_any_match, check_rules
from gpboolean.estimators.given_vote import Searches, check_rule_limit, fit_given
from gpboolean.estimators.holdout import TOO_FEW_TO_SPLIT, check_test_set, count_copies, hold_out, with_notices
from gpboolean.estimators.label_sets import choose_labels
from gpboolean.estimators.multi_label import FitVote, OneAgainstRest
from gpboolean.estimators.task import MultiLabelTask, Task, make_tagging_task, make_task
from gpboolean.estimators.vote import FittedVote, VoteOptions, scan_for
from gpboolean.export.targets import ENGINES
from gpboolean.export.translator import expressible
from gpboolean.model.base import Model
from gpboolean.model.statistics import with_training_metrics
from gpboolean.model.warnings import GIVEN_RULES, notify_all
from gpboolean.search.base import MAX_COMPONENTS
from gpboolean.text.tokenizers.base import TokenizerLike
from gpboolean.utils.arrays import Indices
from gpboolean.utils.checks import check_integer, check_number
from gpboolean.utils.deadline import Deadline, out_of_time, stop_at
from gpboolean.utils.errors import InputError
from gpboolean.validation.splits import Split

# Where a scan of all the documents would take too long, training metrics are taken on about this many.
_MAX_SCANNED_DOCUMENTS = 50_000


class VoteClassifier(TextClassifier):
    """A classifier whose model is a `VoteModel`."""

    n_rules: int | None
    class_weight: Any
    min_confidence: float | None
    holdout: bool
    cv: int | None
    tokenizer: TokenizerLike
    time_limit: float | None
    n_jobs: int | None
    random_state: Any

    #: The default limit for each label of a multi-label model, unless so few labels share the usual limit.
    _rules_per_label: int

    def _check_parameters(self) -> None:
        check_number("time_limit", self.time_limit or 0, 0)
        check_number("min_confidence", self.min_confidence or 0, 0, 1)
        if self.n_rules is not None:
            check_integer("n_rules", self.n_rules, 1, MAX_COMPONENTS)
        if self.cv is not None:
            check_integer("cv", self.cv, 2)
        if self.holdout not in (True, False):
            raise InputError(f"`holdout` must be True or False, not {self.holdout!r}. For another split, give `test`.")

    def _options(self, seed: int) -> VoteOptions:
        return VoteOptions(seed, self.n_rules, False, self._given(*VECTORIZER_PARAMS), {})

    def _searches(self, texts: list[str], **others: Any) -> Searches:
        """Return how this classifier searches. The `texts` are the training ones, and `others` are from its `fit`."""
        raise NotImplementedError

    def _fit(
        self,
        X: Iterable[str],
        y: Any,
        given: GivenRules | None,
        test: Corpus | None,
        sample_weight: ArrayLike | None = None,
        groups: Iterable[Hashable] | None = None,
        **others: Any,
    ) -> Model:
        options = self._options(seed_from(self.random_state))
        if given is not None:
            check_rules(given, options.make_analyzer(), self._kind)
            check_rule_limit(self.n_rules, given)
        if self.multi_label:
            choose = partial(choose_labels, self.target, given, self.extend)
            tags = make_tagging_task(X, y, choose, sample_weight, groups)
            task = tags.strata
            data = Corpus(task.texts, tags.label_sets, multi_label=True)
        else:
            task = make_task(X, y, self.target, sample_weight, self.class_weight, groups)
            data = Corpus(task.texts, task.document_labels())
        self._merges_labels = task.merges_labels
        if given is not None and given.origin is None and not self.extend:
            rules = (entry.rule for entry in given.rules)
            check_any_match(given, scan_for(rules, options.make_analyzer(), task.texts))
        if test is not None:
            check_test_set(test, data, self.target)
        fit_vote = partial(_fit_vote, self._searches(task.texts, **others), self.extend)
        wants_metrics = self.holdout or self.cv is not None
        # Given rules may have been learned from any of the documents, so no split is unseen.
        splits = self._splits(task, options.seed) if wants_metrics and test is None and given is None else []
        copies = count_copies(task, test)
        measure = partial(hold_out, data=data, test=test, copies=copies, grouped=task.groups is not None)

        with stop_at(Deadline.after(self.time_limit)):
            if self.multi_label:
                model = self._fit_tags(fit_vote, options, given, tags, splits, measure)
            else:
                model = self._fit_one_label(partial(fit_vote, options=options, given=given), task, splits, measure)
        if wants_metrics and not (splits or test):
            model = with_notices(model, TOO_FEW_TO_SPLIT if given is None else GIVEN_RULES)
        # A fit that takes no metrics is often one of many, in a grid search or a comparison.
        notify_all(model.summary.findings if wants_metrics or test else model.training.notices)
        model = with_notices(model, *task.notices)
        model = replace(model, training=replace(model.training, class_weight=stored_class_weight(self.class_weight)))
        if self.min_confidence is None:
            return model
        return replace(model, min_confidence=float(self.min_confidence))

    def _fit_tags(
        self,
        fit_vote: FitVote,
        options: VoteOptions,
        given: GivenRules | None,
        task: MultiLabelTask,
        splits: list[Split],
        measure: Callable[..., Model],
    ) -> Model:
        learner = OneAgainstRest(
            fit_vote, options, given, self._kind, self._rules_per_label, self.class_weight, self.n_jobs
        )
        model, validation = learner.fit(task, self._splits(task.strata, options.seed))
        model = replace(model, training=replace(model.training, chosen_labels=self.target is not None))
        self._check_expressible(model)
        model = with_training_metrics(model, task.strata.texts, task.label_sets)
        parts = validation.parts() if splits else []
        return measure(
            model,
            splits=[split for split, _ in parts] or splits,
            out_of_fold_model=lambda index: parts[index][1] if parts else None,
            n_folds=len(validation.models),
        )

    def _fit_one_label(
        self, fit_vote: Callable[[Task], FittedVote], task: Task, splits: list[Split], measure: Callable[..., Model]
    ) -> Model:
        def fit_split(index: int) -> Model | None:
            if out_of_time():
                return None
            model = fit_vote(task.take(splits[index].train).without_absent_labels()).model
            return None if model.training.cut_short else model

        # The model itself comes first, so that a deadline costs the held-out metrics first.
        fitted = fit_vote(task)
        self._check_expressible(fitted.model)
        model = _with_training_metrics(fitted, task)
        # A second fit says nothing of a model that gives every text the same label.
        return measure(model, splits=splits if model.rules else [], out_of_fold_model=fit_split)

    def _splits(self, task: Task, seed: int) -> list[Split]:
        if self.cv is not None:
            return task.folds(self.cv, seed)
        split = task.holdout(seed)
        return [] if split is None else [split]

    def _check_expressible(self, model: Model) -> None:
        if model.analyzer.tokenizer not in ENGINES:
            return
        for entry in model.rules:
            if not expressible(entry.rule, str(self.tokenizer)):
                rule = str(entry.rule)[:200]
                fix = "lower `max_terms`"
                if entry.rule.evaluate(lambda term: False):
                    fix = "leave out the functions that negate: it matches texts that have none of its terms"
                raise InputError(f"{self.tokenizer} cannot express {rule!r}. Change it, or {fix}.")


def _fit_vote(
    searches: Searches, extend: bool, task: Task, options: VoteOptions, given: GivenRules | None
) -> FittedVote:
    if given is None or (extend and not given.rules):
        return searches.search(task, options)
    return fit_given(task, options, given, searches, extend)


def _with_training_metrics(fitted: FittedVote, task: Task) -> Model:
    # Nobody waits after stopping a search, and finding all the words again takes as long as learning their weights.
    if fitted.presence is None and (fitted.model.training.cut_short or fitted.model.words):
        task = task.take(_every_nth_of_each_class(task.y, ceil(len(task.y) / _MAX_SCANNED_DOCUMENTS)))
    return with_training_metrics(fitted.model, task.texts, task.document_labels(), fitted.presence)


def _every_nth_of_each_class(y: Indices, step: int) -> Indices:
    return np.sort(np.concatenate([np.flatnonzero(y == label)[::step] for label in np.unique(y)]))
