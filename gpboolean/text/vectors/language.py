"""Whether texts are in English, which the default word vectors need."""

import re
from collections.abc import Sequence

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

_SAMPLE_TEXTS = 270
_SAMPLE_CHARACTERS = 300
_N_VOTES = 9
# English prose has 30 to 60% of stop words. Other languages share a few ("a", "de", "in"), and stay under 15%.
_EVIDENT_STOP_WORD_SHARE = 0.3
# Informal English is often taken for Nigerian Pidgin, and medical English for Latin.
_ENGLISH_CODES = ("en", "pcm", "la")


def is_english(texts: Sequence[str]) -> bool:
    """Tell whether an evenly spaced sample of the texts is mostly in English."""
    step = 1 + len(texts) // _SAMPLE_TEXTS
    sample = [text[:_SAMPLE_CHARACTERS].lower() for text in texts[::step]]
    words = re.findall(r"[^\W\d_]+", " ".join(sample))
    # This settles most corpora, and spares them the half second that the identifier takes to load.
    if sum(word in ENGLISH_STOP_WORDS for word in words) > _EVIDENT_STOP_WORD_SHARE * len(words):
        return True
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    # Not the package's shared identifier, which other code may have restricted to its own languages.
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    # One short text says little, so each vote is on many.
    groups = ["\n".join(sample[start::_N_VOTES]) for start in range(_N_VOTES)]
    votes = [identifier.classify(group)[0] in _ENGLISH_CODES for group in groups if group.strip()]
    return 2 * sum(votes) > len(votes)
