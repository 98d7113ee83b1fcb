"""What every script has: its options, its output files and its exit status."""

import argparse
import json
import os
import platform
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict, is_dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from gpboolean.cli.main import run_as_command
from gpboolean.cli.settings import add_set_argument
from gpboolean.utils.checks import require

Options = argparse.Namespace

_RECORDED_LIBRARIES = ("gpboolean", "gplearn", "numba", "numpy", "scikit-learn")


class ScriptParser(argparse.ArgumentParser):
    """A parser of the options that all the scripts take, to which a script adds its own.

    Parameters
    ----------
    description : str
        The script's docstring.
    repeats : int, default=3
        The default number of seeds in a full run.
    needs : list of str
        The modules of the experiments extra that the script will import.
    transformer : class, optional
        The transformer that ``--set`` gives parameters to.
    """

    def __init__(
        self,
        description: str | None,
        repeats: int = 3,
        needs: Sequence[str] = (),
        transformer: Any = None,
    ) -> None:
        super().__init__(description=description)
        self.default_repeats = repeats
        self.needs = needs
        self.transformer = transformer
        add = self.add_argument
        add("--seed", type=_at_least(0), default=0, help="the first seed (default: 0)")
        add("--repeats", type=_at_least(1), help=f"how many seeds (default: {repeats}; 1 with --quick)")
        add("--quick", action="store_true", help="a small run that only shows that the script works")
        add("--jobs", type=int, default=1, help="workers; -1 is one on each core (default: 1)")
        add("--out", type=Path, default=Path("results"), help="the folder to write to (default: results)")
        if transformer is not None:
            add_set_argument(add)

    def parse_options(self) -> Options:
        """Return the options with a list of `seeds` added, and make the output folder before any long work."""
        options = self.parse_args()
        for module in self.needs:
            require(module, "experiments", "This experiment")
        options.set = dict(getattr(options, "set", None) or ())
        if options.set:
            from gpboolean.search.base import check_parameter_names

            check_parameter_names(self.transformer(), options.set)
        if options.jobs == 0:
            self.error("--jobs cannot be 0")
        if options.repeats is None:
            options.repeats = 1 if options.quick else self.default_repeats
        options.seeds = list(range(options.seed, options.seed + options.repeats))
        try:
            options.out.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            self.error(f"cannot make the folder {options.out}: {error.strerror}")
        if options.quick:
            print("This is a quick run: its results show only that the script works.", file=sys.stderr)
        return options


def search_size(options: Options) -> dict[str, Any]:
    """Return the parameters that shrink a search under --quick."""
    return {"population_size": 100, "generations": 3} if options.quick else {}


def search_options(options: Options) -> dict[str, Any]:
    """Return the `search_size`, the engine, and the parameters of --set."""
    return search_size(options) | {"engine": options.engine} | options.set


def run_script(main: Callable[[], None]) -> None:
    """Run a script, in which a mistake in the data gives a message and exit status 2, as in the commands."""
    sys.exit(run_as_command(main))


def output_path(options: Options, name: str, extension: str) -> Path:
    """Return the path of an output file. A quick run, or one with --set, never overwrites that of a plain one."""
    settings = (re.sub(r"[^\w.]+", "-", f"{key} {value}").strip("-") for key, value in options.set.items())
    stem = "-".join([name, *settings, *["quick"] * options.quick])
    return options.out / f"{stem}.{extension}"


def save_json(options: Options, name: str, results: Any) -> None:
    """Write the results, which may hold dataclasses and NumPy values, with the options and the machine."""
    machine = {"processor": platform.machine(), "cores": os.cpu_count(), "python": platform.python_version()}
    machine |= {library: version(library) for library in _RECORDED_LIBRARIES}
    record = {"options": vars(options), "machine": machine, "results": results}
    path = output_path(options, name, "json")
    path.write_text(json.dumps(record, indent=1, ensure_ascii=False, default=_to_json), encoding="utf-8")
    print(f"Wrote {path}", file=sys.stderr)


def exit_if_below_floor(options: Options, missed: Sequence[str]) -> None:
    """Fail a full run that missed any floor. A quick run, or one with --set, is not judged."""
    if missed and not (options.quick or options.set):
        sys.exit(f"Below the floor: {'; '.join(missed)}.")


def _to_json(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if isinstance(value, Path):
        return str(value)
    return value.tolist()


def _at_least(lowest: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if int(text) < lowest:
            raise argparse.ArgumentTypeError(f"must be at least {lowest}")
        return int(text)

    return integer
