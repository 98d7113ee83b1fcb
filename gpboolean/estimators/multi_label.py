"""A multi-label vote: a search for each label against the rest, joined into one model with a threshold for each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from gpboolean.codebook.given import GivenRules
from gpboolean.estimators.given_rules import with_labels
from gpboolean.estimators.task import MultiLabelTask, Task, class_weights
from gpboolean.estimators.vote import FittedVote, VoteOptions
from gpboolean.model.base import Model
from gpboolean.model.records import ModelRule, Training, WordWeights
from gpboolean.model.warnings import NO_CONCEPT
from gpboolean.search.boosted.transformer import default_rule_count
from gpboolean.search.concepts.naming import distinct_name
from gpboolean.utils.arrays import Flags, Floats, Indices
from gpboolean.utils.deadline import out_of_time
from gpboolean.utils.errors import InputError, NothingFoundError, listing
from gpboolean.utils.labels import Label, find_label
from gpboolean.utils.parallel import Workers
from gpboolean.utils.progress import SearchStage, advance, annotate_stages, hide_counts, tracked
from gpboolean.validation.operating_point import f1_threshold
from gpboolean.validation.splits import Split, factorize

FitVote = Callable[[Task, VoteOptions, GivenRules | None], FittedVote]

_DECIMALS = 6
_STAGE = SearchStage("Learning labels")


class Validation(NamedTuple):
    """Models that were fitted without some documents, and their probabilities for those, as documents by labels."""

    splits: list[Split]
    models: list[Model]
    probabilities: Floats
    truth: Flags
    units: Indices

    def thresholds(self, rows: Any = slice(None)) -> tuple[float, ...]:
        """Choose each label's threshold on these of the documents."""
        pairs = zip(self.probabilities[rows].T, self.truth[rows].T, strict=True)
        return tuple(round(f1_threshold(probabilities, positive), 4) for probabilities, positive in pairs)

    def parts(self) -> list[tuple[Split, Model]]:
        """Halve the documents, and give each half's models the thresholds that the other half chooses.

        So no held-out metric comes from a threshold that was chosen on the same documents.
        """
        parts = []
        in_second_half = factorize(self.units.tolist()) % 2 == 1
        by_split = np.split(in_second_half, np.cumsum([len(split.test) for split in self.splits]))
        for half in (False, True):
            thresholds = self.thresholds(in_second_half != half)
            for split, model, halves in zip(self.splits, self.models, by_split, strict=False):
                if (halves == half).any():
                    parts.append(
                        (Split(split.train, split.test[halves == half]), replace(model, thresholds=thresholds))
                    )
        return parts


@dataclass(frozen=True)
class OneAgainstRest:
    """Fits a multi-label vote with `fit_vote`, which learns one label. The rest are the classifier's parameters."""

    fit_vote: FitVote
    options: VoteOptions
    given: GivenRules | None
    kind: str
    rules_per_label: int
    class_weight: Any
    n_jobs: int | None

    def fit(self, task: MultiLabelTask, splits: list[Split]) -> tuple[Model, Validation]:
        """Return the model, and the validation on the `splits` that there was time for, which chose its thresholds."""
        given = self.given
        if given is not None:
            given = with_labels(given, task.strata, task.positives, task.labels, self.options.make_analyzer())
        model = self._fit_labels(task, given)
        kept = {} if given is None else given.thresholds
        models = []
        with annotate_stages("for the thresholds"):
            for split in splits if set(task.labels) - kept.keys() else []:
                fitted = None if out_of_time() else self._fit_labels(task.take(split.train), given)
                if fitted is None or fitted.training.cut_short:
                    model = replace(model, training=replace(model.training, cut_short=True))
                    break
                models.append(fitted)
        validation = _validate(task, splits[: len(models)], models)
        chosen = zip(task.labels, validation.thresholds(), strict=True)
        return replace(model, thresholds=tuple(kept.get(label, value) for label, value in chosen)), validation

    def _fit_labels(self, task: MultiLabelTask, given: GivenRules | None) -> Model:
        """Fit the commonest labels first, so that a deadline costs the rarest."""
        labels = sorted(task.labels, key=lambda label: -len(task.positives[label]))
        options = replace(self.options, max_pair_weights=self.options.max_pair_weights // len(labels))
        if len(labels) > 1:
            options = replace(options, transformer_params=options.transformer_params | {"n_jobs": 1})
        jobs = []
        for label, n_rules in zip(labels, self._budgets(labels, given), strict=True):
            own = None if given is None else given.for_label(label, _rest(label))
            class_weight = self.class_weight
            if isinstance(class_weight, dict):
                by_label = {find_label(name, labels): weight for name, weight in class_weight.items()}
                class_weight = {label: by_label.get(label, 1)}
            jobs.append((label, task.positives[label], class_weight, replace(options, n_rules=n_rules), own))
        documents = replace(task.strata, cache={})
        advance(_STAGE, 0, len(jobs))
        # The first label fills the cache with the terms for all.
        first = _fit_label(self.fit_vote, documents, *jobs[0], is_required=True)
        with Workers((self.fit_vote, documents), self.n_jobs) as workers:
            models = tracked(_STAGE, chain([first], workers.map(_fit_label, jobs[1:])), len(jobs))
            fitted = dict(zip(labels, models, strict=True))
        return self._join(task, fitted, given)

    def _budgets(self, labels: list[Label], given: GivenRules | None) -> list[int]:
        """Share out the limit on the rules. What is left over goes to the first labels."""
        n_given = [0 if given is None else sum(entry.label == label for entry in given.rules) for label in labels]
        if self.options.n_rules is None:
            each = max(self.rules_per_label, default_rule_count(1) // len(labels))
            return [max(each, count + 1) for count in n_given]
        needed = sum(max(count, 1) for count in n_given)
        if self.options.n_rules < needed:
            raise InputError(
                f"`n_rules` counts the rules of all {len(labels):,} labels, which need at least {needed:,}. "
                "Raise it, or name fewer labels with `target`."
            )
        budgets = np.maximum(n_given, 1)
        for _ in range(self.options.n_rules - needed):
            budgets[budgets.argmin()] += 1
        return budgets.tolist()

    def _join(self, task: MultiLabelTask, fitted: dict[Label, Model | None], given: GivenRules | None) -> Model:
        """Make one model of each label's own, whose scores are the log odds. None stands for one without rules."""
        models = {label: model for label in task.labels if (model := fitted[label]) is not None}
        if not any(model.rules for model in models.values()):
            raise NothingFoundError(
                "The search found no rule for any label. Check that `X` gives the texts and `y` the labels."
            )
        intercepts = []
        for label in task.labels:
            if label in models:
                intercepts.append(models[label].intercepts[1] - models[label].intercepts[0])
            else:
                n_positives = len(task.positives[label])
                intercepts.append(np.log((n_positives + 0.5) / (len(task.label_sets) - n_positives + 0.5)))
        first = next(iter(models.values()))
        return Model(
            kind=self.kind,
            analyzer=first.analyzer,
            labels=task.labels,
            rules=_joined_rules(models, given, distinct_names=self.kind == "concepts"),
            intercepts=tuple(np.round(intercepts, _DECIMALS).tolist()),
            training=_joined_training(task.labels, models),
            words=_joined_words(models),
            word_forms={stem: forms for model in models.values() for stem, forms in model.word_forms.items()},
            vectors=next((model.vectors for model in models.values() if model.vectors), None),
            thresholds=(0.5,) * len(task.labels),
        )


def _rest(label: Label) -> str:
    return f"not {label}"


def _fit_label(
    fit_vote: FitVote,
    documents: Task,
    label: Label,
    positives: Indices,
    class_weight: Any,
    options: VoteOptions,
    given: GivenRules | None,
    is_required: bool = False,
) -> Model | None:
    """Fit one label against the rest. Return None if there is no time, or nothing to be found."""
    has_given = given is not None and given.rules
    y = np.bincount(positives, minlength=len(documents.y))
    totals = np.bincount(y, documents.weights, minlength=2)
    if not totals.all() or (out_of_time() and not (is_required or has_given)):
        return None
    labels = (_rest(label), label)
    weights = documents.weights * class_weights(class_weight, labels, totals)[y]
    try:
        with hide_counts():
            return fit_vote(replace(documents, y=y, labels=labels, weights=weights, target=1), options, given).model
    except NothingFoundError:
        return None


def _validate(task: MultiLabelTask, splits: list[Split], models: list[Model]) -> Validation:
    rows = np.concatenate([np.zeros(0, np.int64), *(split.test for split in splits)])
    blocks = [
        model.predict_proba(task.strata.take(split.test).texts) for split, model in zip(splits, models, strict=True)
    ]
    probabilities = np.vstack([np.zeros((0, len(task.labels))), *blocks])
    truth = np.column_stack([np.isin(rows, task.positives[label]) for label in task.labels])
    return Validation(splits, models, probabilities, truth, task.strata.duplicates[rows])


def _joined_rules(models: dict[Label, Model], given: GivenRules | None, distinct_names: bool) -> tuple[ModelRule, ...]:
    """Return the given rules in their order, and then each label's others, with weights in its own log odds."""
    remaining = {}
    for label, model in models.items():
        log_odds = (model.weights[:, 1] - model.weights[:, 0]).round(_DECIMALS).tolist()
        pairs = zip(model.rules, log_odds, strict=True)
        remaining[label] = iter([replace(entry, label=label, weights={label: weight}) for entry, weight in pairs])
    # A label that a fold has no document of has no model there.
    sources = [source for source in (() if given is None else given.rules) if source.label in models]
    entries = [next(remaining[source.label]) for source in sources if source.label is not None]
    entries += [entry for own in remaining.values() for entry in own]
    if not distinct_names:
        return tuple(entries)
    taken = {source.name for source in sources if source.name}
    for index, entry in enumerate(entries):
        if index >= len(sources) or not sources[index].name:
            entries[index] = replace(entry, name=(name := distinct_name([str(entry.name)], taken)))
            taken.add(name)
    return tuple(entries)


def _joined_training(labels: Sequence[Label], models: dict[Label, Model]) -> Training:
    trainings = [model.training for model in models.values()]
    notices = dict.fromkeys(notice for training in trainings for notice in training.notices if notice != NO_CONCEPT)
    if without := [label for label in labels if label not in models or not models[label].rules]:
        advice = "There was no time." if out_of_time() else "Add examples, or leave such labels out with `target`."
        notices[f"There is no rule for {listing(without)}. {advice}"] = None
    searched = next((training for training in trainings if training.search != "given"), trainings[0])
    return replace(
        searched,
        generation=None,
        cut_short=any(training.cut_short for training in trainings) or (len(models) < len(labels) and out_of_time()),
        given=sum(training.given for training in trainings),
        refitted=sum(training.refitted for training in trainings),
        notices=tuple(notices),
    )


def _joined_words(models: dict[Label, Model]) -> WordWeights | None:
    by_label = {
        label: dict(zip(model.words.words, model.words.weights[0], strict=True))
        for label, model in models.items()
        if model.words
    }
    if not by_label:
        return None
    words = tuple(dict.fromkeys(word for weights in by_label.values() for word in weights))
    table = tuple(tuple(weights.get(word, 0.0) for word in words) for weights in by_label.values())
    return WordWeights(words, tuple(by_label), table)
