from gpboolean.analysis.audit import audit
from gpboolean.report.metrics import NO_TRADE_OFF, coverage_rows, evaluation_report
from gpboolean.report.page import render_page
from gpboolean.report.terminal import show
from tests.model.made_up import model_of, reviews


def test_thresholds_that_change_nothing_are_left_out():
    outcomes = audit(*reviews()).outcomes
    assert [row.min_confidence for row in coverage_rows(outcomes, None)] == [0, 0.6, 0.9, 0.95, 0.99]
    assert [row.min_confidence for row in coverage_rows(outcomes, 0.7)] == [0, 0.6, 0.7, 0.9, 0.95, 0.99]


def test_a_table_of_one_row_is_a_sentence(capsys):
    found = audit(model_of({"good": {"pos": 1.0}}, ["neg", "pos"], "query", target="pos"), *reviews()[1:])
    show(evaluation_report(found, 0.5, found.warnings))
    shown = capsys.readouterr().out
    assert NO_TRADE_OFF in shown and "\nThe threshold given" in shown and "errors" not in shown
    assert NO_TRADE_OFF in render_page(found)
