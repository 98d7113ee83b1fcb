import pytest

from gpboolean import Corpus, InputError, Notice, QueryClassifier, RuleClassifier
from gpboolean.estimators.task import make_task
from tests.samples import tickets

CLASSIFIERS = [RuleClassifier(n_rules=3, random_state=0), QueryClassifier(generations=3, cv=3, random_state=0)]


def noisy_tickets(seed=0):
    texts, labels = tickets(seed=seed)
    return texts, [labels[row - 1] if row % 7 == 0 else label for row, label in enumerate(labels)]


def test_the_held_out_accuracy_is_that_of_a_fit_on_the_rest():
    texts, labels = noisy_tickets()
    fitted = RuleClassifier(holdout=True, random_state=0).fit(texts, labels)
    task = make_task(texts, labels)
    train, test = map(task.take, task.holdout(seed=0))
    by_hand = RuleClassifier(random_state=0).fit(train.texts, train.document_labels())
    assert fitted.model_.training.held_out.documents == 60
    assert fitted.model_.training.held_out.accuracy == by_hand.score(test.texts, test.document_labels()) < 1
    assert fitted.rules_ == RuleClassifier(random_state=0).fit(texts, labels).rules_


def test_a_querys_held_out_counts_are_those_of_its_folds_searches():
    queries = QueryClassifier(max_terms=1, generations=3, random_state=0).fit(*noisy_tickets()).model_.training.queries
    assert [query.held_out for query in queries] == [query.sizes[-1].held_out for query in queries]
    assert all(0 < query.held_out.hits < query.held_out.matches for query in queries)


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_a_test_set_gives_the_metrics(classifier):
    unseen = noisy_tickets(seed=1)
    training = classifier.fit(*noisy_tickets(), test=Corpus(*unseen)).model_.training
    assert training.held_out.accuracy == classifier.score(*unseen) < 1
    assert training.held_out_on == "the test documents"


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_a_test_set_that_overlaps_gets_a_notice(classifier):
    with pytest.warns(Notice, match="30 of the test texts are also training texts"):
        classifier.fit(*tickets(), test=Corpus(*tickets(30)))


@pytest.mark.parametrize("classifier", CLASSIFIERS)
@pytest.mark.parametrize(
    ("test", "cause"),
    [
        (Corpus(["a"], ["other"]), "none of the training labels"),
        (Corpus(["a", "b"], ["login"]), "2 texts and 1 labels"),
        (Corpus(["a"], None), "1 texts and 0 labels"),
        (Corpus([], []), "0 texts"),
        (Corpus([None], ["login"]), "In `test`: Document 0 is None"),
        ((["a"], ["login"]), "must be a Corpus"),
    ],
)
def test_a_wrong_test_set_is_refused(classifier, test, cause):
    with pytest.raises(InputError, match=cause):
        classifier.fit(*tickets(), test=test)


def test_with_no_time_for_the_hold_out_there_is_still_a_model():
    with pytest.warns(Notice, match="no time left"):
        model = RuleClassifier(holdout=True, time_limit=0, random_state=0).fit(*tickets()).model_
    assert model.rules
    assert model.training.held_out is None
