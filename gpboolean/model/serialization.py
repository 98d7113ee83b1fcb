"""Records to JSON and back. Reading is pydantic's work, and imports it only then."""

import json
import reprlib
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from hashlib import sha256
from typing import Annotated, Any, TypeVar, cast, get_args

from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term
from gpboolean.utils.errors import InputError
from gpboolean.utils.files import PathLike, atomic_writer

FORMAT = "gpboolean-model"
VERSION = 3

Record = TypeVar("Record")
Key = TypeVar("Key")
Value = TypeVar("Value")


@dataclass(frozen=True)
class _FromText:
    """Tells pydantic that a field is stored as text, which `parse` reads."""

    parse: Callable[[str], Any]

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_after_validator_function(self.parse, core_schema.str_schema())


class _FromPairs:
    """Tells pydantic that a dict is stored as a list of pairs."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        pair = core_schema.tuple_schema([handler.generate_schema(part) for part in get_args(source)])
        return core_schema.no_info_after_validator_function(dict, core_schema.list_schema(pair))


def _parse_term(text: str) -> Term:
    term = Rule.parse(text).term
    if term is None:
        raise InputError(f"{text!r:.40} is not a single term.")
    return term


# The annotations for a record's rules, terms and dicts. Pairs, unlike a JSON object, keep the types of their keys.
StoredRule = Annotated[Rule, _FromText(Rule.parse)]
StoredTerm = Annotated[Term, _FromText(_parse_term)]
StoredDict = Annotated[dict[Key, Value], _FromPairs()]


def to_plain(value: Any) -> Any:
    """Convert records to dicts, lists and scalars, as the model file and ``--json`` hold them."""
    if isinstance(value, Rule | Term):
        return str(value)
    if is_dataclass(value):
        return {field.name: to_plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        return [[key, to_plain(item)] for key, item in value.items()]
    if isinstance(value, tuple | list):
        return [to_plain(item) for item in value]
    return value


def checksum(content: dict[str, Any]) -> str:
    """Return a digest of the entries of a model's `to_document` that its metrics depend on."""
    rules = [
        [rule["rule"], rule["label"], rule["weights"]] for rule in content["rules"] + content.get("other_terms", [])
    ]
    others = [content.get(name) for name in ("kind", "analyzer", "labels", "intercepts", "words", "target")]
    others += [content[name] for name in ("default_label", "thresholds", "scope") if content.get(name) is not None]
    # A tool that lays the file out anew may sort its keys, and write 2.0 as 2 or -0.0 as 0.
    entries = json.loads(json.dumps([rules, others]), parse_int=float, parse_float=lambda text: float(text) + 0.0)
    return sha256(json.dumps(entries, sort_keys=True).encode()).hexdigest()


def to_document(model: Any) -> dict[str, Any]:
    """Return a model as the entries of its file."""
    return {"format": FORMAT, "version": VERSION, "kind": model.kind, **to_plain(model)}


def write_document(content: dict[str, Any], path: PathLike) -> None:
    """Write a model's `to_document`, one entry or rule to a line so that files can be compared."""
    entries = content | {"checksum": checksum(content)}
    lines = {name: _dump(value) for name, value in entries.items()}
    for name in filter(content.get, ("rules", "other_terms")):
        lines[name] = "[" + ",".join(f"\n  {_dump(rule)}" for rule in content[name]) + "\n ]"
    with atomic_writer(path, has_taken_in=content["training"]["edited"]) as file:
        file.write("{" + ",".join(f'\n "{name}": {line}' for name, line in lines.items()) + "\n}\n")


def _dump(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def from_plain(record_class: type[Record], content: Any, name: str) -> Record:
    """Build a record from its `to_plain` form, or raise an `InputError` with the place of the fault under `name`."""
    from pydantic import ValidationError

    validator = _validator(cast(Hashable, record_class))
    try:
        return validator.validate_python(content)
    except ValidationError as error:
        raise InputError(_describe_fault(error.errors()[0], content, name)) from None


@cache
def _validator(record_class: Any) -> Any:
    from pydantic import TypeAdapter

    # A bare dataclass takes no config, but one inside another type inherits it.
    return TypeAdapter(record_class | None, config={"extra": "forbid", "allow_inf_nan": False})


def _describe_fault(fault: Mapping[str, Any], content: Any, place: str) -> str:
    path = list(fault["loc"])
    if fault["type"] == "unexpected_keyword_argument":
        entry = path.pop()
        problem = f"has an unknown entry, {entry!r}."
    elif fault["type"] == "missing" and isinstance(path[-1], str):
        problem = f"has no {path[-1]!r}."
    elif fault["type"] == "value_error":
        problem = f"is wrong. {fault['ctx']['error']}"
    else:
        problem = f"holds {reprlib.repr(fault['input']):.40}, which does not belong there."
    # pydantic's path goes on past the data, to a missing entry or to the member of a union that it tried.
    for step in path:
        if isinstance(content, dict) and step in content:
            place += f".{step}"
        elif isinstance(content, list) and step in range(len(content)):
            place += f"[{step}]"
        else:
            break
        content = content[step]
    return f"{place!r} {problem}"
