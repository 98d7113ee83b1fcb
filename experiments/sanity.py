"""Does `RuleClassifier`, on raw texts with GP+CH, reach the accuracy that the published method should?"""

import sys
from functools import partial

from common.options import make_parser, parse, review_folds, save_json, search_size

from gpboolean.evaluation.comparison import RULES, rule_model
from gpboolean.evaluation.harness import cross_validate
from gpboolean.report.comparison import titled
from gpboolean.report.progress import progress_bars
from gpboolean.report.terminal import percent, show, table

#: Each row's `with_words`, and the accuracy that it must reach.
CHECKS = {"30 rules alone": (False, 0.68), "with unigrams": (True, 0.85)}


def main() -> None:
    """Run the check. A full run fails if a floor is missed."""
    options = parse(make_parser(__doc__, repeats=1))
    scores = {}
    with progress_bars():
        task, rounds = review_folds(options)
        for name, (with_words, _) in CHECKS.items():
            method = partial(rule_model, search="paper", fitness="ch", with_words=with_words, **search_size(options))
            scores[name] = cross_validate(task, rounds, method, options.jobs, name).accuracy(RULES)
    save_json(options, "sanity", scores)
    grid = table("", "accuracy", "worst fold", "best fold", "floor")
    for name, folds in scores.items():
        floor = None if options.quick else CHECKS[name][1]
        grid.add_row(name, percent(folds.mean(), 2), *map(percent, (folds.min(), folds.max(), floor)))
    show(titled(f"GP+CH on {len(rounds)} folds", grid))
    missed = [name for name, (_, floor) in CHECKS.items() if round(scores[name].mean(), 9) < floor]
    if missed and not options.quick:
        sys.exit(f"Below the floor: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
