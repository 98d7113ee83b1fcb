import threading
import time

import pytest

from gpboolean.support.errors import InputError
from gpboolean.support.progress import Deadline, stop_at, watch
from gpboolean.support.turns import offer_turn
from gpboolean.support.workers import Workers
from tests.support import tasks

STEPS = 20


class Diary:
    """Tasks that note each step, and how many of them were running at the time."""

    def __init__(self):
        self.steps, self.running, self.most_running, self.lock = [], 0, 0, threading.Lock()

    def work(self, name):
        for step in range(1, STEPS + 1):
            with self.lock:
                self.running += 1
                self.most_running = max(self.most_running, self.running)
                self.steps.append((name, step))
            time.sleep(0.005)
            with self.lock:
                self.running -= 1
            offer_turn(step / STEPS)
        return name


@pytest.mark.parametrize(("cores", "count"), [(1, 3), (2, 2), (2, 3), (2, 6), (3, 7)])
def test_no_more_tasks_run_than_there_are_workers(cores, count):
    diary = Diary()
    with Workers((), cores) as workers:
        assert workers.in_turns(diary.work, [(n,) for n in range(count)]) == list(range(count))
    assert diary.most_running == cores


def test_the_last_tasks_are_all_well_along_before_any_ends():
    diary = Diary()
    with Workers((), 2) as workers:
        workers.in_turns(diary.work, [(n,) for n in range(3)])
    first_end = min(diary.steps.index((n, STEPS)) for n in range(3))
    assert all(diary.steps.index((n, STEPS // 4)) < first_end for n in range(3))


def test_early_tasks_run_straight_through():
    diary = Diary()
    with Workers((), 2) as workers:
        workers.in_turns(diary.work, [(n,) for n in range(5)])
    first_end = min(diary.steps.index((n, STEPS)) for n in range(5))
    assert len({name for name, _ in diary.steps[:first_end]}) == 2


def test_a_mistake_frees_its_turn_and_reaches_the_caller():
    with pytest.raises(InputError, match="Mend it"), Workers((), 2) as workers:
        workers.in_turns(tasks.refuse, [()] * 5)


@pytest.mark.parametrize("prefer", ["threads", "processes"])
def test_tasks_in_turns_heed_the_deadline_and_report(prefer):
    deadline = Deadline()
    with stop_at(deadline), watch(lambda *_: deadline.expire()), Workers((deadline,), 2, prefer) as workers:
        assert workers.in_turns(tasks.wait_for_deadline, [()] * 3) == [True] * 3
