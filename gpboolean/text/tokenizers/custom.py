"""A tokeniser of the user's own. Its tokens need not be words of the text, so terms are never passed through it."""

import reprlib
from collections.abc import Callable, Iterable
from copy import copy
from typing import Any

from gpboolean.text.tokenizers.base import Tokenizer
from gpboolean.utils.errors import InputError


class CustomTokenizer(Tokenizer):
    """Takes the tokens as they are from a function, or from an object's ``tokenize``. Spaces become underscores."""

    has_shapes = False
    keeps_chunks = False

    def __init__(self, source: Any) -> None:
        self._source = source
        self._function = _unused_copy(getattr(source, "tokenize", source))
        if isinstance(source, type) or not callable(self._function):
            raise InputError(
                "`tokenizer` must be a name, a function from a text to its tokens, or an object with a tokenize "
                f"method, not {reprlib.repr(source)}."
            )

    def prepare(self, text: str) -> str:
        tokens = self._function(text)
        if isinstance(tokens, str) or not isinstance(tokens, Iterable):
            raise InputError(f"The tokenizer {self} must return a list of strings, not {reprlib.repr(tokens)}.")
        return " ".join(map(self._to_token, tokens))

    def tokenize_term(self, text: str) -> list[str]:
        return text.split()

    def _to_token(self, token: Any) -> str:
        if not isinstance(token, str):
            raise InputError(
                f"The tokenizer {self} gave the token {reprlib.repr(token)}, which is not a string. "
                "Join a word and its tag into one, as in 'good/JJ'."
            )
        return "_".join(token.split())

    def __repr__(self) -> str:
        return getattr(self._source, "__qualname__", type(self._source).__name__)

    def __reduce__(self) -> tuple[Any, ...]:
        return CustomTokenizer, (self._source,)


def _unused_copy(function: Any) -> Callable[[str], Any]:
    """Return the function, or for NLTK's `RegexpTokenizer` that of a copy which has yet to compile its pattern.

    In NLTK 3.10 the compiled pattern does not survive pickling or `clone`.
    """
    from nltk.tokenize import RegexpTokenizer

    owner = getattr(function, "__self__", None)
    if not isinstance(owner, RegexpTokenizer):
        return function
    unused = copy(owner)
    unused._regexp = None
    return getattr(unused, function.__name__)
