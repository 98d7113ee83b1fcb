import numpy as np
import pytest

from gpboolean import InputError
from gpboolean.estimators.task import make_task
from gpboolean.utils.errors import Notice

TEXTS = [f"text{row}" for row in range(300)]

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("labels", "kind"),
    [
        ([f"T-{row}" for row in range(300)], "ids or free text"),
        (list(range(300)), "ids or measurements"),
        ([row % 100 / 10 for row in range(300)], "measurements"),
        ([f"{row % 100},5" for row in range(300)], "measurements"),
    ],
)
def test_ids_and_measurements_are_refused_as_such(labels, kind):
    with pytest.raises(InputError, match=f"looks like {kind}, not classes"):
        make_task(TEXTS, labels)


def test_a_target_does_not_hide_a_column_of_ids():
    with pytest.raises(InputError, match="looks like ids"):
        make_task(TEXTS, list(range(300)), target=7)


def test_repeated_measurements_get_a_notice():
    with pytest.warns(Notice, match="may hold ids or measurements.*from 18 to 77"):
        make_task(TEXTS, [18 + row % 60 for row in range(300)])


@pytest.mark.parametrize("name", [str, lambda number: f"c{number}", lambda number: number % 11 / 2])
def test_many_classes_and_ratings_pass(name):
    make_task(TEXTS, [name(row % 70) for row in range(300)])


def test_a_label_with_one_example_gets_a_notice():
    with pytest.warns(Notice, match="one distinct text has the label 'lone'"):
        make_task(TEXTS, ["lone", "a", *"ab" * 149])


def test_every_split_of_a_task_keeps_its_copies_together():
    texts = [f"{text} https://example.org/{copy}" for copy in range(3) for text in TEXTS[:50]]
    task = make_task(texts, list("ab" * 75)).take(np.arange(10, 150))
    for train, test in [task.holdout(seed=0), *task.folds(5, seed=0)]:
        assert {task.texts[row].split()[0] for row in train}.isdisjoint(task.texts[row].split()[0] for row in test)
