"""A text that was made from another, and knows where in that one each of its characters came from."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any, Self

#: The start and end of a slice of a text.
Span = tuple[int, int]


@dataclass(frozen=True)
class MappedText:
    """Character `i` of the `text` stands for ``original[starts[i]:ends[i]]``."""

    text: str
    starts: Sequence[int]
    ends: Sequence[int]

    @classmethod
    def unchanged(cls, text: str) -> Self:
        """Return a text as made from itself."""
        return cls(text, range(len(text)), range(1, len(text) + 1))

    @classmethod
    def joined(cls, pieces: Iterable[tuple[str, int, int]]) -> Self:
        """Join texts that each stand for a slice of the original. One as long as its slice keeps its offsets."""
        texts = []
        starts = array("i")
        ends = array("i")
        for text, start, end in pieces:
            is_copy = len(text) == end - start
            texts.append(text)
            starts.extend(range(start, end) if is_copy else repeat(start, len(text)))
            ends.extend(range(start + 1, end + 1) if is_copy else repeat(end, len(text)))
        return cls("".join(texts), starts, ends)

    def original_span(self, start: int, end: int) -> Span:
        """Return the span of the original that a span stands for."""
        return self.starts[start], self.ends[end - 1]

    def sub(self, pattern: Any, replace: Callable[[Any], str]) -> Self:
        """Replace as `re.sub` does. A replacement of the same length keeps its offsets; any other spans the match."""
        starts = array("i")
        ends = array("i")
        copied = 0

        def replace_and_map(match: Any) -> str:
            nonlocal copied
            start, end = match.span()
            replacement = replace(match)
            if len(replacement) != end - start:
                starts.extend(chain(self.starts[copied:start], repeat(self.starts[start], len(replacement))))
                ends.extend(chain(self.ends[copied:start], repeat(self.ends[end - 1], len(replacement))))
                copied = end
            return replacement

        text = pattern.sub(replace_and_map, self.text)
        if not copied:
            return type(self)(text, self.starts, self.ends)
        starts.extend(self.starts[copied:])
        ends.extend(self.ends[copied:])
        return type(self)(text, starts, ends)

    def map_characters(self, convert: Callable[[str], str]) -> Self:
        """Convert each character to any number of characters. `convert` must keep the length of ASCII text."""
        if self.text.isascii():
            return type(self)(convert(self.text), self.starts, self.ends)
        converted = {character: convert(character) for character in set(self.text)}
        text = self.text.translate(str.maketrans(converted))
        if all(len(part) == 1 for part in converted.values()):
            return type(self)(text, self.starts, self.ends)
        lengths = [len(converted[character]) for character in self.text]
        starts = array("i", chain.from_iterable(map(repeat, self.starts, lengths)))
        ends = array("i", chain.from_iterable(map(repeat, self.ends, lengths)))
        return type(self)(text, starts, ends)
