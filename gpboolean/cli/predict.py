"""Label each row of DATA with a saved model, and write the rows as CSV, JSON or a workbook."""

import argparse
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from math import floor
from typing import TYPE_CHECKING

from gpboolean.cli.data import add_data_arguments, open_batches
from gpboolean.cli.messages import tell
from gpboolean.cli.option_types import share
from gpboolean.cli.scheduler import add_scheduler_argument
from gpboolean.corpus.batches import BatchAnswers, RowBatch, predict_batches
from gpboolean.corpus.writers import Predictions, check_destination, output_format, write_predictions
from gpboolean.utils.errors import counted, notify
from gpboolean.utils.file_kinds import FileKind

if TYPE_CHECKING:
    from gpboolean.model.base import Model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("model", metavar="MODEL", help="a model file")
    add_data_arguments(parser, labelled=False)
    # So that the options given to fit can be given here too.
    parser.add_argument("--label", action="append", help=argparse.SUPPRESS)
    parser.add_argument("-o", "--output", metavar="FILE", help="write here: .csv, .tsv, .json, .jsonl or .xlsx")
    parser.add_argument("--json", action="store_true", help="write a line of JSON for each row")
    parser.add_argument("--min-confidence", metavar="P", type=share, help="give no label below this confidence")
    parser.add_argument(
        "--probabilities", action="store_true", help="add each label's probability, to rank the rows by"
    )
    add = parser.add_argument_group("running").add_argument
    add("--jobs", type=int, default=1, metavar="N", help="processes; -1 is one on each core (default: 1)")
    add_scheduler_argument(add)


def run(arguments: argparse.Namespace) -> None:
    """Stream the rows through the model."""
    from gpboolean.model.file import load

    output = None if arguments.output == "-" else arguments.output
    check_destination(output, [arguments.model, *arguments.data], FileKind.PREDICTIONS)
    format = output_format(output, as_json=arguments.json)
    model = load(arguments.model)
    if model.training.cut_short:
        notify("This model's search was cut short, so it may label worse than a finished one. Fit it again to be sure.")

    if arguments.probabilities and model.rules_stand_alone:
        notify("Queries only match or do not, so their probabilities take few values. 'concepts' ranks more finely.")

    batches = open_batches(model, arguments, repeats_rows=not format.startswith("json"))
    decide = partial(_decide, model, arguments.min_confidence, arguments.probabilities)
    labels = model.labels if arguments.probabilities else ()
    n_jobs = arguments.jobs if arguments.scheduler is None else None
    counts = _Counts()
    with closing(predict_batches(decide, batches, n_jobs)) as predictions:
        write_predictions(output, format, batches.source.columns, counts.tally(predictions), labels)
    _report_unlabelled(counts, model, model.threshold(arguments.min_confidence))
    _report_intercept_only(counts, model)
    if output:
        tell(f"Wrote {output}, with {counted(counts.rows, 'row')}.")


def _decide(model: "Model", min_confidence: float | None, with_probabilities: bool, texts: list[str]) -> BatchAnswers:
    inputs = model.read(texts)
    probabilities = model.trusted_probabilities(texts, inputs).tolist() if with_probabilities else None
    decisions = model.decisions(texts, inputs, min_confidence)
    rows = (inputs.values.sum(axis=1) == 0).nonzero()[0].tolist()
    ruleless = [texts[row] for row in rows if texts[row] and decisions.labels[row] is not None]
    return BatchAnswers(*decisions, probabilities, int((~model.word_scores(ruleless).any(axis=1)).sum()))


@dataclass
class _Counts:
    """The rows so far, and those that got no label or that no rule decided. The reader counts those with no text."""

    rows: int = 0
    unmatched: int = 0
    abstained: int = 0
    intercept_only: int = 0

    def tally(self, predictions: Predictions) -> Iterator[tuple[RowBatch, BatchAnswers]]:
        """Count the predictions as they pass."""
        for batch, decisions in predictions:
            self.rows += len(batch.texts)
            self.unmatched += decisions.confidences.count(None) - batch.texts.count("")
            answers = zip(decisions.labels, decisions.confidences, strict=True)
            self.abstained += sum(label is None and confidence is not None for label, confidence in answers)
            self.intercept_only += decisions.intercept_only
            yield batch, decisions


def _report_unlabelled(counts: _Counts, model: "Model", threshold: float | None) -> None:
    rows = counted(counts.rows, "row")
    if counts.unmatched:
        answer = "no label" if model.default_label is None else f"the default, {model.default_label!r}"
        notify(f"{counts.unmatched:,} of {rows} matched no query, and got {answer}.")
    if counts.abstained:
        notify(f"{counts.abstained:,} of {rows} fell below the confidence of {threshold or 0:g}, and got no label.")


def _report_intercept_only(counts: _Counts, model: "Model") -> None:
    """Count the rows that a vote labelled with no rule, unless that is the model's way to say "the rest"."""
    if not counts.intercept_only or model.multi_label or model.rules_stand_alone:
        return
    import numpy as np

    probabilities = model.probabilities(np.array([model.intercepts], float))[0]
    label = model.labels[probabilities.argmax()]
    confidence = probabilities.max()
    is_rest_of_target = model.target not in (None, label)
    is_only_label_without_rule = model.rules and set(model.labels) - {entry.label for entry in model.rules} == {label}
    if is_rest_of_target or is_only_label_without_rule:
        return
    just_above = ((floor(scale * confidence) + 1) / scale for scale in (100, 1_000, 10_000, 100_000))
    threshold = next((value for value in just_above if value < 1), 1)
    notify(
        f"{counts.intercept_only:,} of {counted(counts.rows, 'row')} matched no rule, and got {label!r} from the "
        f"intercepts alone. To leave them and all less confident rows empty, add --min-confidence {threshold:g}."
    )
