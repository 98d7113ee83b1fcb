"""Label each row of DATA with a saved model, and write the rows as CSV or a workbook."""

import argparse
import csv
import io
import json
import os
import pickle
import stat
import sys
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from itertools import chain
from math import floor
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from gpboolean.cli.data import add_data_arguments, column_phrase, file_options
from gpboolean.cli.notices import tell
from gpboolean.cli.opening import open_model
from gpboolean.cli.scheduler import add_scheduler_argument, on_scheduler
from gpboolean.cli.values import share
from gpboolean.utils.errors import InputError, counted, notify
from gpboolean.utils.files import atomic_writer, check_output
from gpboolean.utils.printable import printable

if TYPE_CHECKING:
    from gpboolean.corpus.batches import Batch
    from gpboolean.corpus.corpus import Source
    from gpboolean.model.base import Decisions, Model

Results = Iterator[tuple["Batch", "Decisions"]]
Rows = list[list[str]]

_ADDED = ("predicted", "confidence", "rules")
_JSON_SUFFIXES = (".jsonl", ".ndjson")
_NOT_WRITTEN = (".xls", ".ods", ".parquet", ".gz", ".zip")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("model", metavar="MODEL", help="a model file")
    add_data_arguments(parser, labelled=False)
    parser.add_argument("--label", help=argparse.SUPPRESS)  # So that the options given to fit can be given here too.
    parser.add_argument("-o", "--output", metavar="FILE", help="write here: .csv, .tsv, .jsonl or .xlsx")
    parser.add_argument("--json", action="store_true", help="write a line of JSON for each row")
    parser.add_argument("--min-confidence", metavar="P", type=share, help="give no label below this confidence")
    add = parser.add_argument_group("running").add_argument
    add("--jobs", type=int, default=1, metavar="N", help="processes; -1 is one on each core (default: 1)")
    add_scheduler_argument(add)


@on_scheduler
def run(arguments: argparse.Namespace) -> None:
    """Stream the rows through the model."""
    from gpboolean.corpus.batches import Batches
    from gpboolean.corpus.options import Options

    suffix = Path(arguments.output or "").suffix.lower()
    if suffix in _NOT_WRITTEN:
        raise InputError(f"predict does not write {suffix} files. Name a .csv or an .xlsx file.")
    if suffix == ".xlsx" and arguments.json:
        raise InputError("A workbook cannot hold JSON. Leave out --json, or name a .jsonl file.")
    output = None if arguments.output == "-" else arguments.output
    _check_destination(output, [arguments.model, *arguments.data])
    model = open_model(arguments.model)
    if model.training.cut_short:
        notify("This model's search was cut short, so it may label worse than a finished one. Fit it again to be sure.")
    options = Options(**file_options(arguments), names=tuple(filter(None, [arguments.label, model.label_column])))
    batches = Batches(arguments.data, arguments.text or (), model.text_columns, options)
    if len(batches.source.columns) > 1:
        tell(f"Reading {batches.source.name}: text from {column_phrase(batches.text_columns)}.")
    if arguments.jobs == 1 and arguments.scheduler is None:
        results = ((batch, _decide(model, batch.texts, arguments.min_confidence)) for batch in batches)
    else:
        results = _on_workers(model, batches, arguments.min_confidence, arguments.jobs)
    counts: Counter[str] = Counter()
    with closing(results):
        _write(output, ".jsonl" if arguments.json else suffix, batches.source, _counting(results, counts))
    _tell_of_unlabelled(counts, model.threshold(arguments.min_confidence))
    _tell_of_guesses(counts, model)
    if output:
        tell(f"Wrote {output}.")


def _counting(results: Results, counts: Counter[str]) -> Results:
    """Pass the results on, and count the rows with no label or no rule. The reader tells of those with no text."""
    for batch, decisions in results:
        unscored = decisions.confidences.count(None)
        counts["rows"] += len(batch.texts)
        counts["unmatched"] += unscored - batch.texts.count("")
        counts["unsure"] += decisions.labels.count(None) - unscored
        answers = zip(decisions.labels, decisions.fired, strict=True)
        counts["guessed"] += sum(label is not None and not fired for label, fired in answers)
        yield batch, decisions


def _tell_of_unlabelled(counts: Counter[str], threshold: float | None) -> None:
    causes = {"unmatched": "matched no query", "unsure": f"fell below the confidence of {threshold or 0:g}"}
    for kind, cause in causes.items():
        if counts[kind]:
            notify(f"{counts[kind]:,} of {counted(counts['rows'], 'row')} {cause}, and got no label.")


def _tell_of_guesses(counts: Counter[str], model: "Model") -> None:
    """A vote labels a row even if no rule fires. That is no news where it is the model's way to say "the rest"."""
    if not counts["guessed"] or model.words:
        return
    label, confidence = model.starting_answer
    if model.target not in (None, label) or (model.rules and list(model.starts_without_rule) == [label]):
        return
    just_above = ((floor(scale * confidence) + 1) / scale for scale in (100, 1_000, 10_000, 100_000))
    enough = next((threshold for threshold in just_above if threshold < 1), 1)
    notify(
        f"{counts['guessed']:,} of {counted(counts['rows'], 'row')} matched no rule, and got {label!r} from the "
        f"starting scores alone. To leave them and all less sure rows empty, add --min-confidence {enough:g}."
    )


def _decide(model: "Model", texts: list[str], min_confidence: float | None) -> "Decisions":
    """A row with no text gets no label: the model's answer would be only its prior."""
    decisions = model.decide(texts, min_confidence=min_confidence)
    for row in (row for row, text in enumerate(texts) if not text):
        decisions.labels[row], decisions.confidences[row], decisions.fired[row] = None, None, []
    return decisions


def _on_workers(
    model: "Model", batches: Iterable["Batch"], min_confidence: float | None, jobs: int
) -> Generator[tuple["Batch", "Decisions"], None, None]:
    """Only the texts travel; each batch's rows wait here for its decisions."""
    from gpboolean.utils.parallel import Workers

    waiting: deque[Batch] = deque()

    def tasks() -> Iterator[tuple[list[str]]]:
        for batch in batches:
            waiting.append(batch)
            yield (batch.texts,)

    with Workers((pickle.dumps(model), min_confidence), jobs, "processes") as workers:
        for decisions in workers.stream(_decide_there, tasks()):
            yield waiting.popleft(), decisions


def _decide_there(pickled: bytes, min_confidence: float | None, texts: list[str]) -> "Decisions":
    return _decide(_unpickled(pickled), texts, min_confidence)


@lru_cache(maxsize=1)
def _unpickled(pickled: bytes) -> "Model":
    """A worker keeps the model, and the tables that it has built, from one batch to the next."""
    return pickle.loads(pickled)


def _file_status(stream: TextIO) -> os.stat_result | None:
    """The status of the file to or from which the shell has redirected a stream, if it has."""
    try:
        status = os.fstat(stream.fileno())
    except (OSError, ValueError, AttributeError):
        return None
    return status if stat.S_ISREG(status.st_mode) else None


def _check_destination(output: str | None, inputs: list[str]) -> None:
    if output is not None:
        check_output(output, inputs)
    target = _file_status(sys.stdout) if output is None else os.stat(output) if os.path.exists(output) else None
    for name in inputs:
        source = _file_status(sys.stdin) if name == "-" else os.stat(name) if os.path.exists(name) else None
        if target and source and os.path.samestat(target, source):
            raise InputError(f"Cannot write to {output or name}: it is also an input. Choose another name.")


@contextmanager
def _destination(output: str | None, *, marked: bool) -> Iterator[TextIO]:
    """Excel takes a CSV file for UTF-8 only if it starts with a byte-order mark; pipes are better off without."""
    if output is not None:
        with atomic_writer(output, "utf-8-sig" if marked else "utf-8") as file:
            yield file
        return
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
        if marked and (status := _file_status(sys.stdout)) and status.st_size == 0:
            sys.stdout.write("\ufeff")
    yield sys.stdout


def _write(output: str | None, suffix: str, source: "Source", results: Results) -> None:
    from gpboolean.corpus.spreadsheet import inert, verbatim, write_workbook

    if output and suffix == ".xlsx":
        write_workbook(output, chain.from_iterable(_table(source, results, verbatim)))
        return
    with _destination(output, marked=suffix not in _JSON_SUFFIXES) as stream:
        if suffix in _JSON_SUFFIXES:
            _write_json(stream, results)
        else:
            _write_csv(stream, _table(source, results, inert), "\t" if suffix == ".tsv" else ",")


def _write_json(stream: TextIO, results: Results) -> None:
    # Formatting the line by hand is several times as fast as encoding a dictionary for each row.
    spelled = lru_cache(maxsize=None, typed=True)(json.dumps)
    for _, decisions in results:
        lines = [
            f'{{"predicted": {spelled(label)}, "confidence": {confidence or "null"}, "rules": {fired}}}\n'
            for label, confidence, fired in zip(*decisions, strict=True)
        ]
        stream.write("".join(lines))


def _write_csv(stream: TextIO, table: Iterable[Rows], delimiter: str) -> None:
    for rows in table:
        buffer = io.StringIO()
        shown = (map(printable, row) for row in rows) if stream.isatty() else rows
        csv.writer(buffer, delimiter=delimiter).writerows(shown)
        stream.write(buffer.getvalue())


def _table(source: "Source", results: Results, as_text: Callable[[list[Any]], list[str]]) -> Iterator[Rows]:
    """The header, and then each batch's rows with their added cells."""
    from gpboolean.corpus.spreadsheet import added_names

    columns = [f"column_{name}" if name == str(at) else name for at, name in enumerate(source.columns, 1)]
    yield [as_text([*columns, *added_names(columns, _ADDED)])]
    # "#1 #3" stays text in a spreadsheet, where "1 3", "1,3" or "1-3" may become a number or a date.
    numbered = lru_cache(maxsize=None)(lambda rule: f"#{rule + 1}")
    for batch, decisions in results:
        yield [
            [*as_text([*cells, label]), f"{confidence:.4f}" if confidence else "", " ".join(map(numbered, fired))]
            for cells, label, confidence, fired in zip(batch.rows, *decisions, strict=True)
        ]
