"""Records to plain JSON values and back, checked against their type annotations."""

from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term
from gpboolean.utils.errors import InputError

# Far above any real weight or count, and small enough that sums stay finite.
_LARGEST_NUMBER = 1e100

_hints = cache(get_type_hints)


def to_plain(value: Any) -> Any:
    """The value as dicts, lists and scalars. A dict becomes a list of pairs, so that its keys keep their types."""
    if isinstance(value, Rule | Term):
        return str(value)
    if is_dataclass(value):
        return {field.name: to_plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        return [[key, to_plain(item)] for key, item in value.items()]
    if isinstance(value, tuple | list):
        return [to_plain(item) for item in value]
    return value


def from_plain(kind: Any, value: Any, place: str) -> Any:
    """The inverse of `to_plain`; an `InputError` names the `place` of anything that is not of its `kind`."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        if type(value) in parts:
            return from_plain(type(value), value, place)
        return from_plain(next(part for part in parts if part is not NoneType), value, place)
    if kind in (Rule, Term) and isinstance(value, str):
        rule = Rule.parse(value)
        if kind is Rule or rule.term:
            return rule if kind is Rule else rule.term
    elif kind not in (Rule, Term) and is_dataclass(kind) and isinstance(value, dict):
        return _record(kind, value, place)
    elif origin is dict:
        return dict(from_plain(tuple[tuple[*parts], ...], value, place))  # type: ignore[valid-type]
    elif origin is tuple and isinstance(value, list):
        kinds = parts[:1] * len(value) if parts[-1] is ... else parts
        if len(kinds) == len(value):
            return tuple(from_plain(part, item, place) for part, item in zip(kinds, value, strict=True))
    elif (origin is Literal and value in parts) or _is_scalar(kind, value):
        return value
    raise InputError(f"'{place}' holds {value!r:.40}, which does not belong there.")


def _is_scalar(kind: Any, value: Any) -> bool:
    if type(value) in (int, float):
        return kind in (float, type(value)) and abs(value) <= _LARGEST_NUMBER
    return kind is type(value)


def _record(kind: Any, value: dict[str, Any], place: str) -> Any:
    for field in fields(kind):
        if field.name not in value and field.default is MISSING and field.default_factory is MISSING:
            raise InputError(f"'{place}' has no '{field.name}'.")
    if strangers := value.keys() - _hints(kind).keys():
        raise InputError(f"'{place}' has an unknown entry, {min(strangers)!r}.")
    return kind(**{name: from_plain(_hints(kind)[name], item, f"{place}.{name}") for name, item in value.items()})
