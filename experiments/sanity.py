"""Does `RuleClassifier`, on raw texts with GP+CH, reach the accuracy that the published method should?"""

from functools import partial

from common.datasets import review_folds
from common.script import ScriptParser, exit_if_below_floor, save_json, search_size
from gpboolean.evaluation.comparison import RULES, rule_model
from gpboolean.evaluation.harness import cross_validate
from gpboolean.report.comparison import titled
from gpboolean.report.progress import progress_bars
from gpboolean.report.terminal import show, table
from gpboolean.utils.templates import percent

ALONE = "30 rules alone"
WITH_WORDS = "with unigrams"
#: The mean accuracy that each row must reach.
FLOORS = {ALONE: 0.68, WITH_WORDS: 0.85}


def main() -> None:
    """Run the check. A full run fails if a floor is missed."""
    options = ScriptParser(__doc__, repeats=1).parse_options()
    published_model = partial(rule_model, search="paper", fitness="ch", **search_size(options))
    scores = {}
    with progress_bars():
        task, rounds = review_folds(options)
        for name in FLOORS:
            method = partial(published_model, with_words=name == WITH_WORDS)
            scores[name] = cross_validate(task, rounds, method, options.jobs, stage=name).accuracy(RULES)
    save_json(options, "sanity", scores)

    grid = table("", "accuracy", "worst fold", "best fold", "floor")
    for name, folds in scores.items():
        floor = None if options.quick else FLOORS[name]
        grid.add_row(name, percent(folds.mean(), digits=2), percent(folds.min()), percent(folds.max()), percent(floor))
    show(titled(f"GP+CH on {len(rounds)} folds", grid))
    exit_if_below_floor(options, [name for name, floor in FLOORS.items() if round(scores[name].mean(), 9) < floor])


if __name__ == "__main__":
    main()
