"""What do the publication's Figure 1 (an evolved tree) and Figure 3 (gain by generation) look like here?"""

from functools import partial

from common import plots, reproduction
from common.options import make_parser, output_path, parse, review_folds, save_json, search_size
from common.publication import BEST_FITNESS, evolved_models
from common.tables import curves, example_tree

from gpboolean.evaluation.harness import cross_validate
from gpboolean.report.progress import progress_bars
from gpboolean.report.terminal import show


def main() -> None:
    """Run the experiment."""
    options = parse(make_parser(__doc__, repeats=1))
    with progress_bars():
        task, rounds = review_folds(options)
        method = partial(evolved_models, fitnesses=[BEST_FITNESS], **search_size(options))
        results = cross_validate(task, rounds, method, options.jobs)
    tree, gains = example_tree(results), curves(results)
    save_json(options, "figures", {"figure_1": tree, "figure_3": gains})
    plots.save(plots.tree(tree), output_path(options, "figure-1", ".png"))
    plots.save(plots.generations(gains), output_path(options, "figure-3", ".png"))
    show(reproduction.generation_table(gains))


if __name__ == "__main__":
    main()
