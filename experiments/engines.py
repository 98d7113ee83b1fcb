"""Do exported queries select the same documents on real engines as their rules do here?

Run ``.ci/engines`` first. Models learn from every other document, and all the documents are indexed.
"""

import random
import sys
import warnings
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from common.options import make_parser, parse, save_json

from gpboolean import Model, Notice, RuleClassifier, TermVectorizer, export_rules, read_corpus
from gpboolean.export.engines import ENGINES
from gpboolean.export.translator import expressible
from gpboolean.text.analyzer import Analyzer

# The tests hold the code that starts the engines.
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.export.models import model_of, random_rule, selected
from tests.export.real.base import Index, Missing

RANDOM_RULES = 100
COMMON_TERMS = 2000
QUICK_DOCUMENTS = 200


@cache
def read(data: str, quick: bool) -> tuple[list[str], list[Any]]:
    """The texts, each with its first label."""
    corpus = read_corpus(data)
    step = max(1, len(corpus.texts) // QUICK_DOCUMENTS) if quick else 1
    labels = [some[0] if some else "none" for some in corpus.labels] if corpus.multi_label else corpus.labels
    return corpus.texts[::step], labels[::step]


@cache
def learn(data: str, tokenizer: str, search: str, seed: int, quick: bool, jobs: int) -> Model:
    """A model with the search's default settings."""
    texts, labels = read(data, quick)
    classifier = RuleClassifier(
        search=search, tokenizer=tokenizer, n_rules=4 if quick else None, random_state=seed, n_jobs=jobs
    )
    return classifier.fit(texts[::2], labels[::2]).model_


def invent(texts: list[str], engine: str, seed: int) -> Model:
    """Random rules over the commonest words, phrases and prefixes; where the engine refuses one, its opposite."""
    vectorizer = TermVectorizer(tokenizer=engine, max_phrase=2, prefixes=True)
    counts = vectorizer.fit_transform(texts).getnnz(axis=0)
    terms = [vectorizer.terms_[column] for column in counts.argsort(kind="stable")[-COMMON_TERMS:]]
    generator = random.Random(seed)
    rules = [random_rule(generator, terms, generator.randint(1, 12)) for _ in range(RANDOM_RULES)]
    return model_of([rule if expressible(rule, engine) else ~rule for rule in rules], engine)


def agreement(index: Index, engine: str, models: Sequence[Model], texts: list[str]) -> dict[str, int]:
    """How many rules could be exported, and on how many documents all of those agree with the engine."""
    differing: set[int] = set()
    exported = 0
    for model in models:
        queries = [entry.query for entry in export_rules(model, engine, skip_refused=True)]
        for query, ours in zip(queries, selected(model, texts), strict=True):
            if query is not None:
                differing |= ours ^ index.search([query])[0]
                exported += 1
    rules = sum(len(model.rules) for model in models)
    return {"rules": rules, "exported": exported, "agreeing": len(texts) - len(differing)}


def measure(index: Index, engine: str, data: str, options: Any) -> dict[str, Any]:
    """One row of the table."""
    texts, _ = read(data, options.quick)
    ours = map(Analyzer(engine).tokens, texts)
    same = sum(one == other for one, other in zip(ours, index.tokens(texts), strict=True))
    index.fill(texts)
    learned, default = (
        [learn(data, tokenizer, options.search, seed, options.quick, options.jobs) for seed in options.seeds]
        for tokenizer in (engine, "default")
    )
    models = {"learned": learned, "random": [invent(texts, engine, seed) for seed in options.seeds], "default": default}
    figures = {name: agreement(index, engine, group, texts) for name, group in models.items()}
    return {"data": data, "engine": index.version, "documents": len(texts), "same_tokens": same, **figures}


def show(row: dict[str, Any]) -> None:
    """Print a row as counts of documents, with the rules that were exported."""
    cells = [row["data"], row["engine"], row["documents"], row["same_tokens"]]
    cells += ["{agreeing} ({exported} of {rules} rules)".format(**row[key]) for key in ("learned", "random", "default")]
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main() -> None:
    """Measure every engine on every data set."""
    parser = make_parser(__doc__, repeats=1)
    parser.add_argument("data", metavar="DATA", nargs="*", default=["movie-reviews"], help="labelled files, one a set")
    parser.add_argument("--search", choices=("boosted", "paper"), default="boosted", help="how models are learned")
    options = parse(parser)
    warnings.simplefilter("ignore", Notice)
    print("| data | engine | documents | same tokens | learned with --for | random rules | learned without --for |")
    print("| --- " * 7 + "|")
    rows = []
    for engine in ENGINES:
        try:
            with import_module(f"tests.export.real.{engine}").start() as index:
                for data in options.data:
                    rows.append(measure(index, engine, data, options))
                    show(rows[-1])
        except Missing as missing:
            parser.error(f"{missing}; .ci/engines installs the engines")
    save_json(options, "engines", rows)


if __name__ == "__main__":
    main()
