"""Learning from unlabelled texts through their sentence vectors."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from gpboolean import ConceptClassifier
from gpboolean.estimators.task import make_task
from gpboolean.search import self_training
from gpboolean.search.term_matrix import Reading, VectorSource
from tests.search.synonyms import direction

TOPICS = ("a", "b", "c")


def corpus(count, seed):
    """Each text has three of its topic's 60 words, so that 45 labels show few of them twice."""
    random = np.random.default_rng(seed)
    labels = [TOPICS[row % 3] for row in range(count)]
    endings = [first + second for first in "bcdfgh" for second in "abcdefghij"]
    return [" ".join(f"{label}w{own}" for own in random.choice(endings, 3, replace=False)) for label in labels], labels


class Sentences:
    """Knows the topic of a whole text, unless it is `blind`, and nothing of single words."""

    def __init__(self, blind=False):
        self.blind = blind
        self.texts = []

    def encode(self, strings):
        self.texts += [string for string in strings if " " in string]
        knows = [" " in string and not self.blind for string in strings]
        return np.array([direction(own) + known * direction(own[0]) for own, known in zip(strings, knows, strict=True)])


LABELLED = corpus(45, seed=0)
UNLABELLED = corpus(900, seed=1)[0]
TEST = corpus(600, seed=2)


def fitted(vectors, **parameters):
    return ConceptClassifier(vectors=vectors, random_state=0, **parameters).fit(*LABELLED, unlabelled=UNLABELLED)


def test_the_words_learn_what_only_sentence_vectors_know():
    assert fitted(Sentences()).score(*TEST) > 0.97 > fitted(Sentences(blind=True)).score(*TEST)


def test_each_text_is_encoded_once_whatever_the_folds():
    encoder = Sentences()
    fitted(encoder, holdout=True)
    assert sorted(encoder.texts) == sorted({*LABELLED[0], *UNLABELLED})


def test_only_a_sample_of_many_texts_is_encoded(monkeypatch):
    monkeypatch.setattr(self_training, "SETTINGS", replace(self_training.SETTINGS, max_unlabelled=100))
    encoder = Sentences()
    fitted(encoder)
    assert len(encoder.texts) == 145


def test_unlabelled_texts_are_not_encoded_where_the_vectors_tell_nothing():
    encoder = Sentences(blind=True)
    ConceptClassifier(vectors=encoder).fit(*corpus(600, seed=0), unlabelled=UNLABELLED)
    assert len(encoder.texts) <= 600


@pytest.mark.parametrize("unlabelled", [(), UNLABELLED[:10]])
def test_no_text_is_encoded_unless_most_are_unlabelled(unlabelled):
    encoder = Sentences()
    ConceptClassifier(vectors=encoder).fit(*corpus(300, seed=0), unlabelled=unlabelled)
    assert not encoder.texts


def test_a_folds_teacher_cannot_tell_random_labels_of_its_test_documents():
    texts = corpus(300, seed=0)[0]
    data = make_task(texts, np.random.default_rng(0).integers(2, size=300))
    data = data.read_as(Reading(unlabelled=UNLABELLED, vectors=VectorSource(Sentences(blind=True), texts, None)))
    matrix = data.terms.columns.matrix
    right = [own.scores(matrix[split.test]).argmax(axis=1) == data.y[split.test] for split, own in data.fold_teachers()]
    assert np.concatenate(right).mean() < 0.6


def test_guesses_give_a_small_class_its_share():
    scores = np.random.default_rng(0).normal([0, -2], 0.7, (2000, 2))
    expected = softmax(scores, axis=1)[:, 1].mean()
    assert scores.argmax(axis=1).mean() < expected / 4
    assert self_training.guess_labels(scores).mean() == pytest.approx(expected, rel=0.25)


def test_a_class_that_a_fold_lacks_does_no_harm():
    texts, labels = LABELLED
    classifier = ConceptClassifier(vectors=Sentences())
    with pytest.warns(match="rare"):
        classifier.fit([*texts, "zz zy zx"], [*labels, "rare"], unlabelled=UNLABELLED)
    assert classifier.score(*TEST) > 0.95


def test_a_time_limit_stops_the_encoding_and_marks_the_model():
    encoder = Sentences()
    with pytest.warns(match="cut short"):
        assert fitted(encoder, time_limit=0, holdout=True).model_.training.cut_short
    assert not encoder.texts
