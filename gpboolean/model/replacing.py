"""Which model may take the place of a saved one."""

import warnings
from pathlib import Path

from gpboolean.utils.errors import InputError, Notice
from gpboolean.utils.files import PathLike


def check_replaces(path: PathLike, *, has_given_rules: bool, cut_short: bool) -> None:
    """Refuse to replace a finished model by one that was cut short, or a person's rules by those of a fresh search."""
    from gpboolean.model.file import load

    try:
        with warnings.catch_warnings(action="ignore", category=Notice):
            saved = load(path).training if Path(path).is_file() else None
    except InputError:
        return
    advice = "Choose another name, or delete the file first."
    if saved and cut_short and not saved.cut_short:
        raise InputError(f"Cannot write {path}: it holds a finished model, and this one was cut short. {advice}")
    if saved and (saved.has_given_rules or saved.edited) and not has_given_rules:
        raise InputError(f"Cannot write {path}: its rules were given or corrected, and would be lost. {advice}")
