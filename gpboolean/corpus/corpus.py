"""Labelled texts in memory."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from gpboolean.utils.labels import Label


@dataclass(frozen=True)
class Source:
    """How one file or folder was understood. What does not apply to its format is None.

    Attributes
    ----------
    name, format, encoding, delimiter, sheet : str
    quote : str
        Empty where quotes are plain text.
    header : bool
        Whether the table's first row names the columns.
    columns : tuple of str
        A column with no name goes by its number from 1.
    tool : str
        The program that exported it, if that was recognised.
    """

    name: str
    format: str
    encoding: str | None = None
    delimiter: str | None = None
    quote: str | None = None
    header: bool | None = None
    sheet: str | None = None
    columns: tuple[str, ...] = ()
    tool: str | None = None


@dataclass(frozen=True, repr=False)
class Corpus:
    """Documents and their labels.

    Attributes
    ----------
    texts : list of str
        The documents. Several text columns are joined by a blank line.
    labels : list
        One label a document, as the file spells it. If any document has several, every entry is a tuple.
    groups : list of str or None
        The group of each document, if groups were asked for.
    text_columns : tuple of str
        The columns that the texts came from. A column with no name goes by its number from 1.
    label_column : str or None
        The column that the labels came from. The names of several are joined by " + ".
    incomplete : list of bool
        True where one of the text columns is empty, as in a record with a title and no abstract.
    multi_label : bool
        Whether the entries of `labels` are tuples.
    sources : tuple of Source
        How each file was understood.
    skipped : dict
        The number of rows left out, by reason.
    unlabelled : list of str
        The texts of the rows that have no label. They are not among `texts`.
    """

    texts: list[str]
    labels: list[Any]
    groups: list[str] | None = None
    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    incomplete: list[bool] = field(default_factory=list)
    multi_label: bool = False
    sources: tuple[Source, ...] = ()
    skipped: dict[str, int] = field(default_factory=dict)
    unlabelled: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not self.incomplete:
            object.__setattr__(self, "incomplete", [False] * len(self.texts))

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update({"unlabelled": []} | state)  # Older pickles lack it.

    def __len__(self) -> int:
        return len(self.texts)

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} documents with {len(self.label_counts()):,} labels>"

    def label_counts(self) -> dict[Label, int]:
        """Return the number of documents that carry each label, commonest first."""
        counts = Counter(chain.from_iterable(self.labels) if self.multi_label else self.labels)
        return {label: count for label, count in counts.most_common() if label is not None}
