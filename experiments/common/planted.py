"""Tasks whose labels depend on how words combine: sentences of the reviews, with made-up words put in at random."""

from typing import NamedTuple

import numpy as np

from common.datasets import Dataset, TrainTest, read_reviews
from gpboolean import Rule

#: The share of the labels that are flipped, so that no method can pass 90%.
NOISE = 0.1


class Planted(NamedTuple):
    """The rule that gives the label, and the share of the texts that get each of its words."""

    rule: str
    rate: float


TASKS = {
    "a list": Planted("qa OR qb OR qc OR qd OR qe OR qf", 0.1),
    "3 pairs": Planted("(qa AND qb) OR (qc AND qd) OR (qe AND qf)", 0.4),
    "8 pairs": Planted(" OR ".join(f"(q{letter} AND z{letter})" for letter in "abcdefgh"), 0.25),
    "2 triples": Planted("(qa AND qb AND qc) OR (qd AND qe AND qf)", 0.6),
    "exceptions": Planted("(qa AND NOT za) OR (qb AND NOT zb) OR (qc AND NOT zc)", 0.35),
    "negation": Planted("((qa OR qb OR qc) AND NOT (za OR zb)) OR ((qd OR qe OR qf) AND (za OR zb))", 0.2),
    "XOR": Planted("qa XOR qb", 0.3),
    "XOR of lists": Planted("(qa OR qb OR qc) XOR (za OR zb)", 0.15),
    "balanced XOR": Planted("qa XOR qb", 0.5),
}


def planted_split(task: Planted, size: int, seed: int) -> TrainTest:
    """Return `size` sentences to learn from, and as many to test on."""
    random = np.random.default_rng(seed)
    sentences = [line.split() for text in read_reviews().texts for line in text.splitlines()]
    rule = Rule.parse(task.rule)
    data = Dataset([], [])
    for row in random.choice(len(sentences), 2 * size, replace=False):
        words = sentences[row]
        added = [term for term in dict.fromkeys(rule.terms) if random.random() < task.rate]
        for term in added:
            words.insert(random.integers(len(words) + 1), term.text)
        data.texts.append(" ".join(words))
        data.labels.append("yes" if rule.evaluate(added.__contains__) != (random.random() < NOISE) else "no")
    return TrainTest(data.take(range(size)), data.take(range(size, 2 * size)))
