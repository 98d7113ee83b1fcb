"""Progress where standard error is no terminal."""

from types import SimpleNamespace

import pytest

from gpboolean.report import progress
from gpboolean.support.progress import advance


@pytest.fixture
def lines(capsys, monkeypatch):
    """Gives the lines for steps of (seconds since the start, stage, done, total)."""

    def play(*steps):
        clock = SimpleNamespace(monotonic=lambda: 0)
        monkeypatch.setattr(progress, "time", clock)
        with progress.progress_bars():
            for seconds, *step in steps:
                clock.monotonic = lambda seconds=seconds: seconds
                advance(*step)
        return capsys.readouterr().err.splitlines()

    return play


def test_quick_work_is_silent(lines):
    assert lines((0, "A", 0, 2), (1, "A", 1, 2), (2, "A", 2, 2), (30, "B", 0, 1), (31, "B", 1, 1)) == []


def test_each_stage_that_is_shown_is_ended(lines):
    steps = (11, "A", 1, 3), (12, "B", 1, 3), (22, "B", 2, 3), (23, "A", 3, 3), (24, "C", 3, 3)
    assert lines(*steps) == ["A: 1 of 3", "B: 2 of 3", "A: done", "B: stopped"]


def test_waits_in_a_row_are_one(lines):
    twice = (0, "Wait", 0, None), (1, "Wait", 1, 1), (2, "Wait", 0, None), (3, "Wait", 1, 1)
    assert lines(*twice) == ["Wait...", "Wait: done"]
    assert lines(*twice, (11, "A", 1, 2), (12, "A", 2, 2)) == ["Wait...", "Wait: done", "A: 1 of 2", "A: done"]
