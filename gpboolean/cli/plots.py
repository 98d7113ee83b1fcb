"""The --plot option."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpboolean.cli.messages import tell
from gpboolean.utils.checks import require
from gpboolean.utils.errors import InputError, notify
from gpboolean.utils.file_kinds import FileKind
from gpboolean.utils.files import atomic_writer, check_output

if TYPE_CHECKING:
    from gpboolean.model.base import Model

HISTORY_HELP = "draw the fitness and the size of the trees by generation: .png, .svg or .pdf"

_FORMATS = ("png", "svg", "pdf")


def check_plot(path: str | None, others: Iterable[str | None]) -> None:
    """Refuse a picture that could not be written, or that has the name of one of the command's other files."""
    if path is None:
        return
    check_output(path, FileKind.OTHER, others)
    if _format(path) not in _FORMATS:
        raise InputError(f"Cannot draw {path}. Name a .png, .svg or .pdf file.")
    require("matplotlib", "plot", "A plot")


def write_plot(path: str, figure: Any) -> None:
    """Save a figure."""
    from gpboolean.report.plots import to_picture

    with atomic_writer(path) as file:
        file.buffer.write(to_picture(figure, _format(path)))
    tell(f"Wrote {path}.")


def write_history(path: str | None, model: "Model") -> None:
    """Draw how a model's search went, if a picture is wanted."""
    if path is None:
        return
    from gpboolean.report.plots import plot_histories

    if model.training.history:
        write_plot(path, plot_histories({model.training.search: model.training.history}))
    else:
        notify(f"{path} was not drawn. Only rules that fit has evolved, for one label to a text, have generations.")


def _format(path: str) -> str:
    return Path(path).suffix.lower().removeprefix(".")
