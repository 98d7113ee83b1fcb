"""The benchmark sets: a folder with NAME.train.jsonl and NAME.test.jsonl, and the bundled movie reviews."""

from pathlib import Path
from typing import Any, NamedTuple

from gpboolean import read_corpus

REVIEWS = "movie_reviews"
_REVIEWS_PER_CLASS, _REVIEWS_PER_FOLD = 1000, 200


class Side(NamedTuple):
    """Texts and their labels."""

    texts: list[str]
    labels: list[Any]

    def take(self, rows: Any) -> "Side":
        """Some of the documents."""
        return Side([self.texts[row] for row in rows], [self.labels[row] for row in rows])


def read_sides(folder: Path | None, name: str) -> list[tuple[Side, Side]]:
    """A set's training and test side; for the movie reviews, their five folds by file tag."""
    if name != REVIEWS:
        assert folder is not None
        train, test = (read_corpus(folder / f"{name}.{side}.jsonl") for side in ("train", "test"))
        return [(Side(train.texts, train.labels), Side(test.texts, test.labels))]
    corpus = read_corpus("movie-reviews")
    whole, rows = Side(corpus.texts, corpus.labels), range(len(corpus))
    tags = [row % _REVIEWS_PER_CLASS // _REVIEWS_PER_FOLD for row in rows]
    return [
        (whole.take([row for row in rows if tags[row] != fold]), whole.take([row for row in rows if tags[row] == fold]))
        for fold in sorted(set(tags))
    ]


def quick_sides() -> list[tuple[Side, Side]]:
    """A little of the movie reviews."""
    train, test = read_sides(None, REVIEWS)[0]
    return [(train.take(range(0, len(train.texts), 8)), test.take(range(0, len(test.texts), 4)))]
