"""What the classifiers whose model is a weighted vote share: probabilities, and a fit with its metrics."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from math import ceil

import numpy as np

from gpboolean.corpus.corpus import Corpus
from gpboolean.estimators.base import TextClassifier
from gpboolean.estimators.holdout import TOO_FEW_TO_SPLIT, check_test_set, count_copies, hold_out, with_notices
from gpboolean.estimators.task import Task
from gpboolean.estimators.vote import FittedVote
from gpboolean.export.targets import ENGINES
from gpboolean.export.translator import expressible
from gpboolean.model.base import Model
from gpboolean.model.statistics import with_training_metrics
from gpboolean.model.warnings import GIVEN_RULES, notify_all
from gpboolean.search.base import MAX_COMPONENTS
from gpboolean.text.tokenizers.base import TokenizerLike
from gpboolean.utils.arrays import Floats
from gpboolean.utils.checks import check_integer, check_number
from gpboolean.utils.deadline import Deadline, out_of_time, stop_at
from gpboolean.utils.errors import InputError, is_cross_validating
from gpboolean.utils.labels import Label

# Whoever stopped a search will not wait for a long scan, so its training metrics are taken on at most this many.
_MAX_DOCUMENTS_IF_CUT_SHORT = 50_000


class VoteClassifier(TextClassifier):
    """A classifier whose model is a `VoteModel`."""

    n_rules: int | None
    target: Label | None
    min_confidence: float | None
    holdout: bool
    tokenizer: TokenizerLike
    time_limit: float | None

    def predict_proba(self, X: Iterable[str]) -> Floats:
        """Return the probability of each of the `classes_`, as texts by classes."""
        if is_cross_validating():
            self._warn_of_merged_labels()
        return self._model().predict_proba(X)

    def _check_parameters(self) -> None:
        check_number("time_limit", self.time_limit or 0, 0)
        check_number("min_confidence", self.min_confidence or 0, 0, 1)
        if self.n_rules is not None:
            check_integer("n_rules", self.n_rules, 1, MAX_COMPONENTS)
        if self.holdout not in (True, False):
            raise InputError(f"`holdout` must be True or False, not {self.holdout!r}. For another split, give `test`.")

    def _fit_and_measure(
        self,
        fit_vote: Callable[[Task], FittedVote],
        task: Task,
        seed: int,
        test: Corpus | None,
        *,
        given_rules: bool = False,
    ) -> Model:
        """Return the model that `fit_vote` makes of the task, with its training and held-out metrics.

        With `given_rules` no split is held out, since the rules may have been learned from any of the documents.
        """
        self._merges_labels = task.merges_labels
        data = Corpus(task.texts, task.document_labels())
        splits = []
        if test is not None:
            check_test_set(test, data, self.target)
        elif self.holdout and not given_rules:
            split = task.holdout(seed)
            splits = [] if split is None else [split]
        copies = count_copies(task, test)

        def fit_split(index: int) -> Model | None:
            if out_of_time():
                return None
            model = fit_vote(task.take(splits[index].train)).model
            return None if model.training.cut_short else model

        with stop_at(Deadline.after(self.time_limit)):
            # The model itself comes first, so that a deadline costs the held-out metrics first.
            fitted = fit_vote(task)
            self._check_expressible(fitted.model)
            model = _with_training_metrics(fitted, task)
            # A second fit says nothing of a model that gives every text the same label.
            model = hold_out(
                model, data, splits if model.rules else [], fit_split, test, copies, grouped=task.groups is not None
            )
        if self.holdout and not (splits or test):
            model = with_notices(model, GIVEN_RULES if given_rules else TOO_FEW_TO_SPLIT)
        # A fit that takes no metrics is often one of many, in a grid search or a comparison.
        notify_all(model.summary.findings if self.holdout or test else model.training.notices)
        model = with_notices(model, *task.notices)
        if self.min_confidence is None:
            return model
        return replace(model, min_confidence=float(self.min_confidence))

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


def _with_training_metrics(fitted: FittedVote, task: Task) -> Model:
    if fitted.model.training.cut_short and fitted.presence is None:
        step = ceil(len(task.y) / _MAX_DOCUMENTS_IF_CUT_SHORT)
        task = task.take(np.arange(0, len(task.y), step))
    return with_training_metrics(fitted.model, task.texts, task.document_labels(), fitted.presence)
