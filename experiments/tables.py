"""Do the publication's Table 1 and Table 2 reproduce?"""

from functools import partial
from statistics import fmean

from common import plots, reproduction, tables
from common.options import make_parser, output_path, parse, review_folds, save_json, search_size
from common.publication import BEST_FITNESS, model_name, row_name, table_models

from gpboolean.evaluation.harness import cross_validate
from gpboolean.report.progress import progress_bars
from gpboolean.report.terminal import show


def main() -> None:
    """Run the experiment."""
    options = parse(make_parser(__doc__))
    with progress_bars():
        task, rounds = review_folds(options)
        results = cross_validate(task, rounds, partial(table_models, **search_size(options)), options.jobs)
    both = {"Table 1: with unigrams": tables.table_1(results), "Table 2: 30 features alone": tables.table_2(results)}
    contrasts, tukey = tables.contrasts(results), tables.tukey_rows(results)
    words = fmean(results.facts(model_name(row_name(BEST_FITNESS), False), "words"))
    seconds = sum(results.seconds) / options.repeats
    record = {"contrasts": contrasts, "tukey": tukey, "words_in_rules": words, "seconds_a_seed": seconds}
    save_json(options, "tables", both | record)
    plots.save(plots.accuracy_rows(both), output_path(options, "tables", ".png"))
    show(
        *(reproduction.accuracy_table(title, rows) for title, rows in both.items()),
        reproduction.contrast_table(contrasts, words),
        reproduction.tukey_table(tukey),
        f"Both tables took {seconds:.0f} s of CPU time for each seed.",
    )


if __name__ == "__main__":
    main()
