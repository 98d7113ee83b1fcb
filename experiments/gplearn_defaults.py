"""What does each change from gplearn's defaults to the published method bring?"""

from functools import partial

from common import plots
from common.ladder import RUNGS, Step, climb, step
from common.ladder_report import ladder_tables
from common.options import make_parser, output_path, parse, review_folds, save_json, search_size

from gpboolean.evaluation.harness import cross_validate
from gpboolean.report.progress import progress_bars
from gpboolean.report.terminal import show


def main() -> None:
    """Run the experiment."""
    parser = make_parser(__doc__, repeats=1)
    add = parser.add_argument
    add("--folds", type=int, default=5, choices=range(6), help="how many of the five folds to run (default: 5)")
    add("--slow-folds", type=int, default=1, choices=range(6), help="the same for gplearn's 30 runs (default: 1)")
    options = parse(parser)
    if not options.folds + options.slow_folds:
        parser.error("--folds and --slow-folds cannot both be 0")
    steps: dict[str, Step] = {}
    with progress_bars():
        task, rounds = review_folds(options)
        for slow, folds in ((False, options.folds), (True, options.slow_folds)):
            if chosen := [one for one in rounds if one.number < folds]:
                rungs = [rung for rung in RUNGS if rung.slow == slow]
                method = partial(climb, rungs=rungs, **search_size(options))
                results = cross_validate(task, chosen, method, options.jobs)
                steps |= {rung.name: step(results, rung) for rung in rungs}
                ladder = [steps[rung.name] for rung in RUNGS if rung.name in steps]
                # Saved early, so that giving up on the slow rung loses little.
                save_json(options, "gplearn-defaults", ladder)
    plots.save(plots.ladder(ladder), output_path(options, "gplearn-defaults", ".png"))
    show(*ladder_tables(ladder))


if __name__ == "__main__":
    main()
