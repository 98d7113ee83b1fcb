"""Other tools' dictionaries, as given rules: LIWC's .dic, quanteda's YAML, and a table of words and categories."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gpboolean.codebook.given import GivenRule, GivenRules
from gpboolean.corpus.table import are_categories
from gpboolean.rules.rule import Operator, Rule
from gpboolean.rules.term import Term, TermKind, has_word
from gpboolean.text.analyzer import Analyzer
from gpboolean.utils.errors import InputError, listing, notify
from gpboolean.utils.labels import label_key

YAML_SUFFIXES = (".yml", ".yaml")
#: The first line of our own export, whose keys are labels with their concepts under them.
LABELLED_YAML = "# gpboolean: each label, with its rules under it"

_WORD_COLUMNS = ("word", "words", "term", "terms", "entry", "pattern", "phrase", "keyword", "token", "stem")
_CATEGORY_COLUMNS = ("category", "concept", "key", "name", "topic", "emotion", "sentiment", "affect", "class", "label")
_OTHER_FORMATS = {
    ".lc3": "Lexicoder",
    ".lcd": "Lexicoder",
    ".cat": "WordStat",
    ".ykd": "Yoshikoder",
    ".dicx": "LIWC-22 (dicx)",
    ".rds": "saved R",
    ".rda": "saved R",
}
_LEXICODER_CATEGORY = re.compile(r"\s*\+[^\W\d]")
_LIWC_SECTION = re.compile(r"^[ \t]*%[ \t]*\r?$", re.MULTILINE)
_LIWC_CATEGORY = re.compile(r"\s*(\d+)\s+(\S.*?)(?:\s+\(.*\))?\s*")
_LIWC_ENTRY = re.compile(r"\s*([^\t]+?)(?:\t\s*|\s+)(\d[\d\s]*)")
# LIWC's own dictionaries have a few entries that depend on a neighbouring word, such as "(to) like".
_LIWC_CONDITION = re.compile(r"\(\w[\w ]*\)|<\w+>")


class _Entry(NamedTuple):
    """A pattern, the path of keys to its category, and whether a question mark in it stands for any letter."""

    path: tuple[str, ...]
    pattern: str
    is_glob: bool = False


def refuse_other_formats(path: str, text: str = "") -> None:
    """Refuse a dictionary of a format that is not read. Line by line, each word would pass for a rule."""
    tool = _OTHER_FORMATS.get(Path(path).suffix.lower()) or (_LEXICODER_CATEGORY.match(text) and "Lexicoder")
    if tool:
        raise InputError(
            f"{path} is a {tool} dictionary, which gpboolean does not read. Save it as a LIWC .dic file, as "
            "quanteda's YAML, or as a table with the columns word and category."
        )


def is_liwc(path: str, text: str) -> bool:
    """Tell whether a file is named as LIWC's are, or starts as they do."""
    return Path(path).suffix.lower() == ".dic" or bool(_LIWC_SECTION.match(text.lstrip()))


def read_liwc(path: str, text: str) -> GivenRules:
    """Read the numbered categories between two lines of ``%``, and then each word with its numbers."""
    sections = _LIWC_SECTION.split(re.sub(r"\r\n?", "\n", text), maxsplit=2)
    if len(sections) < 3:
        raise InputError(f"{path} is not a LIWC dictionary, which lists its categories between two lines of %.")
    categories = {int(found[1]): found[2] for found in map(_LIWC_CATEGORY.fullmatch, sections[1].split("\n")) if found}
    entries: dict[int, list[_Entry]] = {number: [] for number in categories}
    conditional = []
    for line in filter(str.strip, sections[2].split("\n")):
        found = _LIWC_ENTRY.fullmatch(line)
        if _LIWC_CONDITION.search(line):
            conditional.append(line.split("\t")[0])
        elif found is None or not categories.keys() >= set(map(int, found[2].split())):
            raise InputError(f"{path}: {line.strip()!r:.60} is not a word, a tab, and numbers of its categories.")
        else:
            for number in map(int, found[2].split()):
                entries[number].append(_Entry((categories[number],), found[1]))
    if conditional:
        notify(f"{path}: left out {listing(conditional)}, which LIWC counts only beside certain other words.")
    return _to_rules(path, (entry for own in entries.values() for entry in own))


def read_yaml(path: str, text: str) -> GivenRules:
    """Read keys with lists of patterns. A nested key is named by its path, as in quanteda: ``economy.tax``."""
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # It keeps no, on and 007 as the words that they are.
    try:
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, loader)):
            raise InputError(f"{path}: a pattern starts with a star, or is an alias. A star can only end a word.")
        content = yaml.load(text, loader)
        if not isinstance(content, dict):
            raise InputError(f"{path} is not a quanteda dictionary, which has a key for each list of words.")
        entries = list(_walk(content, ()))
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split()):.200}.") from error
    return _to_rules(path, entries, names_by_leaf=text.startswith(LABELLED_YAML))


def _walk(value: Any, path: tuple[str, ...]) -> Iterator[_Entry]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _walk(item, (*path, key))
    elif isinstance(value, list):
        for item in value:
            yield from _walk(item, path)
    elif value.strip():
        yield _Entry(path, value, is_glob=True)


def read_table(path: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> GivenRules:
    """Read a word and its category from each row. A further column of 0 and 1, as NRC's has, says which rows count."""
    word_at, category_at = (
        next((columns.index(name) for name in names if name in columns), None)
        for names in (_WORD_COLUMNS, _CATEGORY_COLUMNS)
    )
    if all(map(str.isdecimal, columns)) and columns[1:] and are_categories([row[1] for row in rows]):
        word_at, category_at = 0, 1
    if word_at is None or category_at is None:
        raise InputError(
            f"{path} has no column named 'rule', only {listing(columns)}. Name one so. A dictionary needs a first "
            "row that names the columns 'word' and 'category', and then a row for each word."
        )
    rows = [row for row in rows if row[word_at] or row[category_at]]
    if lone := [row[word_at] for row in rows if not row[category_at]]:
        raise InputError(f"{path} has no category for {listing(lone)}. Fill it in, in every row.")
    if len(columns) == 3 and {row[3 - word_at - category_at] for row in rows} == {"0", "1"}:
        rows = [row for row in rows if row[3 - word_at - category_at] == "1"]
    spellings = {label_key(row[category_at]): row[category_at] for row in reversed(rows)}
    cells = ((spellings[label_key(row[category_at])], row[word_at]) for row in rows)
    entries = (_Entry((name,), word) for name, cell in cells for word in re.split(r"(?<=[\w*])[,;]\s+", cell) if word)
    return _to_rules(path, entries)


def _to_rules(path: str, entries: Iterable[_Entry], names_by_leaf: bool = False) -> GivenRules:
    terms: dict[tuple[str, ...], dict[Term, None]] = defaultdict(dict)
    refused = []
    for entry in entries:
        if term := _to_term(entry):
            terms[entry.path][term] = None
        else:
            refused.append(entry.pattern)
    if refused:
        raise InputError(
            f"{path}: a wildcard can only be a star at the end of a word, and an entry needs something to match. "
            f"Write out or delete {listing(dict.fromkeys(refused))}."
        )
    if not terms:
        raise InputError(f"{path} holds no words.")
    by_leaf = names_by_leaf and len({keys[-1] for keys in terms}) == len(terms)
    rules = []
    for keys, own in terms.items():
        name = keys[-1] if by_leaf else ".".join(keys)
        rules.append(GivenRule(Rule.join(Operator.OR, map(Rule, own)), f"{path}, {name}", name=name, category=keys[0]))
    return GivenRules(tuple(rules))


def _to_term(entry: _Entry) -> Term | None:
    words = entry.pattern.lower().split()
    stars = tuple(index for index, word in enumerate(words) if word.endswith("*") and has_word(word))
    bare = [word.rstrip("*") if index in stars else word for index, word in enumerate(words)]
    text = " ".join(bare)
    if (has_word(text) and ("*" in text or (entry.is_glob and "?" in text))) or not Analyzer().tokens(text):
        return None
    if len(words) - 1 in stars:
        return Term(text, TermKind.PREFIX, stars=stars[:-1])
    return Term(text, stars=stars)
