"""Which model may take the place of a saved one."""

import json
from pathlib import Path

from gpboolean.utils.errors import InputError
from gpboolean.utils.file_kinds import FileKind, kind_of
from gpboolean.utils.files import PathLike


def check_replaces(path: PathLike, *, has_given_rules: bool, cut_short: bool) -> None:
    """Refuse to replace a finished model by one that was cut short, or a person's rules by those of a fresh search."""
    target = Path(path)
    if not target.is_file() or kind_of(target) is not FileKind.MODEL:
        return
    try:
        saved = dict(json.loads(target.read_bytes())["training"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return
    advice = "Choose another name, or delete the file first."
    if cut_short and not saved.get("cut_short"):
        raise InputError(f"Cannot write {path}: it holds a finished model, and this one was cut short. {advice}")
    if (saved.get("search") == "given" or saved.get("given") or saved.get("edited")) and not has_given_rules:
        raise InputError(f"Cannot write {path}: its rules were given or corrected, and would be lost. {advice}")
