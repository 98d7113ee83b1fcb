"""Counting the concepts of a model, a codebook or a dictionary."""

from collections.abc import Iterable
from typing import Any

from gpboolean.codebook.reading import as_given
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.counting import Counts, MentionCounter
from gpboolean.utils.checks import as_texts
from gpboolean.utils.errors import InputError
from gpboolean.utils.names import distinct_name


def count_concepts(source: Any, texts: Iterable[str]) -> Counts:
    """Count every mention of each concept in each text, and the text's words.

    Parameters
    ----------
    source : model, fitted classifier, path or list of rules
        Anything that a classifier's `rules` takes, such as a LIWC or quanteda dictionary. Other terms are left out.
    texts : list of str

    Returns
    -------
    Counts
        ``pandas.DataFrame(result.counts, columns=result.names)`` is the table, and ``result.words`` has the lengths.
    """
    return counter_of(source).count(as_texts(texts))


def counter_of(source: Any) -> MentionCounter:
    """Return the counter of a source's rules. One without a name goes by its number."""
    given = as_given(source)
    entries = [entry for entry in given.rules if not entry.is_other_term]
    if not entries:
        raise InputError("The model has no concept to count, only other terms. Learn it from more documents.")
    names: dict[str, None] = {}
    for number, entry in enumerate(entries, start=1):
        names[distinct_name(entry.name or f"rule_{number}", names, f"_{number}")] = None
    analyzer = given.origin.analyzer if given.origin else Analyzer()
    return MentionCounter(analyzer, list(names), [entry.rule for entry in entries])
