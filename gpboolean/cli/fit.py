"""Learn rules from labelled texts and print the report."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpboolean.cli.learning import add_learning_arguments, learn_and_report, learning_options, read_corpora
from gpboolean.cli.report import add_tree_argument
from gpboolean.cli.scheduler import on_scheduler
from gpboolean.cli.values import read_text, share
from gpboolean.utils.deadline import current_deadline
from gpboolean.utils.errors import InputError, notify
from gpboolean.utils.progress import Relay, advance, watch

if TYPE_CHECKING:
    from gpboolean.corpus.corpus import Corpus
    from gpboolean.estimators.task import Task
    from gpboolean.model.base import Model
    from gpboolean.validation.metrics import Scores
    from gpboolean.validation.splits import Split

_SEEN_BY_GIVEN_RULES = (
    ". Only the weights were held out: if the rules were learned from these documents, this figure is far too high. "
    "Judge such rules with --test FILE"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    add = parser.add_argument
    add("--search", choices=("boosted", "paper"), default="boosted", help="paper is the published method")
    add("--rules", type=int, metavar="N", help="the most rules (default: 30, or 3 a class; paper: 15 a class)")
    add("--max-terms", type=int, metavar="N", help="the most terms in a rule (default: 12; paper: no limit)")
    add("--with-words", action="store_true", help="let all the single words vote too")
    add("--class-weight", choices=("balanced",), help="make small classes count as much as large ones")
    add("--min-confidence", type=share, metavar="P", help="give no label below this probability")
    add("--from-rules", metavar="FILE", help="fit weights to these rules, one on each line, with no search")
    add_tree_argument(parser)
    add = parser.add_argument_group("search").add_argument
    add("--fitness", choices=("gp", "c", "cw", "ch", "cwh"), type=str.lower, help="for paper (default: cwh)")
    add("--engine", choices=("compiled", "gplearn"), default="compiled", help="for paper; gplearn takes minutes")
    add("--population", type=int, metavar="N", help="trees in each generation")
    add("--generations", type=int, metavar="N", help="generations in each run")
    add_learning_arguments(parser)


@on_scheduler
def run(arguments: argparse.Namespace) -> None:
    """Run the command."""
    options = learning_options(arguments, arguments.from_rules) | _search_options(arguments)
    corpus, test = read_corpora(arguments)
    learn_and_report(lambda: _learn(options, corpus, test, arguments), corpus, arguments)


def _search_options(arguments: argparse.Namespace) -> dict[str, Any]:
    from gpboolean.rules.rule import parse_lines

    same = ("search", "max_terms", "with_words", "class_weight", "min_confidence", "fitness", "engine", "generations")
    return {name: getattr(arguments, name) for name in same} | {
        "n_rules": arguments.rules,
        "population_size": arguments.population,
        "rules": arguments.from_rules and parse_lines(read_text(arguments.from_rules), arguments.from_rules),
    }


def _learn(options: dict[str, Any], corpus: "Corpus", test: "Corpus | None", arguments: argparse.Namespace) -> "Model":
    """The model of all the documents, with its held-out figures.

    It is fitted before the model that those figures come from, so that an interruption costs the figures first.
    """
    from gpboolean.estimators.task import make_task
    from gpboolean.model.outcomes import predict_outcomes
    from gpboolean.validation.splits import holdout_split

    task, split = make_task(corpus.texts, corpus.labels, arguments.target, groups=corpus.groups), None
    if not (test or arguments.no_holdout):
        split = holdout_split(task.texts, task.document_labels(), arguments.seed, corpus.groups)
    model = _fitted(options, task)
    if test:
        scores, source = predict_outcomes(model, test.texts, test.labels).scores, Path(arguments.test).name
    elif split is not None and (unseen := _trial_scores(options, task, split)):
        scores = unseen
        source = f"{'whole groups' if corpus.groups else 'a stratified fifth'}, scored by a fit on the rest"
        source += _SEEN_BY_GIVEN_RULES if arguments.from_rules else ""
    else:
        return model
    return replace(model, training=replace(model.training, held_out=scores, held_out_on=source))


def _trial_scores(options: dict[str, Any], task: "Task", split: "Split") -> "Scores | None":
    """How a second fit does on the documents that are kept from it. If there is no figure, a notice says why."""
    from gpboolean.model.outcomes import predict_outcomes

    # Its stages have the names of the first fit's, and would look as if the work had started again.
    relay = Relay()
    with watch(lambda stage, done, total: relay(advance, f"{stage} (for the held-out figure)", done, total)):
        try:
            trial = None if current_deadline().passed else _fitted(options, task.take(split.train))
        except InputError as error:
            notify(f"There is no held-out figure, because the fit on four fifths of the documents failed. {error}")
            return None
        if trial is None or trial.training.cut_short:
            notify("There was no time left for the held-out figure.")
            return None
        unseen = task.take(split.test)
        return predict_outcomes(trial, unseen.texts, unseen.document_labels()).scores


def _fitted(options: dict[str, Any], task: "Task") -> "Model":
    from gpboolean.estimators.rule_classifier import RuleClassifier

    return RuleClassifier(**options).fit(task.texts, task.document_labels(), groups=task.groups).model_
