import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from threading import Event

import numpy as np
import pytest
from joblib import parallel_config

from common.publication import evolved_models, table_models
from gpboolean.estimators.task import make_task
from gpboolean.evaluation import harness
from gpboolean.evaluation.comparison import rule_model
from gpboolean.evaluation.harness import Outcome, cross_validate, plan
from gpboolean.utils.errors import InputError, Notice, notify

SMALL = {"population_size": 40, "generations": 3}


def learned(results):
    """Everything but the times."""
    return [
        {name: (found.predicted.tolist(), found.facts | {"seconds": 0}) for name, found in outcomes.items()}
        for outcomes in results.outcomes
    ]


def flipped(task, rows):
    y = task.y.copy()
    y[rows] = 1 - y[rows]
    return replace(task, y=y)


@pytest.mark.parametrize("models", [table_models, rule_model])
def test_a_test_folds_labels_change_nothing_that_was_learned(task, models):
    rounds, method = plan(task, 3, [0])[:1], partial(models, **SMALL)
    train, test = rounds[0].split
    original = learned(cross_validate(task, rounds, method))
    assert learned(cross_validate(flipped(task, test[::2]), rounds, method)) == original
    assert learned(cross_validate(flipped(task, train[:10]), rounds, method)) != original


def test_a_test_folds_texts_change_nothing_that_was_learned(task):
    rounds = plan(task, 3, [0])[:1]
    texts = list(task.texts)
    for row in rounds[0].split.test:
        texts[row] = f"unseen label{task.y[row]} waa"
    changed = make_task(texts, task.document_labels())
    changed.duplicates = task.duplicates
    runs = (cross_validate(one, rounds, partial(table_models, **SMALL)) for one in (task, changed))
    before, after = ({name: found.facts for name, found in run.outcomes[0].items()} for run in runs)
    assert before == after
    assert "unseen" not in rounds[0].fold(changed).words().names


def test_each_seed_tests_every_document_once_in_stratified_folds(task):
    rounds = plan(task, 3, [4, 5])
    for seed in (4, 5):
        tests = [one.split.test for one in rounds if one.seed == seed]
        assert sorted(np.concatenate(tests)) == list(range(180))
        assert [task.y[test].sum() for test in tests] == [30] * 3
    assert rounds[0].split.test.tolist() != rounds[3].split.test.tolist()
    assert len({one.fold(task).seed for one in rounds}) == 6


def noisy_models(fold):
    notify("Said in every fold.")
    return evolved_models(fold, ["cwh"], **SMALL)


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_workers_change_no_result_and_lose_no_notice(task, backend):
    rounds = plan(task, 2, [0])
    with pytest.warns(Notice):
        alone = cross_validate(task, rounds, noisy_models, n_jobs=1)
    with parallel_config(backend, n_jobs=2), pytest.warns(Notice, match="every fold"):
        assert learned(cross_validate(task, rounds, noisy_models)) == learned(alone)


def test_folds_that_overlap_in_one_worker_each_keep_their_own_notices():
    first_began, second_began, first_ended = Event(), Event(), Event()

    def method(began, awaited, name):
        began.set()
        assert awaited.wait(30)
        notify(name)
        notify("Said by both.")

    with pytest.warns(Notice) as shown, ThreadPoolExecutor(2) as pool:
        before = warnings.showwarning
        first = pool.submit(harness._run, partial(method, first_began, second_began), "first")
        assert first_began.wait(30)
        notify("From another thread.")
        second = pool.submit(harness._run, partial(method, second_began, first_ended), "second")
        first.add_done_callback(lambda _: first_ended.set())
        for name, future in {"first": first, "second": second}.items():
            assert future.result()[2] == [(Notice, name), (Notice, "Said by both.")]
        assert warnings.showwarning is before
    assert [str(warning.message) for warning in shown] == ["From another thread."]


def test_scores_are_taken_against_the_test_labels():
    task = make_task([f"text {number}" for number in range(8)], ["a"] * 6 + ["b"] * 2)
    results = cross_validate(task, plan(task, 2, [0, 1]), lambda fold: {"a": Outcome(np.zeros(4, int), {})})
    assert results.accuracy("a").tolist() == [0.75] * 4
    assert results.macro_f1("a") == pytest.approx([3 / 7] * 4)
    assert [some.tolist() for some in results.by_seed([1, 2, 3, 4])] == [[1, 2], [3, 4]]


def test_few_groups_give_fewer_folds_and_say_so(task):
    grouped = replace(task, groups=np.arange(180) // 60)
    with pytest.warns(Notice, match="so 3 are used"):
        rounds = plan(grouped, 5, [0])
    assert [len(set(grouped.groups[one.split.test])) for one in rounds] == [1, 1, 1]


def test_groups_that_are_the_labels_cannot_be_cross_validated(task):
    with pytest.raises(InputError, match="Too few groups"):
        plan(replace(task, groups=task.y), 5, [0])
