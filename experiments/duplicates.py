"""How many near-duplicates do the sets have, how many planted copies are found, and what does finding them cost?"""

from collections.abc import Callable
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np

from common.datasets import REVIEWS, check_folder, quick_split, read_reviews, read_split
from common.script import ScriptParser, run_script, save_json
from gpboolean.report.comparison import titled
from gpboolean.report.terminal import show, table
from gpboolean.utils.templates import percent
from gpboolean.validation.duplicates import count_duplicates, duplicate_ids

SETS = ("subjectivity", "trec", "waimai", "screening", "banking77", "reuters")
ORIGINALS = 200
COPIES = 5

Random = np.random.Generator


def retweet(text: str, random: Random) -> str:
    """Add a user name and a link."""
    return f"RT @user{random.integers(10**4)}: {text} https://t.co/{random.integers(2**32):x}"


def change_word(text: str, random: Random) -> str:
    """Replace one word; in a text with few spaces, one character."""
    gap = " " if text.isascii() else ""
    words = text.split() if gap else list(text)
    words[random.integers(len(words))] = _made_up_word(random)
    return gap.join(words)


def sign(text: str, random: Random) -> str:
    """Add a greeting and a signature, with names of their own."""
    reader, first_name, surname = (_made_up_word(random) for _ in range(3))
    return f"Dear {reader}, {text} Best regards, {first_name} {surname}"


EDITS = {"retweet": retweet, "word": change_word, "signature": sign}


def copies_found(texts: list[str], edit: Callable[[str, Random], str], originals: int, seed: int) -> float:
    """Replace some of the texts by edited copies, and return the share of the pairs of copies that get one id."""
    random = np.random.default_rng(seed)
    shuffled = [texts[row] for row in random.permutation(len(texts)) if texts[row].strip()]
    copies = [edit(text, random) for _ in range(COPIES) for text in shuffled[:originals]]
    documents = copies + shuffled[originals:]
    order = random.permutation(len(documents))
    ids = duplicate_ids(documents[row] for row in order)[np.argsort(order)]
    families = ids[: len(copies)].reshape(COPIES, originals)
    first, second = np.triu_indices(COPIES, 1)
    return float(np.mean(families[first] == families[second]))


def measure(texts: list[str], originals: int, seed: int) -> dict[str, Any]:
    """Return a set's near-duplicates, the CPU time to find them, and the share found of each kind of copy."""
    start = process_time()
    ids = duplicate_ids(texts)
    seconds = process_time() - start
    return {
        "documents": len(texts),
        "share": count_duplicates(ids) / len(texts),
        "largest": np.bincount(ids).max(),
        "seconds": seconds,
        "found": {name: copies_found(texts, edit, originals, seed) for name, edit in EDITS.items()},
    }


def main() -> None:
    """Measure the training side of each set."""
    parser = ScriptParser(__doc__, repeats=1)
    parser.add_argument("corpora", nargs="?", type=Path, help="a folder of NAME.train.jsonl and NAME.test.jsonl files")
    options = parser.parse_options()
    if options.quick:
        results = {REVIEWS: measure(quick_split().train.texts, ORIGINALS // 10, options.seed)}
    else:
        check_folder(parser, options.corpora, SETS)
        sets = {REVIEWS: read_reviews()} | {name: read_split(options.corpora, name).train for name in SETS}
        results = {name: measure(data.texts, ORIGINALS, options.seed) for name, data in sets.items()}
    save_json(options, "duplicates", results)

    grid = table("", "texts", "copies", "largest", "seconds", *EDITS)
    for name, row in results.items():
        sizes = [f"{row['documents']:,}", percent(row["share"]), str(row["largest"])]
        grid.add_row(name, *sizes, f"{row['seconds']:.2f}", *map(percent, row["found"].values()))
    show(titled("Near-duplicates in each set, and the planted copies that are found", grid))


def _made_up_word(random: Random) -> str:
    return "".join(random.choice(list("abcdefghijklmnopqrstuvwxyz"), 6))


if __name__ == "__main__":
    run_script(main)
