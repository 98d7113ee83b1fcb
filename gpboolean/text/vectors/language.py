"""Whether texts are in English, which the default word vectors need."""

import re
from collections.abc import Callable, Container, Sequence

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

_SAMPLE_TEXTS = 300
_SAMPLE_CHARACTERS = 300
# Handles, hashtags, links and what follows an apostrophe belong to no language.
_WORD = re.compile(r"(?<![\w@#/.'’])[^\W\d_]{2,}\b")
# Function words are this short in most languages, and an English vocabulary holds most such strings by chance.
_SHORT = 3
# The lead of English function words over foreign-looking words, or the reverse, that only prose reaches.
_EVIDENT_LEAD = 0.3


def is_english(texts: Sequence[str], get_vocabulary: Callable[[], Container[str]]) -> bool:
    """Tell whether an evenly spaced sample of the texts is mostly in English.

    Function words settle most prose. Other texts, such as titles, are English if an English model's vocabulary holds
    half of their longer words. Only then is `get_vocabulary` called, since it may need a download.
    """
    step = 1 + len(texts) // _SAMPLE_TEXTS
    words = [word for text in texts[::step] for word in _WORD.findall(text[:_SAMPLE_CHARACTERS].lower())]
    others = [word for word in words if word not in ENGLISH_STOP_WORDS]
    n_foreign = sum(len(word) <= _SHORT or not word.isascii() for word in others)
    lead = len(words) - len(others) - n_foreign
    if abs(lead) >= _EVIDENT_LEAD * len(words):
        return lead > 0
    vocabulary = get_vocabulary()
    is_known = [word in vocabulary for word in words if len(word) > _SHORT]
    return 2 * sum(is_known) >= len(is_known)
