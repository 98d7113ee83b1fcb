"""Do exported queries select the same documents on real engines as their rules do here?

Models learn from every other document, and all the documents are indexed.
"""

import random
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from common.datasets import REVIEWS, Dataset
from common.script import Options, save_json
from gpboolean import Model, RuleClassifier, TermVectorizer, export_rules, read_corpus
from gpboolean.export.targets import ENGINES
from gpboolean.export.translator import expressible
from gpboolean.text.analyzer import Analyzer
from tests.export.models import model_of, random_rule, selected
from tests.export.real.base import Index

N_RANDOM_RULES = 100
MAX_RANDOM_TERMS = 12
N_FREQUENT_TERMS = 2000
QUICK_DOCUMENTS = 200
QUICK_RULES = 4

HEADINGS = ("data", "engine", "documents", "same tokens", "learned with --for", "random rules", "learned without --for")


@cache
def read_documents(path: str, quick: bool) -> Dataset:
    """Read the texts, each with its first label."""
    corpus = read_corpus(path)
    labels = corpus.labels
    if corpus.multi_label:
        labels = [document_labels[0] if document_labels else "none" for document_labels in labels]
    data = Dataset(corpus.texts, labels)
    return data.every(max(1, len(labels) // QUICK_DOCUMENTS)) if quick else data


@cache
def learned_model(path: str, tokenizer: str, seed: int, quick: bool, n_jobs: int) -> Model:
    """Fit a model with the search's defaults. It is cached, since all the engines test the default tokeniser's."""
    n_rules = QUICK_RULES if quick else None
    classifier = RuleClassifier(tokenizer=tokenizer, n_rules=n_rules, random_state=seed, n_jobs=n_jobs)
    return classifier.fit(*read_documents(path, quick).every(2)).model_


def random_model(texts: list[str], engine: str, seed: int) -> Model:
    """Draw random rules over the most frequent words, phrases and prefixes, negating any that the engine refuses."""
    vectorizer = TermVectorizer(tokenizer=engine, max_phrase=2, prefixes=True)
    frequencies = vectorizer.fit_transform(texts).getnnz(axis=0)
    terms = [vectorizer.terms_[column] for column in frequencies.argsort(kind="stable")[-N_FREQUENT_TERMS:]]
    rng = random.Random(seed)
    rules = [random_rule(rng, terms, rng.randint(1, MAX_RANDOM_TERMS)) for _ in range(N_RANDOM_RULES)]
    return model_of([rule if expressible(rule, engine) else ~rule for rule in rules], engine)


def count_agreement(index: Index, engine: str, models: Sequence[Model], texts: list[str]) -> dict[str, int]:
    """Count the rules, those that could be exported, and the documents on which all of those agree with the engine."""
    differing: set[int] = set()
    n_exported = 0
    for model in models:
        exported = export_rules(model, engine, skip_refused=True)
        for entry, expected in zip(exported, selected(model, texts), strict=True):
            if entry.query is not None:
                (found,) = index.search([entry.query])
                differing |= expected ^ found
                n_exported += 1
    n_rules = sum(len(model.rules) for model in models)
    return {"rules": n_rules, "exported": n_exported, "agreeing": len(texts) - len(differing)}


def measure_engine(index: Index, engine: str, path: str, options: Options) -> dict[str, Any]:
    """Return the table's row for one engine and one data set."""

    def learned_with(tokenizer: str) -> list[Model]:
        return [learned_model(path, tokenizer, seed, options.quick, options.jobs) for seed in options.seeds]

    texts = read_documents(path, options.quick).texts
    analyzer = Analyzer(engine)
    same_tokens = sum(analyzer.tokens(text) == tokens for text, tokens in zip(texts, index.tokens(texts), strict=True))
    index.fill(texts)
    random_models = [random_model(texts, engine, seed) for seed in options.seeds]
    return {
        "data": Path(path).name,
        "engine": index.version,
        "documents": len(texts),
        "same_tokens": same_tokens,
        "learned": count_agreement(index, engine, learned_with(engine), texts),
        "random": count_agreement(index, engine, random_models, texts),
        "default": count_agreement(index, engine, learned_with("default"), texts),
    }


def format_row(row: dict[str, Any]) -> list[Any]:
    """Return a row's cells: counts of documents, with the rules that were exported."""
    cells = [row["data"], row["engine"], row["documents"], row["same_tokens"]]
    for models in ("learned", "random", "default"):
        cells.append("{agreeing} ({exported} of {rules} rules)".format(**row[models]))
    return cells


def print_markdown(cells: Sequence[Any]) -> None:
    """Print a row of a Markdown table, the form in which the manual shows it."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def measure_search_engines(options: Options, names: Sequence[str]) -> None:
    """Measure every engine on the training side of every set."""
    paths = ["movie-reviews" if name == REVIEWS else str(options.corpora / f"{name}.train.jsonl") for name in names]
    print_markdown(HEADINGS)
    print_markdown(["---"] * len(HEADINGS))
    rows = []
    for engine in ENGINES:
        with import_module(f"tests.export.real.{engine}").start() as index:
            for path in paths:
                rows.append(measure_engine(index, engine, path, options))
                print_markdown(format_row(rows[-1]))
    save_json(options, "search-engines", rows)
