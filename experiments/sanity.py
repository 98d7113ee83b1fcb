"""Does `RuleClassifier`, on raw texts with GP+CH, reach the accuracy that the published method should?"""

from functools import partial

from common.corpus import CorpusParser, first_fold_report, read_study, rules_by_model
from common.script import exit_if_below_floor, run_script, save_json, search_options
from gpboolean.evaluation.comparison import RULES, rule_model
from gpboolean.evaluation.harness import cross_validate
from gpboolean.report.comparison import titled
from gpboolean.report.progress import progress_bars
from gpboolean.report.terminal import show, table
from gpboolean.utils.templates import percent

ALONE = "rules alone"
WITH_WORDS = "with unigrams"
#: The mean accuracy that each row must reach on the publication's corpus.
FLOORS = {ALONE: 0.68, WITH_WORDS: 0.85}


def main() -> None:
    """Run the check. A full run fails if a floor is missed."""
    options = CorpusParser(__doc__, repeats=1).parse_options()
    task, rounds, is_published = read_study(options)
    parameters = search_options(options) | rounds[0].vectorizer_params
    results = {}
    with progress_bars():
        for name in FLOORS:
            method = partial(rule_model, search="paper", fitness="ch", with_words=name == WITH_WORDS, **parameters)
            results[name] = cross_validate(task, rounds, method, options.jobs, stage=name)
    scores = {name: one.accuracy(RULES) for name, one in results.items()}
    rules = {name: rules_by_model(one)[RULES] for name, one in results.items()}
    save_json(options, "sanity", scores | {"rules": rules})

    floors = FLOORS if is_published and not options.quick else {}
    grid = table("", "accuracy", "worst fold", "best fold", *["floor"] * bool(floors))
    for name, folds in scores.items():
        cells = [percent(folds.mean(), digits=2), percent(folds.min()), percent(folds.max())]
        grid.add_row(name, *cells, *([percent(floors[name])] if floors else []))
    show(first_fold_report(task, results[ALONE], RULES), titled(f"GP+CH on {len(rounds)} folds", grid))
    exit_if_below_floor(options, [name for name, floor in floors.items() if round(scores[name].mean(), 9) < floor])


if __name__ == "__main__":
    run_script(main)
