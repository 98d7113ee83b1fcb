"""What the report says of a saved model that is weaker than its held-out accuracy, or that leaves labels out."""

import html
import re
from dataclasses import replace

import pytest

from gpboolean.analysis.summary import summarise
from gpboolean.report.features import feature_report
from gpboolean.report.page import render_page
from gpboolean.report.terminal import show
from gpboolean.validation.metrics import score
from tests.model.made_up import constrained, model_of, reviews, trained_on


@pytest.fixture(params=["terminal", "page"])
def report(request, capsys):
    def words(model):
        if request.param == "page":
            return " ".join(html.unescape(re.sub("<[^>]*>", "", render_page(model))).split())
        show(feature_report(model))
        return " ".join(capsys.readouterr().out.split())

    return words


def held_out_on(model, documents):
    """The model with a faultless held-out accuracy."""
    truth = list(model.labels) * (documents // 2)
    return replace(model, training=replace(model.training, held_out=score(truth, truth, [1.0] * documents)))


def test_training_accuracy_below_the_held_out_interval(report):
    assert "only 75.0% of its own training documents right" in report(held_out_on(reviews()[0], 100))
    assert "The saved model" not in report(held_out_on(reviews()[0], 4))


def test_labels_that_are_never_given_or_have_no_rule(report):
    model = model_of({"twice": {"fee": 4.0}}, ["card", "fee", "lost"], intercepts=(-0.5, 0.0, 0.25))
    shown = report(trained_on(model, ["new card", "paid twice", "lost it"], model.labels))
    assert "none of its training documents the label 'card'," in shown
    assert re.search(r"their intercepts: card \(?-0.50\)?, lost \(?\+0.25\)?\.", shown)
    assert "no rule of their own" not in report(reviews()[0])


def test_a_query_has_no_intercepts_and_gives_the_rest(report):
    assert "none of its training documents" not in report(constrained()[0])
    assert "no rule of their own" not in report(constrained()[0])


def test_every_form_shows_the_same_warnings(report):
    model = held_out_on(reviews()[0], 100)
    model = replace(model, training=replace(model.training, cut_short=True))
    assert any("cut short" in warning for warning in summarise(model).warnings)
    for shown in (report(model), html.unescape(model._repr_html_())):
        assert all(warning in shown for warning in summarise(model).warnings)
