"""What a language adds to its words: which are function words, and which are inflections of one another."""

from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

import regex
from simplemma.strategies import DictionaryLookupStrategy
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from stop_words import LANGUAGE_MAPPING, get_stop_words

from gpboolean.utils.errors import InputError

ENGLISH = "en"
#: The ISO codes of the languages that have both a list of function words and a dictionary of inflections.
LANGUAGES = (ENGLISH, *"bg ca cs da de es fi fr hu it nb nl pl pt ro ru sk sv tr uk".split())  # noqa: SIM905

_DICTIONARY = DictionaryLookupStrategy()
_SAMPLE_TEXTS = 300
_SAMPLE_CHARACTERS = 300
_WORD = regex.compile(r"(?<![\w@#/.'’])\p{L}{2,}\b")
# In prose a third of the words or more are function words. Titles have fewer, and names match some by chance.
_MIN_FUNCTION_SHARE = 0.1
# "bored" is this much like "bore". A reader would not see "worst" under "bad".
_MIN_LIKENESS = 0.6

# scikit-learn's list has nouns, verbs and adjectives too, and any of them can be what a class is about.
_CONTENT_WORDS = """amount back bill bottom call cry describe detail due empty fill find fire first found front full get
    give go interest keep last made mill move name next part put see serious show side sincere system take thick thin
    top well whole"""
_AUXILIARIES = frozenset("am is are was were be been being has have had do does did will ll ve".split())  # noqa: SIM905
_GLUE = _AUXILIARIES.union(
    """a an the this that these those it its of to in on at by for with from as into onto upon about up out off over
    and or than so if then there here one two three four five six eight nine ten eleven twelve fifteen twenty forty
    fifty sixty hundred""".split()  # noqa: SIM905
)
_OPENERS = ("how", "what", "which", "who", "where", "when", "why", "not", "no", "never")


class Entry(NamedTuple):
    """What a dictionary says of a word in lower case."""

    lemma: str
    is_name: bool


def detect_language(texts: Sequence[str]) -> str:
    """Return the language whose function words an evenly spaced sample has most of; English, if it has few of any."""
    step = 1 + len(texts) // _SAMPLE_TEXTS
    counts = Counter(word for text in texts[::step] for word in _WORD.findall(text[:_SAMPLE_CHARACTERS].lower()))
    hits = {language: sum(counts[word] for word in function_words(language)) for language in LANGUAGES}
    best = max(hits, key=hits.__getitem__)
    return best if hits[best] >= _MIN_FUNCTION_SHARE * counts.total() else ENGLISH


def stop_list(name: str) -> frozenset[str]:
    """Return the function words of the language that has this English name, in any letter case."""
    codes = {own: code for code, own in LANGUAGE_MAPPING.items()}
    if name.lower() not in codes:
        raise InputError(
            f"`stop_words` must be a list of words or a language, not {name!r}: {', '.join(sorted(codes))}."
        )
    return function_words(codes[name.lower()])


@cache
def function_words(language: str) -> frozenset[str]:
    """Return a language's function words, in lower case."""
    if language == ENGLISH:
        return ENGLISH_STOP_WORDS.difference(_CONTENT_WORDS.split())
    return frozenset(get_stop_words(LANGUAGE_MAPPING[language]))


def is_function_word(word: str, language: str) -> bool:
    """Tell whether a word is a function word, a contraction of one, or a lone Latin letter."""
    is_listed = _stem(word) in function_words(language) or (language == ENGLISH and word in _AUXILIARIES)
    return is_listed or word.endswith("n't") or (len(word) == 1 and word.isascii())


def is_glue(word: str, language: str) -> bool:
    """Tell whether a function word expresses no idea, as an article does not. Outside English, all are taken so."""
    return language != ENGLISH or _stem(word) in _GLUE or (len(word) == 1 and word != "i")


def opens_phrase(first: str, second: str, language: str) -> bool:
    """Tell whether a question word or a negation makes a set phrase with the next word, as in "how long"."""
    return language == ENGLISH and first in _OPENERS and (second in _AUXILIARIES or not is_glue(second, language))


def look_up(word: str, language: str) -> Entry | None:
    """Return a word's entry, or None if the dictionary lacks it."""
    lemma = _DICTIONARY.get_lemma(word, language)
    # German capitalises every noun.
    return None if lemma is None else Entry(lemma.lower(), lemma.istitle() and language != "de")


def inflections(words: Iterable[str], language: str) -> list[list[str]]:
    """Return the groups of words that have one lemma and look alike, each in the order of the `words`.

    In English, "film's" and "you're" go with "film" and "you".
    """
    groups: dict[str, list[str]] = {}
    for word in words:
        stem = _stem(word) if language == ENGLISH and not word.endswith("n't") else word
        entry = look_up(stem, language)
        groups.setdefault(entry.lemma if entry else stem, []).append(word)
    forms = (
        [word for word in group if _is_form(word, lemma, language)] for lemma, group in groups.items() if group[1:]
    )
    return [group for group in forms if len(group) > 1]


def _stem(word: str) -> str:
    return word.partition("'")[0]


def _is_form(word: str, lemma: str, language: str) -> bool:
    """Tell whether a reader would see the lemma in the word. "Evening" is no form of "even"."""
    if is_function_word(word, language) != is_function_word(lemma, language):
        return False
    return (
        word.startswith(lemma[: max(len(lemma) - 1, 3)]) or SequenceMatcher(None, word, lemma).ratio() >= _MIN_LIKENESS
    )
