"""Do the claims that the publication makes outside its tables hold?"""

from functools import partial

from common import claims, plots, reproduction
from common.options import make_parser, output_path, parse, review_folds, save_json, search_size

from gpboolean.evaluation.harness import cross_validate
from gpboolean.report.progress import progress_bars
from gpboolean.report.terminal import show


def main() -> None:
    """Run the experiment."""
    options = parse(make_parser(__doc__))
    with progress_bars():
        task, rounds = review_folds(options)
        results = cross_validate(task, rounds, partial(claims.claim_models, **search_size(options)), options.jobs)
        features = [claims.feature_claims(task, results, name) for name in claims.FITNESSES]
        counts = {"published": list(claims.PUBLISHED_NGRAMS)} | claims.ngram_counts(task.texts)
    functions = claims.function_set_rows(results)
    save_json(options, "claims", {"features": features, "function_sets": functions, "ngrams": counts})
    panels = {
        "beat their words when held out, %": {row.name: 100 * row.beats_words_on_test for row in features},
        "amount to word lists, %": {row.name: 100 * row.word_lists for row in features},
        "correlate over 0.5 with a word, %": {row.name: 100 * row.over_correlation_limit for row in features},
    }
    plots.save(plots.bars(panels), output_path(options, "claims", ".png"))
    show(reproduction.feature_table(features), reproduction.function_table(functions), reproduction.ngram_table(counts))


if __name__ == "__main__":
    main()
