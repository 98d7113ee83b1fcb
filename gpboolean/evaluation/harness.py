"""Cross-validation in which a method never holds a test label, and all methods meet the same folds."""

import threading
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from gpboolean.analysis.warnings import duplicate_warnings
from gpboolean.evaluation.significance import Difference, paired_difference
from gpboolean.search.dataset import Dataset
from gpboolean.text.vectorizer import TermVectorizer
from gpboolean.utils.arrays import Flags, Floats, Indices
from gpboolean.utils.checks import check_integer
from gpboolean.utils.errors import InputError, LabelNotice, Notice, listing, notify
from gpboolean.utils.parallel import Workers
from gpboolean.utils.progress import tracked
from gpboolean.validation.duplicates import count_duplicates
from gpboolean.validation.metrics import score
from gpboolean.validation.splits import Split

#: The publication drops rare words without saying how rare. This cut-off reproduces its unigram baseline.
PUBLISHED_MIN_DF = 5
MAX_FOLDS = 1000

#: The category and the message of each warning.
_Warnings = list[tuple[type[Warning], str]]


class Words(NamedTuple):
    """A fold's training and test documents as presence matrices, over the training vocabulary of the `vectorizer`."""

    train: sparse.csr_matrix
    test: sparse.csr_matrix
    names: NDArray[np.object_]
    vectorizer: TermVectorizer | None = None


@dataclass
class Fold:
    """All that a method may know: the labelled training set, the test texts, a seed, and how to read text."""

    train: Dataset
    test_texts: list[str]
    seed: int
    vectorizer_params: dict[str, Any] = field(default_factory=dict)
    _words: dict[tuple[int | None, int], Words] = field(default_factory=dict, repr=False)

    def words(self, min_df: int | None = None, max_phrase: int = 1) -> Words:
        """Return the fold's matrices, which are cached for each setting."""
        if (min_df, max_phrase) not in self._words:
            vectorizer = TermVectorizer(min_df=PUBLISHED_MIN_DF, max_phrase=max_phrase)
            vectorizer.set_params(**self.vectorizer_params)
            if min_df is not None:
                vectorizer.set_params(min_df=min_df)
            train = vectorizer.fit_transform(self.train.texts)
            test = vectorizer.transform(self.test_texts)
            self._words[min_df, max_phrase] = Words(train, test, vectorizer.get_feature_names_out(), vectorizer)
        return self._words[min_df, max_phrase]


class Outcome(NamedTuple):
    """A model's class numbers for the test texts, and what it learned. A series of models gives a row each."""

    predicted: Indices
    facts: dict[str, Any]


#: Fits one or more named models on a fold.
Method = Callable[[Fold], dict[str, Outcome]]


class Round(NamedTuple):
    """One fold of the cross-validation that `seed` shuffled."""

    seed: int
    number: int
    split: Split
    vectorizer_params: dict[str, Any]

    def fold(self, task: Dataset) -> Fold:
        """Return what a method is given in this round."""
        seed = int(np.random.default_rng([self.seed, self.number]).integers(2**31))
        test_texts = [task.texts[row] for row in self.split.test.tolist()]
        return Fold(task.take(self.split.train), test_texts, seed, self.vectorizer_params)


@dataclass(frozen=True)
class Results:
    """For each round, the test labels, each model's outcome, and the CPU seconds that it all took.

    `notices` holds each distinct notice that the method gave.
    """

    rounds: Sequence[Round]
    truths: Sequence[Indices]
    outcomes: Sequence[dict[str, Outcome]]
    seconds: Sequence[float]
    notices: Sequence[str] = ()

    def right(self, name: str) -> list[Flags]:
        """Return, for each round, which test documents the model got right."""
        return [found[name].predicted == truth for found, truth in zip(self.outcomes, self.truths, strict=True)]

    def accuracy(self, name: str) -> Floats:
        """Return the model's accuracy in each round; for a series, rounds by models."""
        return np.array([right.mean(axis=-1) for right in self.right(name)])

    def macro_f1(self, name: str) -> Floats:
        """Return the model's macro-F1 in each round."""
        pairs = zip(self.outcomes, self.truths, strict=True)
        return np.array([score(truth.tolist(), found[name].predicted.tolist()).macro_f1 for found, truth in pairs])

    def facts(self, name: str, key: str) -> list[Any]:
        """Return one of the model's facts from each round."""
        return [found[name].facts[key] for found in self.outcomes]

    def by_seed(self, scores: ArrayLike) -> list[Floats]:
        """Group a score for each round by the seed of its cross-validation."""
        seeds = np.array([one.seed for one in self.rounds])
        return [np.asarray(scores)[seeds == seed] for seed in dict.fromkeys(seeds.tolist())]

    def difference(self, first: ArrayLike, second: ArrayLike) -> Difference:
        """Return the `paired_difference` of two scores for each round."""
        return paired_difference(first, second, [one.split for one in self.rounds])


def plan(task: Dataset, count: int, seeds: Iterable[int], **vectorizer_params: Any) -> list[Round]:
    """Make stratified folds for each seed. Near-duplicates, which a notice counts, and groups stay together.

    Parameters
    ----------
    task : Dataset
        The labelled texts.
    count : int
        The number of folds. A notice says so if the data allows only fewer.
    seeds : iterable of int
        One for each repeat of the cross-validation.
    **vectorizer_params
        How `Fold.words` reads text, as parameters of `TermVectorizer`.

    Returns
    -------
    list of Round
    """
    check_integer("folds", count, 2, MAX_FOLDS)
    unit = _unit(task)
    rounds = []
    for seed in seeds:
        splits = [split for split in task.folds(count, seed) if len(np.unique(task.y[split.train])) > 1]
        if len(splits) < 2:
            raise InputError(
                f"Too few {unit} to cross-validate: two folds must each leave something to test on and two labels "
                f"to train on. Add more {unit} of each label."
            )
        rounds += [Round(seed, number, split, vectorizer_params) for number, split in enumerate(splits)]
    for warning in plan_warnings(task, count, rounds):
        notify(warning)
    return rounds


def plan_warnings(task: Dataset, count: int, rounds: Sequence[Round]) -> Iterator[str]:
    """Yield what a reader should know of the rounds that `plan` made when asked for `count` folds."""
    yield from duplicate_warnings(count_duplicates(task.duplicates), len(task.y))
    fewest = min(Counter(one.seed for one in rounds).values(), default=count)
    if fewest < count:
        yield f"There are too few {_unit(task)} for {count} folds, so {fewest} are used."
    tested = {label for one in rounds for label in task.y[one.split.test].tolist()}
    untested = [label for number, label in enumerate(task.labels) if number not in tested]
    if untested:
        yield f"The scores leave out {listing(untested)}: there are too few {_unit(task)} to test any."


def _unit(task: Dataset) -> str:
    return "distinct texts" if task.groups is None else "groups"


def cross_validate(
    task: Dataset, rounds: Sequence[Round], method: Method, n_jobs: int | None = None, stage: str = "Folds"
) -> Results:
    """Run a method on each round.

    Parameters
    ----------
    task : Dataset
        The labelled texts.
    rounds : list of Round
        From `plan`.
    method : callable
        Takes a `Fold`, and gives an `Outcome` for each model that it fitted.
    n_jobs : int, optional
        Workers, as in joblib. Only the times depend on it.
    stage : str
        The name under which progress is reported.

    Returns
    -------
    Results
    """
    folds = ((one.fold(task),) for one in rounds)
    with Workers((method,), n_jobs, prefer="processes") as workers:
        finished = list(tracked(stage, workers.map(_run, folds), len(rounds)))
    outcomes, seconds, warned = zip(*finished, strict=True)
    notices = []
    for category, message in dict.fromkeys(chain.from_iterable(warned)):
        # `make_task` has judged all the labels. What a fold's share of them looks like is no news.
        if issubclass(category, LabelNotice):
            continue
        warnings.warn(message, category, stacklevel=2)
        if issubclass(category, Notice):
            notices.append(message)
    truths = [task.y[one.split.test] for one in rounds]
    return Results(rounds, truths, outcomes, seconds, notices)


def _run(method: Method, fold: Fold) -> tuple[dict[str, Outcome], float, _Warnings]:
    """Return a fold's outcomes, its CPU seconds, and its warnings, which neither joblib nor Dask would pass on."""
    start = time.thread_time()
    with _record_warnings() as warned:
        outcomes = method(fold)
    return outcomes, time.thread_time() - start, warned


_recording_lock = threading.Lock()
_recording = ExitStack()
_recorded: dict[int, _Warnings] = {}


@contextmanager
def _record_warnings() -> Iterator[_Warnings]:
    """Record this thread's warnings in place of showing them.

    `warnings.catch_warnings` changes the whole process, so folds in the threads of one Dask worker would undo each
    other's. They share one such block, which the first opens and the last closes.
    """
    thread = threading.get_ident()
    with _recording_lock:
        if not _recorded:
            _recording.enter_context(warnings.catch_warnings(action="always", category=Notice))
            warnings.showwarning = partial(_record_or_show, warnings.showwarning)
        _recorded[thread] = []
    try:
        yield _recorded[thread]
    finally:
        with _recording_lock:
            del _recorded[thread]
            if not _recorded:
                _recording.close()


def _record_or_show(show: Callable[..., None], message: Warning | str, category: type[Warning], *place: Any) -> None:
    if threading.get_ident() in _recorded:
        _recorded[threading.get_ident()].append((category, str(message)))
    else:
        show(message, category, *place)
