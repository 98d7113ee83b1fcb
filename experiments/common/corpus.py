"""The corpus of a script that repeats the published method: its options, its folds, and the report of its rules."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from rich.console import Group

from common.datasets import read_reviews
from common.script import Options, ScriptParser
from gpboolean import BooleanTransformer, Model
from gpboolean.analysis.audit import audit
from gpboolean.cli.data import add_data_arguments, read_data
from gpboolean.estimators.task import make_task
from gpboolean.evaluation.harness import Results, Round, plan
from gpboolean.report.comparison import titled
from gpboolean.report.features import feature_report
from gpboolean.search.dataset import Dataset
from gpboolean.search.terms import default_min_df

#: NLTK's word tokeniser.
NLTK_TOKENIZER = "treebank"

_BUNDLED = "movie-reviews"
_QUICK_DOCUMENTS = 250
_MAX_FOLDER_NAME = 60


class CorpusParser(ScriptParser):
    """A parser that also takes DATA, as the commands do.

    Parameters
    ----------
    description, repeats, needs
        As in `ScriptParser`.
    tokenizer : str or None
        The default of ``--tokenizer``; None for a script that compares tokenisers.
    has_engine : bool, default=True
        Whether to offer ``--engine``; not for a script that compares the engines.
    """

    def __init__(
        self,
        description: str | None,
        repeats: int = 3,
        tokenizer: str | None = NLTK_TOKENIZER,
        has_engine: bool = True,
        needs: Sequence[str] = (),
    ) -> None:
        description = f"{description} Without DATA, the corpus is the publication's movie reviews."
        super().__init__(description, repeats, ["matplotlib", *needs], BooleanTransformer)
        add = self.add_argument
        add("--target", metavar="LABEL", help="learn this label alone, against the rest")
        add("--min-df", type=int, metavar="N", help="drop words that fewer documents have (default: as for fit)")
        if tokenizer is not None:
            help_text = f"the last two are NLTK's (default: {tokenizer})"
            add("--tokenizer", choices=("default", "tweet", "treebank"), default=tokenizer, help=help_text)
        if has_engine:
            help_text = "gplearn's own loop takes minutes for each fitness and fold"
            add("--engine", choices=("compiled", "gplearn"), default="compiled", help=help_text)
        add_data_arguments(self, required=False)

    def parse_options(self) -> Options:
        """Return the options. Another corpus, target, tokeniser or engine gets a folder of its own in ``--out``."""
        options = super().parse_options()
        parts = [Path(name).stem for name in options.data if name != _BUNDLED]
        for name in ("target", "tokenizer", "engine"):
            if getattr(options, name, None) != self.get_default(name):
                parts.append(getattr(options, name))
        options.out /= re.sub(r"\W+", "-", " ".join(parts))[:_MAX_FOLDER_NAME]
        options.out.mkdir(exist_ok=True)
        return options


class Study(NamedTuple):
    """A corpus, its folds for each seed, and whether it is the publication's, so that its figures apply."""

    task: Dataset
    rounds: list[Round]
    is_published: bool


def read_study(options: Options) -> Study:
    """Read DATA, and make five folds for each seed; with --quick, two folds of a few hundred documents."""
    options.data = options.data or [_BUNDLED]
    corpus = read_data(options)
    task = make_task(corpus.texts, corpus.labels, target=options.target, groups=corpus.groups)
    is_published = options.target is None and _are_the_reviews(task)
    n_parts = len(task.texts) // _QUICK_DOCUMENTS
    if options.quick and n_parts > 1 and task.groups is None:
        task = task.take(task.folds(n_parts, seed=0)[0].test)
    reading = {
        "tokenizer": getattr(options, "tokenizer", NLTK_TOKENIZER),
        "min_df": default_min_df(task.texts) if options.min_df is None else options.min_df,
    }
    return Study(task, plan(task, 2 if options.quick else 5, options.seeds, **reading), is_published)


def _are_the_reviews(task: Dataset) -> bool:
    def content(texts: list[str], labels: list[Any]) -> list[tuple[str, str]]:
        return sorted((" ".join(text.split()), str(label)) for text, label in zip(texts, labels, strict=True))

    reviews = read_reviews()
    return len(task.texts) == len(reviews.texts) and content(task.texts, task.document_labels()) == content(*reviews)


def rules_by_model(results: Results) -> dict[str, list[list[str]]]:
    """Return the rules of each model that has any, on each fold."""
    names = [name for name, outcome in results.outcomes[0].items() if "rules" in outcome.facts]
    return {name: [list(map(str, rules)) for rules in results.facts(name, "rules")] for name in names}


def first_fold_report(task: Dataset, results: Results, name: str) -> Group:
    """Lay out the first fold's ``"model"`` of that name, with its statistics on the fold's test documents."""
    model: Model | None = results.facts(name, "model")[0]
    if model is None:
        return Group(f"{name}: no rule was found on the first fold.")
    test = task.take(results.rounds[0].split.test)
    measured = audit(model, test.texts, test.document_labels())
    return titled(
        f"{name}: the first fold's rules, on its test documents",
        feature_report(measured.model, measured.outcomes.scores),
    )
