"""Progress, as lines and as bars."""

import io
import sys
from types import SimpleNamespace

import pytest
from rich.console import Console
from rich.progress import Progress

from gpboolean.cli.data import tell
from gpboolean.report import progress
from gpboolean.utils.progress import advance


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
    assert lines(*steps) == ["A: 33%", "B: 66%", "A: done", "B: stopped"]


def test_waits_in_a_row_are_one(lines):
    twice = (0, "Wait", 0, None), (1, "Wait", 1, 1), (2, "Wait", 0, None), (3, "Wait", 1, 1)
    assert lines(*twice) == ["Wait...", "Wait: done"]
    assert lines(*twice, (11, "A", 1, 2), (12, "A", 2, 2)) == ["Wait...", "Wait: done", "A: 50%", "A: done"]


def test_a_name_is_shown_whole(lines):
    assert lines((0, "Wait (a)", 0, None), (1, "Wait (a)", 1, 1)) == ["Wait (a)...", "Wait (a): done"]


def test_a_wait_that_comes_back_is_not_told_of_again(lines):
    first = (0, "Wait", 0, None), (1, "Wait", 1, 1), (11, "A", 1, 2)
    second = (12, "Wait", 0, None), (13, "Wait", 1, 1), (14, "A", 2, 2)
    assert lines(*first, *second) == ["Wait...", "Wait: done", "A: 50%", "A: done"]


@pytest.mark.parametrize("width", [50, 80])
def test_a_long_name_leaves_the_share_and_the_time_whole(width):
    stage = "Choosing the model's size, trial 1 (for the held-out figure)"
    screen = Console(file=io.StringIO(), width=width)
    bars = Progress(*progress._columns(), console=screen, get_time=lambda: 0)
    bars.add_task(stage, total=480, completed=192)
    screen.print(bars.get_renderable())
    assert {"40%", "0:00:00", *stage.split()} <= set(screen.file.getvalue().split())


def test_a_plain_line_wraps_between_words_on_a_terminal_only(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    tell("Read 1,085 documents from some-long-file-name.csv.")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    tell("Read 1,085 documents from some-long-file-name.csv.")
    whole, *wrapped = capsys.readouterr().err.splitlines()
    assert wrapped == ["Read 1,085 documents", "  from", "  some-long-file-name.csv."]
    assert whole.split() == " ".join(wrapped).split()
