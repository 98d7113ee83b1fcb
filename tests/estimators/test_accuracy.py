"""Accuracy on real text: 800 of the bundled reviews to learn from, and the other 1,200 to test on."""

from functools import cache

import numpy as np
import pytest

from gpboolean import read_corpus
from tests.samples import classifier_of

pytestmark = pytest.mark.filterwarnings("ignore::gpboolean.Notice")


@cache
def reviews():
    corpus = read_corpus("movie-reviews")
    is_training = np.arange(len(corpus)) % 5 < 2
    texts, labels = np.array(corpus.texts, object), np.array(corpus.labels)
    return (texts[is_training].tolist(), labels[is_training]), (texts[~is_training].tolist(), labels[~is_training])


# Each floor is about two points below the lowest of five seeds.
@pytest.mark.parametrize(
    ("command", "parameters", "floor"),
    [("fit", {}, 0.755), ("fit", {"search": "paper"}, 0.6), ("concepts", {}, 0.785), ("query", {}, 0.6)],
)
def test_each_search_keeps_its_accuracy(command, parameters, floor):
    training, test = reviews()
    assert classifier_of(command, **parameters).fit(*training).score(*test) > floor
