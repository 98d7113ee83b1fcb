import numpy as np
import pytest

from gpboolean.estimators.task import make_task
from gpboolean.evaluation.harness import plan


@pytest.fixture(scope="session")
def task():
    """Texts of noise words, in which six words lean to each class."""
    random = np.random.default_rng(0)
    words = np.array([f"w{first}{second}" for first in "abcdef" for second in "abcdefghij"])
    labels = np.arange(180) % 2
    chances = np.full((2, len(words)), 0.15)
    chances[0, :6] = chances[1, 6:12] = 0.5
    texts = [" ".join(words[random.random(len(words)) < chances[label]]) for label in labels]
    return make_task(texts, np.array(["no", "yes"])[labels])


@pytest.fixture(scope="session")
def fold(task):
    return plan(task, 3, [0])[0].fold(task)
