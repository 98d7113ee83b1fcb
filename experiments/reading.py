"""Would a reader sign the concepts? Write a blind sheet of word lists, and score a reader's marks on it.

Each source is a folder of models, one for each set, as concepts.py saves them. Give the sheet to a reader who sees
nothing else, and then run the same command again with --marks.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from common.datasets import REVIEWS, quick_split
from common.script import ScriptParser, output_path, run_script, save_json
from gpboolean import ConceptClassifier, Model, load
from gpboolean.report.terminal import plain, show, table
from gpboolean.utils.errors import InputError
from gpboolean.validation.metrics import wilson_interval

MIN_TERMS = 3
MAX_TERMS = 12
#: A list with an idea is defensible if at most this share of it is struck.
MAX_STRUCK = 0.2
INSTRUCTIONS = """\
Each line is a word list, after the name of its corpus. A bar joins the forms of one word.
Act as a social scientist who must defend each list to a reviewer. Name the one specific idea that most of its terms
express, or none: "words in positive reviews", "some first names" and a part of speech are not ideas. Strike the terms
that do not express it. Answer in JSON, with each list's number as a key: {"idea": name or null, "strike": [terms]}.

"""


class Entry(NamedTuple):
    """A list on the sheet. The reader is not told its `source`."""

    source: str
    corpus: str
    terms: list[str]


def draw(source: str, corpus: str, model: Model, count: int, random: np.random.Generator) -> Iterator[Entry]:
    """Yield up to `count` of a model's longer lists, each cut to a few random terms."""
    lists = [[str(branch.terms[0]).strip('"') for branch in entry.rule.branches] for entry in model.rules]
    lists = [terms for terms in lists if len(terms) >= MIN_TERMS]
    for index in random.permutation(len(lists))[:count]:
        yield Entry(source, corpus, random.permutation(lists[index])[:MAX_TERMS].tolist())


def score(entries: Sequence[Entry], marks: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Return each source's counts. All the terms of a list without an idea are struck."""
    if missing := [number for number in map(str, range(len(entries))) if number not in marks]:
        raise InputError(f"List {missing[0]} has no marks. Use the sources, --lists and --seed that made the sheet.")
    totals: dict[str, dict[str, Any]] = {}
    for number, (source, _, terms) in enumerate(entries):
        mark = marks[str(number)]
        struck = len(set(mark["strike"]) & set(terms)) if mark["idea"] else len(terms)
        own = totals.setdefault(source, dict.fromkeys(("lists", "defensible", "terms", "struck"), 0))
        own["lists"] += 1
        own["defensible"] += struck <= MAX_STRUCK * len(terms)
        own["terms"] += len(terms)
        own["struck"] += struck
    return totals


def print_scores(totals: dict[str, dict[str, Any]]) -> None:
    """Print a row for each source."""
    grid = table("source", "lists", "defensible", "95% interval", "terms struck")
    for source, own in totals.items():
        low, high = wilson_interval(own["defensible"], own["lists"])
        shares = (
            f"{own['defensible'] / own['lists']:.0%}",
            f"{low:.0%} to {high:.0%}",
            f"{own['struck'] / own['terms']:.0%}",
        )
        grid.add_row(plain(source), str(own["lists"]), *shares)
    show(grid)


def main() -> None:
    """Write the sheet, or score it."""
    parser = ScriptParser(__doc__)
    parser.add_argument("sources", type=Path, nargs="*", help="folders of files named concepts-SET-model.json")
    parser.add_argument("--lists", type=int, default=16, help="from each source and set (default: 16)")
    parser.add_argument("--marks", type=Path, help="the reader's answers")
    options = parser.parse_options()
    paths = [path for folder in options.sources for path in sorted(folder.glob("concepts-*-model.json"))]
    models = [(path.parent.name, path.stem[len("concepts-") : -len("-model")], load(path)) for path in paths]
    if options.quick:
        classifier = ConceptClassifier(vectors="corpus", coherence=0.3, random_state=0).fit(*quick_split().train)
        models.append(("quick", REVIEWS, classifier.model_))
    if not models:
        parser.error("give a folder that concepts.py has written models to, or use --quick")

    random = np.random.default_rng(options.seed)
    entries = [entry for model in models for entry in draw(*model, options.lists, random)]
    entries = [entries[index] for index in random.permutation(len(entries))]
    if options.marks is None:
        lines = (f"{number}. [{corpus}] {', '.join(terms)}\n" for number, (_, corpus, terms) in enumerate(entries))
        path = output_path(options, "reading-sheet", "txt")
        path.write_text(INSTRUCTIONS + "".join(lines), encoding="utf-8")
        print(f"Wrote {path}, with {len(entries)} lists.")
    else:
        totals = score(entries, json.loads(options.marks.read_bytes()))
        print_scores(totals)
        save_json(options, "reading", totals)


if __name__ == "__main__":
    run_script(main)
