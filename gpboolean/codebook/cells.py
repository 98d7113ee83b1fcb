"""The cells of a codebook that are more than one value: a rule's other weights, and the record of how it was saved."""

import json
import re
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from gpboolean.codebook.given import Origin
from gpboolean.model.records import Calibration, Evidence
from gpboolean.model.serialization import StoredDict, from_plain, to_plain
from gpboolean.rules.rule import Rule
from gpboolean.utils.errors import InputError
from gpboolean.utils.labels import Label, label_key

#: What stands in place of a name in the row of an other term.
OTHER_TERM = "(other term)"

_OTHER_WEIGHT = re.compile(r'\s*("(?:[^"\\]|\\.)*"|[^;"]+):([^:;]+)(?:;\s*|\Z)')
_MAX_NUMBER = 1e6
_CHANGED = "The cell under 'saved' has been changed. Restore it, or empty it."


@dataclass(frozen=True)
class Saved:
    """How a row was written, by which reading tells what a person has changed. Any row is enough for the settings.

    Attributes
    ----------
    rule, weights, name : int
        The `rule_digest`, the `weights_digest` and the `name_digest`.
    weight, intercept, threshold : float or None
        Those of its own label.
    counts, typed, evidence
        As in `GivenRule`.
    row, rows : int
        Its number, and how many rows its label had.
    labels : int
        How many labels had rows.
    model : str
        A digest of the model, since rows may be pasted together from several codebooks.
    intercepts, thresholds : dict
        Those of the labels that have no row.
    calibrations
        The same labels', and its own label's.
    other_terms : int
        How many the model had.
    had_words : bool
        As in `GivenRules`.
    label : str
        Its label as written. Older codebooks lack it, and the `terms`.
    terms : str
        In a few of the rows, `pack_terms` of all the model's. Those that the codebook then lacks have been struck.
    """

    rule: int
    weights: int
    name: int
    weight: float
    intercept: float | None
    threshold: float | None
    counts: tuple[int, int] | None
    typed: bool
    row: int
    rows: int
    labels: int
    model: str
    origin: Origin
    intercepts: StoredDict[Label, float] = field(default_factory=dict)
    thresholds: StoredDict[Label, float] = field(default_factory=dict)
    had_words: bool = False
    calibrations: StoredDict[Label | None, Calibration] = field(default_factory=dict)
    evidence: Evidence | None = None
    other_terms: int = 0
    label: str = ""
    terms: str = ""

    def __str__(self) -> str:
        return json.dumps(to_plain(self), separators=(",", ":"))

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read what ``str`` wrote."""
        try:
            entries = dict(json.loads(text))
            entries.pop("optimism", None)  # Older codebooks have it.
            return from_plain(cls, entries, "saved")
        except (ValueError, TypeError, RecursionError) as error:
            raise InputError(_CHANGED) from error


def rule_digest(label: Label | None, rule: Rule) -> int:
    """Return a number that changes with a row's label or rule."""
    return zlib.crc32(json.dumps([label_key(str(label)), str(rule)]).encode())


def written_forms(rules: Iterable[Rule]) -> set[str]:
    """Return each form of each of the rules' terms, as a rule writes it."""
    return {str(form) for rule in rules for term in rule.terms for form in term.forms}


def pack_terms(terms: Iterable[str]) -> str:
    """Compress terms, since a cell holds only so much."""
    return b64encode(zlib.compress(json.dumps(sorted(terms)).encode())).decode()


def unpack_terms(packed: str) -> set[str]:
    """Read what `pack_terms` wrote."""
    try:
        return set(map(str, json.loads(zlib.decompress(b64decode(packed))))) if packed else set()
    except (ValueError, TypeError, zlib.error) as error:
        raise InputError(_CHANGED) from error


def name_digest(name: str | None) -> int:
    """Return a number that changes with a row's name."""
    return zlib.crc32(json.dumps((name or "").strip()).encode())


def weights_digest(weights: dict[Label, float]) -> int:
    """Return a number that changes with any of a row's weights."""
    pairs = sorted((label_key(label), round(weight, 6) + 0.0) for label, weight in weights.items())
    return zlib.crc32(json.dumps(pairs).encode())


def format_weights(weights: dict[Label, float]) -> str:
    """Write weights as ``spam: 0.5; ham: -1.2``. A label that could be misread is quoted, as in JSON."""
    return "; ".join(f"{_quoted(str(label))}: {weight}" for label, weight in weights.items())


def parse_weights(text: str) -> dict[Label, float]:
    """Read what `format_weights` wrote."""
    pairs = list(_OTHER_WEIGHT.finditer(text))
    try:
        if "".join(pair[0] for pair in pairs) != text:
            raise ValueError(text)
        return {json.loads(pair[1]) if pair[1][0] == '"' else pair[1].strip(): parse_number(pair[2]) for pair in pairs}
    except ValueError as error:
        raise InputError(f"Cannot read the other weights {text!r:.40}. Write them as: spam: 0.5; ham: -1.2") from error


def parse_number(text: str) -> float:
    """Read a number, with a decimal point or a decimal comma, or as a percentage."""
    try:
        number = float(text.replace(",", ".").replace("−", "-").removesuffix("%")) / (100 if "%" in text else 1)
    except ValueError:
        number = float("nan")
    if not abs(number) <= _MAX_NUMBER:
        raise InputError(f"{text!r:.40} is not a usable number. Write one such as 0.75, or leave the cell empty.")
    return number


def _quoted(label: str) -> str:
    return label if re.fullmatch(r'\w([^;"\r\n]*[^;"\s])?', label) else json.dumps(label, ensure_ascii=False)
