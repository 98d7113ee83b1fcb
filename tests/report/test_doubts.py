"""What the report says of a saved model that is weaker than its held-out figure, or that leaves labels out."""

import re
from dataclasses import replace

import pytest

from gpboolean.model.audit import audit
from gpboolean.report.answered import NO_TRADE_OFF, answered_report, telling_rows
from gpboolean.report.doubts import doubts
from gpboolean.report.features import feature_report
from gpboolean.report.page import render_page
from gpboolean.report.terminal import show
from gpboolean.validation.metrics import score
from tests.model.made_up import model_of, promising, reviews, trained_on


@pytest.fixture(params=["terminal", "page"])
def report(request, capsys):
    def words(model):
        if request.param == "page":
            return re.sub("<[^>]*>", "", render_page(model))
        show(feature_report(model))
        return " ".join(capsys.readouterr().out.split())

    return words


def held_out_on(model, documents):
    """The model with a faultless held-out figure."""
    truth = list(model.labels) * (documents // 2)
    return replace(model, training=replace(model.training, held_out=score(truth, truth, [1.0] * documents)))


def test_training_accuracy_below_the_held_out_interval(report):
    assert "only 75.0% of its own training documents right" in report(held_out_on(reviews()[0], 100))
    assert "The saved model" not in report(held_out_on(reviews()[0], 4))


def test_labels_that_are_never_given_or_have_no_rule(report):
    model = model_of({"twice": {"fee": 4.0}}, ["card", "fee", "lost"], intercepts=(-0.5, 0.0, 0.25))
    shown = report(trained_on(model, ["new card", "paid twice", "lost it"], model.labels))
    assert "none of its training documents the label 'card'," in shown
    assert re.search(r"where their scores start: card \(?-0.50\)?, lost \(?\+0.25\)?\.", shown)
    assert "no rule of their own" not in report(reviews()[0])


def test_a_query_has_no_starting_scores_and_gives_the_rest(report):
    assert doubts(promising()[0]) == []
    assert "no rule of their own" not in report(promising()[0])


def test_thresholds_that_change_nothing_are_left_out():
    outcomes = audit(*reviews()).outcomes
    assert [row.min_confidence for row in telling_rows(outcomes, None)] == [0, 0.6, 0.9, 0.95, 0.99]
    assert [row.min_confidence for row in telling_rows(outcomes, 0.7)] == [0, 0.6, 0.7, 0.9, 0.95, 0.99]


def test_a_table_of_one_row_is_a_sentence(capsys):
    found = audit(model_of({"good": {"pos": 1.0}}, ["neg", "pos"], "query", target="pos"), *reviews()[1:])
    show(*answered_report(found.saved, found.outcomes, 0.5))
    shown = capsys.readouterr().out
    assert NO_TRADE_OFF in shown and "\nThe threshold given" in shown and "errors" not in shown
    assert NO_TRADE_OFF in render_page(found)
