"""Labelled texts, prepared once for all the steps of a fit."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gpboolean.model.base import RuleValues
from gpboolean.model.records import Calibration
from gpboolean.search.model_selection import VALIDATION_DOCUMENTS, validation_splits
from gpboolean.search.online import OnlineRegression, online_variances
from gpboolean.search.rule_set import RuleSet
from gpboolean.search.sampling import sample_rows
from gpboolean.search.self_training import SETTINGS as SELF_TRAINING
from gpboolean.search.self_training import self_trained
from gpboolean.search.teacher import Teacher, calibrate, cross_calibrated, effective_weights, fit_teacher, fit_teachers
from gpboolean.search.term_matrix import Reading, TermMatrix
from gpboolean.search.training_set import TrainingSet
from gpboolean.text.matcher import TermMatcher
from gpboolean.text.token_table import BATCH_DOCUMENTS
from gpboolean.text.vectorizer import to_matrix
from gpboolean.utils.arrays import Flags, Floats, Indices, row_flags
from gpboolean.utils.deadline import current_deadline, out_of_time, stop_at
from gpboolean.utils.labels import Label, rows_by_label
from gpboolean.utils.progress import advance
from gpboolean.validation.fingerprint import Fingerprint
from gpboolean.validation.splits import Split, folds, holdout_fold

#: Two people seldom write the same text if it is longer than this.
MAX_ANSWER_CHARACTERS = 50
TEACHER_FOLDS = 3

LabelSet = tuple[Label, ...]


@dataclass(eq=False)
class Dataset:
    """Texts with their labels, and what is worked out from them: their terms, and the teacher.

    `take`, `sample` and `binary` give the parts that a fit learns from.

    Attributes
    ----------
    terms : TermMatrix
        The texts, and the terms in them.
    labels : tuple
    label_sets : list of tuple
        Each document's labels; with a target, that or the rest.
    y : ndarray
        The index of each document's label. Of several it is the rarest, which folds must spread evenly.
    weights, duplicates, groups, incomplete : ndarray
        For each document: how much it counts, its `duplicate_ids`, its group, and whether a text column is empty.
    fingerprint : Fingerprint
        That of the documents as the user gave them.
    target : int or None
        The index of the one label that is to get rules.
    default_label : label or None
        The label that gets no query, and is given where none matches.
    multi_label : bool
        Whether a model is to give each text all its labels.
    is_one_of_several : bool
        Whether it is a `binary` part of a multi-label dataset.
    class_weight : "balanced", dict or None
        That of a multi-label dataset, for `binary` to apply. Otherwise it is in the `weights`.
    merges_labels : bool
        Whether one label stands for several of the user's.
    notices : tuple of str
        What was said of the labels when the dataset was made.
    min_validation : int
        The fewest documents that a search should validate on.
    calibrations : dict
        As in `Training`, if an earlier fit to the same documents has recorded them.
    whole, rows
        For a `sample`, the dataset that it was drawn from, and its rows there.
    fitted_teacher : Teacher or None
        The `teacher`, once something has needed it.
    """

    terms: TermMatrix
    labels: tuple[Label, ...]
    label_sets: list[LabelSet]
    y: Indices
    weights: Floats
    duplicates: Indices
    groups: Indices | None
    incomplete: Flags
    fingerprint: Fingerprint
    target: int | None = None
    default_label: Label | None = None
    multi_label: bool = False
    is_one_of_several: bool = False
    class_weight: Any = None
    merges_labels: bool = False
    notices: tuple[str, ...] = ()
    min_validation: int = 0
    calibrations: dict[Label | None, Calibration] = field(default_factory=dict)
    whole: "Dataset | None" = None
    rows: Indices | None = None
    fitted_teacher: Teacher | None = field(default=None, init=False)

    def __repr__(self) -> str:
        return f"<Dataset of {len(self.y):,} documents with {len(self.labels):,} labels>"

    @property
    def texts(self) -> list[str]:
        """The labelled texts."""
        return self.terms.texts

    @property
    def target_label(self) -> Label | None:
        """The label that is told from the rest, if there is one."""
        return None if self.target is None else self.labels[self.target]

    @property
    def rule_labels(self) -> list[Label]:
        """The labels that are to get rules."""
        if self.target is not None:
            return [self.labels[self.target]]
        return [label for label in self.labels if label != self.default_label]

    @cached_property
    def positives(self) -> dict[Label, Indices]:
        """The documents that have each label."""
        rows = rows_by_label(self.label_sets)
        return {label: np.array(rows.get(label, []), np.int64) for label in self.labels}

    @cached_property
    def several_labels(self) -> bool:
        """Whether some documents have several labels, or none."""
        return set(map(len, self.label_sets)) != {1}

    @property
    def inflation(self) -> Floats:
        """How many documents of the whole corpus each one stands for."""
        return np.ones(len(self.y)) if self.whole is None else self.weights / self.whole.weights[self.rows]

    def document_labels(self) -> list[Label]:
        """Return each document's one label."""
        return [self.labels[label] for label in self.y.tolist()]

    def has_label(self, label: Label) -> Flags:
        """Flag the documents that have the label."""
        return row_flags(self.positives[label], len(self.y))

    # Parts and views.

    def read_as(self, reading: Reading) -> Self:
        """Return the dataset with its terms still to be read, in that way."""
        return replace(self, terms=TermMatrix(self.texts, reading))

    def take(self, rows: Indices) -> Self:
        """Return some of the documents. They read their own terms, so that the others' cannot leak in."""
        return replace(
            self,
            terms=TermMatrix([self.texts[row] for row in rows.tolist()], self.terms.reading),
            label_sets=[self.label_sets[row] for row in rows.tolist()],
            y=self.y[rows],
            weights=self.weights[rows],
            duplicates=self.duplicates[rows],
            groups=None if self.groups is None else self.groups[rows],
            incomplete=self.incomplete[rows],
            calibrations={},
            whole=None,
            rows=None,
        )

    def sample(self, seed: int) -> Self:
        """Return what a search reads: the dataset itself, or a sample in which each class weighs as it does here."""
        rows = sample_rows(self.texts, self.y, self.weights, seed)
        if len(rows) == len(self.y):
            return self
        part = self.take(rows)
        factors = np.bincount(self.y, self.weights)[part.y] / np.bincount(part.y, part.weights)[part.y]
        return replace(part, weights=part.weights * factors, whole=self, rows=rows)

    def binary(self, label: Label) -> Self:
        """Return one label of a multi-label dataset against the rest, on the same terms."""
        labels = (f"not {label}", label)
        class_weight = self.class_weight
        if isinstance(class_weight, dict):  # The rest may be spelled as another label is.
            class_weight = {label: class_weight.get(label, 1)}
        y = self.has_label(label).astype(np.int64)
        factors = class_weights(class_weight, labels, np.bincount(y, self.weights, minlength=2))
        label_sets = [(labels[0],), (label,)]
        return replace(
            self,
            labels=labels,
            label_sets=[label_sets[own] for own in y.tolist()],
            y=y,
            weights=self.weights * factors[y],
            target=1,
            multi_label=False,
            is_one_of_several=True,
            class_weight=None,
        )

    def without_absent_labels(self) -> Self:
        """Return the dataset with only the labels that its documents have. A fold can lack one that a group holds."""
        present, y = np.unique(self.y, return_inverse=True)
        # A search refuses one class, and a target would lose its place.
        if self.multi_label or len(present) < 2:
            return self
        return replace(self, y=y, labels=tuple(self.labels[label] for label in present))

    # Splits.

    def folds(self, count: int, seed: int) -> list[Split]:
        """Return stratified folds that keep near-duplicates, and groups, together."""
        return folds(self.y.tolist(), count, seed, self.duplicates, self.groups)

    def holdout(self, seed: int) -> Split | None:
        """Hold out about 20% with every label left to train on. Return None if that cannot be done."""
        return holdout_fold(self.y.tolist(), seed, self.duplicates, self.groups)

    def validation_folds(self, seed: int, count: int = 5) -> list[Split]:
        """Return folds to choose and calibrate a model on. Only the `repeated_answers` may cross them."""
        return folds(self.y.tolist(), count, seed, self._validation_units(), self.groups)

    def related_to(self, rows: Indices) -> Flags:
        """Flag those documents, and the ones that `validation_folds` would keep with them."""
        units = self._validation_units()
        is_related = np.isin(units, units[rows])
        return is_related if self.groups is None else is_related | np.isin(self.groups, self.groups[rows])

    def repeated_answers(self) -> Flags:
        """Flag the short texts that occur word for word more than once.

        People give these by themselves, as in a survey, so they are no copies, and new texts will hold them too.
        """
        counts = Counter(text for text in self.texts if len(text) <= MAX_ANSWER_CHARACTERS)
        return np.array([len(text) <= MAX_ANSWER_CHARACTERS and counts[text] > 1 for text in self.texts])

    def _validation_units(self) -> Indices:
        return np.where(self.repeated_answers(), self.duplicates.max() + 1 + np.arange(len(self.y)), self.duplicates)

    # What a fit learns from.

    def values(self, rules: RuleSet) -> RuleValues:
        """Return each rule's value, as documents by rules."""
        return rules.kind.rule_values(rules.addends(self.terms.reading.analyzer), self.terms.presence(rules.rules))

    def training_set(self) -> TrainingSet:
        """Return the labelled documents as numbers."""
        vectors = self.terms.vectors
        columns = self.terms.columns
        matrix = columns.matrix[: len(self.y)] if self.terms.reading.unlabelled else columns.matrix
        return TrainingSet(matrix, self.y, self.weights, len(self.labels), columns.costs, self.target, vectors)

    def teacher(self) -> Teacher:
        """Return the calibrated model of all the terms. That of a sample has learned from the whole corpus."""
        if self.fitted_teacher is None:
            self.fitted_teacher = self._fit_teacher()
        return self.fitted_teacher

    def fold_teachers(self) -> list[tuple[Split, Teacher]]:
        """Return folds that test every document, each with a teacher of the rest. They calibrate the `teacher` too."""
        data = self.training_set()
        splits = self._teacher_folds(data)
        if self.whole is not None:
            return list(zip(splits, cross_calibrated(fit_teachers(data, splits), data, splits), strict=True))
        *teachers, teacher = self._cross_fitted(data, splits)
        self.fitted_teacher = self.fitted_teacher or teacher
        return list(zip(splits, teachers, strict=True))

    def stamped(self, calibration: Calibration) -> Calibration:
        """Return a calibration with the record of what this dataset's teacher learns from."""
        source = self.terms.reading.vectors
        return replace(calibration, terms=self.terms.columns.n_offered, vectors=None if source is None else source.name)

    def _fit_teacher(self) -> Teacher:
        data = self.training_set()
        if self._trains_itself():
            return self._cross_fitted(data, self._teacher_folds(data))[-1]
        known = self.calibrations.get(self.target_label)
        if known is not None and known == self.stamped(known) and len(known.shifts) == len(self.labels):
            return fit_teacher(data).calibrated(known)
        splits = validation_splits(data, self.validation_folds(seed=0), VALIDATION_DOCUMENTS)
        if self.whole is None:
            return self._cross_fitted(data, splits)[-1]
        tested = splits[0].test if splits else np.zeros(0, np.int64)
        matcher = TermMatcher(self.terms.reading.analyzer, self.terms.columns.terms)
        with stop_at(current_deadline().halfway()):
            teacher, scores = self.learn_from_whole(data, matcher, tested)
        return teacher.calibrated(calibrate(data, tested, scores)) if splits else teacher

    def _teacher_folds(self, data: TrainingSet) -> list[Split]:
        # The folds only measure the teacher, which no seed should change.
        return validation_splits(data, self.validation_folds(seed=0, count=TEACHER_FOLDS), len(self.y))

    def _trains_itself(self) -> bool:
        reading = self.terms.reading
        has_few_labels = len(self.y) <= min(len(reading.unlabelled), SELF_TRAINING.max_labelled)
        return has_few_labels and reading.vectors is not None and reading.vectors.encoder is not None

    def _cross_fitted(self, data: TrainingSet, splits: list[Split]) -> list[Teacher]:
        """Return a calibrated teacher of each split's training documents, and last that of all the documents."""
        teachers = [*fit_teachers(data, splits), fit_teacher(data)]
        if splits and self._trains_itself():
            with stop_at(current_deadline().halfway()):
                teachers = self_trained(teachers, data, splits, self.terms.columns.matrix, self.terms.text_vectors)
                teachers[-1] = teachers[-1]._replace(cut_short=out_of_time())
        return cross_calibrated(teachers, data, splits)

    def learn_from_whole(self, data: TrainingSet, matcher: TermMatcher, tested: Indices) -> tuple[Teacher, Floats]:
        """Fit a teacher to all the documents that this is a sample of, a block at a time, until the deadline.

        `data` is what the matcher finds in the sample. Its `tested` rows, and the documents related to them, come
        last, and their scores from before that are returned too.
        """
        whole = self.whole
        assert whole is not None and self.rows is not None
        weights = effective_weights(whole.weights)
        class_totals = np.bincount(whole.y, weights, data.n_classes).astype(float)
        regression = OnlineRegression(online_variances(data), class_totals)
        n_done = 0

        def learn(rows: Indices) -> None:
            nonlocal n_done
            n_blocks = ceil(len(rows) / min(len(self.y), BATCH_DOCUMENTS))
            # At random, since a file may be sorted by label or by date.
            for block in np.array_split(np.random.default_rng(0).permutation(rows), n_blocks) if n_blocks else ():
                if n_done and out_of_time():
                    return
                batches = matcher.batches([whole.texts[row] for row in block.tolist()])
                regression.update(to_matrix(matcher, batches), whole.y[block], weights[block])
                n_done += len(block)
                advance("Learning from all the documents", n_done, len(whole.y))

        comes_last = whole.related_to(self.rows[tested])
        learn(np.flatnonzero(~comes_last))
        scores = regression.teacher().scores(data.matrix[tested])
        learn(np.flatnonzero(comes_last))
        return regression.teacher()._replace(cut_short=n_done < len(whole.y)), scores


def class_weights(class_weight: Any, labels: tuple[Label, ...], totals: NDArray[Any]) -> Floats:
    """Return each label's factor under a checked `class_weight`, given the total weight of its documents."""
    if class_weight == "balanced":
        return np.divide(totals.mean(), totals, out=np.ones(len(labels)), where=totals > 0)
    return np.array([(class_weight or {}).get(label, 1) for label in labels], float)
