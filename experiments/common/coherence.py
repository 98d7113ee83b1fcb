"""Word intrusion (Chang et al., 2009), judged by an embedding that no search uses: WordLlama's ``l2_supercat``."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file
from sklearn.preprocessing import normalize

from gpboolean.model.records import ModelRule
from gpboolean.rules.rule import Operator, Rule
from gpboolean.text.vectors.models import load_tokenizer
from gpboolean.utils.arrays import Floats

#: A trial shows this many of a rule's terms and one intruder, so chance finds one in five.
OWN_TERMS = 4
TRIALS_PER_RULE = 40


class Intrusion(NamedTuple):
    """The percentage of intruders found, and of terms that are in rules which could not be judged."""

    found: float
    unjudged: float


def word_intrusion(rules: Sequence[ModelRule], seed: int, embed: Callable[[list[str]], Floats]) -> Intrusion:
    """Hide a term from another rule of the same label among a rule's own, and see whether it is the least like them."""
    random = np.random.default_rng(seed)
    words = [list(dict.fromkeys(_positive_words(entry.rule))) for entry in rules]
    found = []
    n_judged = 0
    for entry, own in zip(rules, words, strict=True):
        same_label = (other for rule, other in zip(rules, words, strict=True) if rule.label == entry.label)
        intruders = [word for other in same_label for word in other if word not in own]
        if len(own) < OWN_TERMS or not intruders:
            continue
        n_judged += len(own)
        for _ in range(TRIALS_PER_RULE):
            shown = [*random.choice(own, OWN_TERMS, replace=False).tolist(), intruders[random.integers(len(intruders))]]
            vectors = normalize(embed(shown))
            found.append(np.argmin(vectors @ vectors.sum(axis=0)) == OWN_TERMS)
    if not found:
        return Intrusion(np.nan, 100.0)
    return Intrusion(100 * float(np.mean(found)), 100 * (1 - n_judged / sum(map(len, words))))


def judge(words: list[str]) -> Floats:
    """Embed each word as WordLlama does: as the mean of its tokens' vectors."""
    table, tokenize = _wordllama()
    return np.array([table[tokenize(word)].mean(axis=0) for word in words])


@cache
def _wordllama() -> tuple[Floats, Callable[[str], list[int]]]:
    """Read the files that come in the package. Its own loader would look for the tokeniser on the hub."""
    package = distribution("wordllama")
    weights = load_file(str(package.locate_file("wordllama/weights/l2_supercat_256.safetensors")))
    tokenizer = load_tokenizer(Path(str(package.locate_file("wordllama/tokenizers/l2_supercat_tokenizer_config.json"))))
    return weights["embedding.weight"].astype(float), lambda word: tokenizer.encode(word, add_special_tokens=False).ids


def _positive_words(rule: Rule) -> Iterator[str]:
    """Yield the text of each term outside a NOT."""
    if rule.term:
        yield rule.term.text
    elif rule.operator is not Operator.NOT:
        for operand in rule.operands:
            yield from _positive_words(operand)
