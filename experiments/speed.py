"""How many trees a second does the compiled engine evaluate, beside stock gplearn and DEAP, on one thread each?"""

import sys
from functools import partial
from statistics import fmean, median

from common import plots
from common.options import make_parser, output_path, parse, review_folds, save_json, search_size
from common.peers import first_fit_seconds, time_compiled, time_deap, time_gplearn
from common.publication import FEATURES, table_models
from threadpoolctl import threadpool_limits

from gpboolean.evaluation.harness import cross_validate
from gpboolean.report.comparison import titled
from gpboolean.report.progress import progress_bars
from gpboolean.report.terminal import show, table
from gpboolean.utils.progress import tracked

OURS, GPLEARN, DEAP = "compiled engine", "stock gplearn", "DEAP on bit sets"
ENGINES = {OURS: time_compiled, DEAP: time_deap, GPLEARN: time_gplearn}
#: How many times as fast as each peer the compiled engine must be.
FLOORS = {DEAP: 15, GPLEARN: 300}


def main() -> None:
    """Run the benchmark. A full run fails if a floor is missed."""
    parser = make_parser(__doc__)
    parser.add_argument("--tables", action="store_true", help="also time both tables for one seed, in gplearn's runs")
    options = parse(parser)
    size, extras = search_size(options), {}
    with progress_bars(), threadpool_limits(1):
        task, rounds = review_folds(options)
        fold = rounds[0].fold(task)
        matrix, wanted = fold.words().train, fold.train.y == 1
        time_compiled(matrix, wanted, 0, population_size=2, generations=2)
        # Engines take turns, so that a change in the machine's load falls on all of them.
        seeds = tracked("Seeds", options.seeds, options.repeats)
        turns = [{name: timed(matrix, wanted, seed, **size) for name, timed in ENGINES.items()} for seed in seeds]
        if not options.quick:
            extras["Compiling, once for an installation"] = first_fit_seconds(cached=False)
        extras["Loading the compiled kernels, once for a process"] = first_fit_seconds(cached=True)
        if options.tables:
            first_seed = [one for one in rounds if one.seed == options.seed]
            tables = sum(cross_validate(task, first_seed, partial(table_models, **size), n_jobs=1).seconds)
            extras["Both tables for one seed"] = tables
    rates = {name: median(turn[name].rate for turn in turns) for name in ENGINES}
    ratios = {name: rates[OURS] / rates[name] for name in FLOORS}
    missed = [name for name, floor in FLOORS.items() if ratios[name] < floor]
    notes = [f"{name}: {seconds:.1f} s." for name, seconds in extras.items()]
    if options.tables:
        ratios["tables in gplearn's runs"] = runs = tables / median(turn[GPLEARN].seconds for turn in turns)
        notes.append(f"That is as long as {runs:.1f} of the {FEATURES} runs that stock gplearn needs for one fold.")
        missed += ["both tables"] if runs >= FEATURES else []
    timings = {name: [turn[name]._asdict() for turn in turns] for name in ENGINES}
    save_json(options, "speed", {"timings": timings, "rates": rates, "ratios": ratios, "seconds": extras})
    plots.save(plots.bars({"trees a second": rates}, "{:,.0f}", "log"), output_path(options, "speed", ".png"))
    grid = table("", "trees a second", "s a run", "nodes", "best fitness", "ours is", "floor")
    for name, some in timings.items():
        seconds = median(one["seconds"] / one["runs"] for one in some)
        means = f"{fmean(one['nodes'] for one in some):.1f}", f"{fmean(one['fitness'] for one in some):.3f}"
        against = (f"{ratios[name]:,.0f}x", f"{FLOORS[name]}x") if name in FLOORS else ()
        grid.add_row(name, f"{rates[name]:,.0f}", f"{seconds:.3f}", *means, *against)
    show(titled(f"CPU time on {matrix.shape[0]:,} reviews and {matrix.shape[1]:,} words", grid), *notes)
    if missed and not options.quick:
        sys.exit(f"Below the floor: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
