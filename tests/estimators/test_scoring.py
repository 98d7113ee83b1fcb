"""The classifiers under scikit-learn's scorers and cross-validation."""

import warnings

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score

from gpboolean import InputError, Notice, QueryClassifier, RuleClassifier
from tests.samples import tickets

TEXTS, LABELS = tickets()
IS_LOGIN = np.array(LABELS) == "login"
QUICK = {"generations": 3, "random_state": 0}


def notices(function, *arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        function(*arguments, cv=2, **options)
    return "\n".join(str(one.message) for one in caught if issubclass(one.category, Notice))


def test_a_default_label_makes_a_query_scorable():
    search = GridSearchCV(
        QueryClassifier(target=1, default_label=0, **QUICK), {"max_terms": [1, 8]}, scoring="f1", cv=2
    )
    assert search.fit(TEXTS, IS_LOGIN.astype(int)).best_score_ == 1
    assert search.predict(TEXTS).dtype.kind == "i"


def test_a_default_label_names_the_rest_of_a_target():
    fitted = QueryClassifier(target="login", default_label="other", **QUICK).fit(TEXTS, LABELS)
    assert fitted.predict(TEXTS).tolist() == np.where(IS_LOGIN, "login", "other").tolist()
    assert fitted.score(TEXTS, LABELS) == 1


def test_a_target_among_three_labels_warns_a_scorer_but_not_its_own_score():
    rules = RuleClassifier(target="login", **QUICK)
    assert "y == LABEL" in notices(cross_val_score, rules, TEXTS, LABELS, scoring="accuracy")
    assert "y == LABEL" in notices(cross_val_predict, rules, TEXTS, LABELS)
    assert notices(cross_val_score, rules, TEXTS, LABELS) == ""
    with pytest.raises(InputError, match="y == LABEL"):
        cross_val_predict(rules, TEXTS, LABELS, method="predict_proba")


@pytest.mark.filterwarnings("error")
def test_the_advised_way_works():
    rules = RuleClassifier(target=True, **QUICK)
    assert ((cross_val_predict(rules, TEXTS, IS_LOGIN, cv=2, method="predict_proba")[:, 1] > 0.5) == IS_LOGIN).all()


@pytest.mark.filterwarnings("error")
def test_a_real_label_that_starts_with_not_is_no_merged_one():
    labels = np.where(IS_LOGIN, "login", "not login")
    assert cross_val_score(RuleClassifier(target="login", **QUICK), TEXTS, labels, scoring="accuracy", cv=2).min() == 1
