"""Learn named concepts from labelled texts and print them as a codebook.

A concept is a list of terms that express one idea. Its weight counts once for each of them that a text has.
"""

import argparse
from collections.abc import Callable
from typing import Any

from gpboolean.cli.data import read_unlabelled
from gpboolean.cli.learning import (
    add_learning_arguments,
    learn_and_report,
    learning_params,
    read_corpora,
)
from gpboolean.utils.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    add = parser.add_argument
    add("--rules", type=int, metavar="N", help="the most concepts (default: 60, or 5 a class)")
    add("--unlabelled", metavar="FILE", action="append", help="more texts, without labels; repeatable")
    add = parser.add_argument_group("search").add_argument
    add("--other-terms", type=int, metavar="N", help="the most single terms that vote beside them (default: 300)")
    add("--max-terms", type=int, metavar="N", help="the most terms in a concept (default: 40)")
    add_vectors_argument(add)
    add("--seeds", metavar="FILE", help="as --from-rules, and grow each of its concepts with similar terms")
    add("--coherence", type=float, metavar="X", help="more gives purer, shorter lists (default: 1)")
    add("--generations", type=int, metavar="N", help="generations of evolution (default: 2)")
    add_learning_arguments(parser, is_vote=True)


def add_vectors_argument(add: Callable[..., Any]) -> None:
    """Add the option that chooses the word vectors."""
    summary = (
        "word vectors: a model on the Hugging Face hub, its folder, or corpus to learn them from the texts "
        "(default for English: all-MiniLM-L6-v2, 23 MB, downloaded once)"
    )
    add("--vectors", metavar="NAME|FOLDER|corpus", help=summary)


def run(arguments: argparse.Namespace) -> None:
    """Run the command."""
    if arguments.seeds and arguments.from_rules:
        raise InputError("--seeds takes the place of --from-rules. In a codebook, mark single rows under 'seed'.")
    arguments.from_rules = arguments.from_rules or arguments.seeds
    params = learning_params(arguments, *arguments.unlabelled or ())
    if arguments.seeds:
        params["rules"] = params["rules"].as_seeds()
    corpus, test = read_corpora(arguments, keep_unlabelled=True)
    unlabelled = corpus.unlabelled + read_unlabelled(arguments, arguments.unlabelled, corpus)

    from gpboolean.estimators.concept_classifier import ConceptClassifier

    learn_and_report(ConceptClassifier(), params, corpus, arguments, test=test, unlabelled=unlabelled)
