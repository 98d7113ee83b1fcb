"""The data sets: the bundled movie reviews, and a folder of NAME.train.jsonl and NAME.test.jsonl files."""

from argparse import ArgumentParser
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from common.script import Options, ScriptParser
from gpboolean import read_corpus
from gpboolean.validation.duplicates import duplicate_ids
from gpboolean.validation.splits import folds

#: The name of the bundled corpus among the sets of a folder.
REVIEWS = "movie_reviews"

_REVIEWS_PER_CLASS = 1000
_REVIEWS_PER_FOLD = 200
_QUICK_STRIDE = 8
_QUICK_CHARACTERS = 800


class Dataset(NamedTuple):
    """Texts and their labels."""

    texts: list[str]
    labels: list[Any]

    def take(self, rows: Any) -> "Dataset":
        """Return the documents at those positions."""
        return Dataset([self.texts[row] for row in rows], [self.labels[row] for row in rows])

    def every(self, stride: int) -> "Dataset":
        """Return every `stride`-th document."""
        return Dataset(self.texts[::stride], self.labels[::stride])


class TrainTest(NamedTuple):
    """A training set and its test set."""

    train: Dataset
    test: Dataset


class SetsParser(ScriptParser):
    """A parser that also takes a folder of sets, and which of them to run on. With --quick that is the reviews."""

    def __init__(self, description: str | None, sets: Sequence[str], **settings: Any) -> None:
        super().__init__(description, **settings)
        add = self.add_argument
        add("corpora", type=Path, nargs="?", help="the folder of sets; not needed with --quick")
        add("--sets", nargs="+", default=sets, metavar="NAME", help=f"default: {' '.join(sets)}")
        add("--develop", action="store_true", help="score on folds of the training side, for tuning")

    def parse_options(self) -> Options:
        """Return the options, once the folder is known to hold the sets."""
        options = super().parse_options()
        options.sets = [REVIEWS] if options.quick else list(options.sets)
        check_folder(self, options.corpora, set(options.sets) - {REVIEWS})
        return options


def read_dataset(path: str | Path) -> Dataset:
    """Read a labelled file."""
    corpus = read_corpus(path)
    return Dataset(corpus.texts, corpus.labels)


def read_reviews() -> Dataset:
    """Read the 2,000 bundled movie reviews."""
    return read_dataset("movie-reviews")


def check_folder(parser: ArgumentParser, folder: Path | None, names: Iterable[str]) -> None:
    """Exit with a usage error, before any long work, unless the folder holds the named sets."""
    for name in names:
        for file_name in _file_names(name):
            if folder is None or not (folder / file_name).is_file():
                parser.error(f"give a folder that holds {file_name}, or use --quick")


def read_split(folder: Path, name: str) -> TrainTest:
    """Read one of a folder's sets."""
    train_file, test_file = _file_names(name)
    return TrainTest(read_dataset(folder / train_file), read_dataset(folder / test_file))


def stratified_splits(data: Dataset, n_folds: int, seed: int) -> list[TrainTest]:
    """Split the documents into folds, keeping duplicates together."""
    splits = folds(data.labels, n_folds, seed, duplicate_ids(data.texts))
    return [TrainTest(data.take(train), data.take(test)) for train, test in splits]


def standard_review_splits() -> list[TrainTest]:
    """Return the movie reviews' five customary folds, by file tag: cv000 to cv199, and so on."""
    reviews = read_reviews()
    fold_of = np.arange(len(reviews.texts)) % _REVIEWS_PER_CLASS // _REVIEWS_PER_FOLD
    return [
        TrainTest(reviews.take(np.flatnonzero(fold_of != fold)), reviews.take(np.flatnonzero(fold_of == fold)))
        for fold in np.unique(fold_of)
    ]


def quick_split() -> TrainTest:
    """Return the ends of 200 reviews to train on and of 100 to test on, which stand in for any set under --quick."""
    train, test = standard_review_splits()[0]
    return TrainTest(_ends(train.every(_QUICK_STRIDE)), _ends(test.every(_QUICK_STRIDE // 2)))


def _ends(reviews: Dataset) -> Dataset:
    return reviews._replace(texts=[text[-_QUICK_CHARACTERS:] for text in reviews.texts])


def read_splits(options: Options, name: str) -> list[TrainTest]:
    """Return the splits that a set is scored on."""
    if options.quick:
        splits = [quick_split()]
    elif name == REVIEWS:
        splits = standard_review_splits()
    else:
        splits = [read_split(options.corpora, name)]
    return stratified_splits(splits[0].train, n_folds=5, seed=0) if options.develop else splits


def _file_names(name: str) -> tuple[str, str]:
    return f"{name}.train.jsonl", f"{name}.test.jsonl"
