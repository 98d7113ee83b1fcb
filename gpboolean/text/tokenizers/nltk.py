"""NLTK's tokenisers that need no download."""

import re

from nltk import tokenize

from gpboolean.text.tokenizers.base import CleaningTokenizer
from gpboolean.text.tokenizers.cleaning import normalise, visible_text

# The treebank rules split off a full stop only at the end of a sentence, and NLTK's sentence splitter is a download.
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")


class TweetTokenizer(CleaningTokenizer):
    """Keeps emoticons, hashtags and handles whole."""

    keeps_chunks = False

    def __init__(self) -> None:
        self._nltk = tokenize.TweetTokenizer(match_phone_numbers=False)

    def prepare(self, text: str) -> str:
        tokens = self._nltk.tokenize(normalise(visible_text(text)))
        # Some of NLTK's tokens hold white space, such as ". . .", and ours may not.
        return " ".join("".join(token.split()) for token in tokens)


class TreebankTokenizer(CleaningTokenizer):
    """Splits contractions, as the Penn Treebank does."""

    keeps_chunks = False

    def __init__(self) -> None:
        self._nltk = tokenize.NLTKWordTokenizer()

    def prepare(self, text: str) -> str:
        sentences = _SENTENCE_END.split(normalise(visible_text(text)))
        return " ".join(token for sentence in sentences for token in self._nltk.tokenize(sentence))
