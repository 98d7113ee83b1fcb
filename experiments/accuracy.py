"""How close do a few boosted rules come to a full SVM, and what does each part of the search add?

Each set is NAME.train.jsonl and NAME.test.jsonl in the folder; the movie reviews are the bundled ones, in five folds.
All sets get the same defaults. With --develop, no result depends on the test sets.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed

from common.baselines import FIGS_SPLITS, fit_unigram_svm, predict_by_figs
from common.datasets import (
    REVIEWS,
    Dataset,
    SetsParser,
    TrainTest,
    read_splits,
)
from common.plots import BLUE, GREY, ORANGE, Figure, new_figure, save_figure
from common.scores import bootstrap_scores, estimate, is_imbalanced
from common.script import Options, run_script, save_json
from gpboolean import BoostedTransformer, RuleClassifier, TermVectorizer, watch
from gpboolean.evaluation.baselines import SelectChi2
from gpboolean.report.progress import progress_bars
from gpboolean.report.terminal import plain, show, table
from gpboolean.search.search import default_rule_count
from gpboolean.utils.arrays import Floats
from gpboolean.utils.printable import printable
from gpboolean.utils.progress import tracked

SETS = (REVIEWS, "subjectivity", "trec", "waimai", "screening", "banking77")
RULES = "rules"
WITH_WORDS = "rules + unigrams"
SVM = "full SVM"

#: For each set and method: its "score" and "against_svm" as `Estimate`, and the fields of its `Size`.
Summary = dict[str, dict[str, dict[str, Any]]]


class Size(NamedTuple):
    """The size of a model."""

    terms: float
    distinct_terms: float
    weights: float


class Prediction(NamedTuple):
    """A model's labels for the test documents, and its size."""

    labels: list[Any]
    size: Size


class Result(NamedTuple):
    """A method's `bootstrap_scores` and its mean size. The mean over the sets has no size."""

    scores: Floats
    size: Size | None


def rule_budget(train: Dataset) -> int:
    """Return the default number of rules."""
    return default_rule_count(len(set(train.labels)))


def run_rules(
    split: TrainTest, seed: int, budget_share: float | None = None, settings: Any = None, **parameters: Any
) -> Prediction:
    """Fit and apply `RuleClassifier`, with a share of its default number of rules if one is given."""
    parameters["search_params"] = parameters.get("search_params", {}) | (settings or {})
    if budget_share is not None:
        parameters["n_rules"] = round(budget_share * rule_budget(split.train))
    model = RuleClassifier(random_state=seed, **parameters).fit(*split.train).model_
    terms = [term for entry in model.rules for term in entry.rule.terms]
    size = Size(len(terms), len(set(terms)), int(np.count_nonzero(model.weights)))
    return Prediction(model.predict(split.test.texts).tolist(), size)


def run_svm(split: TrainTest, seed: int, words_per_rule: int | None = None) -> Prediction:
    """Fit and apply a linear SVM on all the unigrams, or on the best by χ²."""
    vectorizer = TermVectorizer(min_df=1)
    X_train = vectorizer.fit_transform(split.train.texts)
    X_test = vectorizer.transform(split.test.texts)
    if words_per_rule is not None:
        selector = SelectChi2(words_per_rule * rule_budget(split.train))
        X_train = selector.fit_transform(X_train, split.train.labels)
        X_test = selector.transform(X_test)
    n_words = X_train.shape[1]
    svm = fit_unigram_svm(X_train, split.train.labels)
    return Prediction(svm.predict(X_test).tolist(), Size(n_words, n_words, svm.coef_.size))


def run_figs(split: TrainTest, seed: int) -> Prediction:
    """Fit and apply imodels' sum of trees on the best words by χ²."""
    return Prediction(predict_by_figs(*split.train, split.test.texts), Size(FIGS_SPLITS, FIGS_SPLITS, FIGS_SPLITS))


class Method(NamedTuple):
    """A row of a table. `run` takes a split and a seed; a method that ignores the seed is run once."""

    run: Callable[..., Prediction]
    seeded: bool = False


def rules(**parameters: Any) -> Method:
    """Return the method of `run_rules` with those parameters."""
    return Method(partial(run_rules, **parameters), seeded=True)


def with_settings(method: Method, settings: dict[str, Any]) -> Method:
    """Give a method the parameters of --set, if it is ours."""
    return method._replace(run=partial(method.run, settings=settings)) if method.seeded else method


def chi2_words(words_per_rule: int) -> Method:
    """Return the method of the SVM on that many words for each rule allowed."""
    return Method(partial(run_svm, words_per_rule=words_per_rule))


WORDS_ONLY = {"max_phrase": 1, "prefixes": False}
NO_VALIDATION = {"validation_documents": 0}
NO_DISTILLATION = NO_VALIDATION | {"mixed_documents": 0}
NO_BACKFITTING = NO_DISTILLATION | {"passes": 0}
NO_EVOLUTION = NO_BACKFITTING | {"generations": 0}

PARTS: dict[str, dict[str, Method]] = {
    "main": {
        "χ², a word a rule": chi2_words(1),
        "FIGS": Method(run_figs),
        "χ², 12 words a rule": chi2_words(12),
        SVM: Method(run_svm),
        RULES: rules(),
    },
    "words": {SVM: Method(run_svm), WITH_WORDS: rules(with_words=True)},
    "ablation": {
        "greedy lists of words": rules(search_params=NO_EVOLUTION, **WORDS_ONLY),
        "+ evolution": rules(search_params=NO_BACKFITTING, **WORDS_ONLY),
        "+ backfitting": rules(search_params=NO_DISTILLATION, **WORDS_ONLY),
        "+ distillation": rules(search_params=NO_VALIDATION, **WORDS_ONLY),
        "+ phrases": rules(search_params=NO_VALIDATION, prefixes=False),
        "+ prefixes": rules(search_params=NO_VALIDATION),
        "+ validation": rules(),
        "all but evolution": rules(generations=0),
    },
    "sizes": {
        SVM: Method(run_svm),
        **{f"rules {share}": rules(budget_share=share) for share in (0.1, 0.25, 0.5, 1)},
        **{f"χ² {words}": chi2_words(words) for words in (1, 3, 6, 12, 24)},
    },
}


def predict_splits(method: Method, splits: list[TrainTest], seed: int) -> Prediction:
    """Run a method on each split, and return all its predictions end to end, with its mean size."""
    with watch(None):
        predictions = [method.run(split, seed) for split in splits]
    return Prediction([label for prediction in predictions for label in prediction.labels], _mean_size(predictions))


def _mean_size(predictions: Sequence[Prediction]) -> Size:
    return Size(*np.mean([prediction.size for prediction in predictions], axis=0).tolist())


def measure_set(options: Options, name: str, methods: dict[str, Method]) -> dict[str, Result]:
    """Score each method on one set."""
    splits = read_splits(options, name)
    if rule_budget(splits[0].train) > FIGS_SPLITS:  # So few splits cannot serve so many classes.
        methods = {title: method for title, method in methods.items() if method.run is not run_figs}
    methods = {title: with_settings(method, options.set) for title, method in methods.items()}
    jobs = []
    for title, method in methods.items():
        seeds = options.seeds if method.seeded else [options.seed]
        jobs += [(title, seed) for seed in seeds]
    calls = (delayed(predict_splits)(methods[title], splits, seed) for title, seed in jobs)
    finished = tracked(name, Parallel(options.jobs, return_as="generator")(calls), len(jobs))
    runs: dict[str, list[Prediction]] = {title: [] for title in methods}
    for (title, _), prediction in zip(jobs, finished, strict=True):
        runs[title].append(prediction)

    y_true = [label for split in splits for label in split.test.labels]
    results = {}
    for title, predictions in runs.items():
        labels = [prediction.labels for prediction in predictions]
        scores = bootstrap_scores(y_true, labels, macro_f1=is_imbalanced(y_true), seed=len(y_true))
        results[title] = Result(scores, _mean_size(predictions))
    return results


def summarise(by_set: dict[str, dict[str, Result]]) -> Summary:
    """Add the mean over the sets, and estimate each score and its difference from the full SVM."""
    sets = list(by_set.values())
    mean = {}
    for title in sets[0]:
        if all(title in results for results in sets):
            mean[title] = Result(np.mean([results[title].scores for results in sets], axis=0), size=None)
    summary: Summary = {}
    for name, results in (by_set | {"mean": mean}).items():
        summary[name] = {}
        for title, result in results.items():
            row: dict[str, Any] = {"score": estimate(result.scores)}
            if result.size is not None:
                row |= result.size._asdict()
            if SVM in results:
                row["against_svm"] = estimate(result.scores - results[SVM].scores)
            summary[name][title] = row
    return summary


def print_part(part: str, summary: Summary) -> None:
    """Print all the scores in one table, and the intervals and sizes of our classifier in another."""
    grid = table(part, *(name[:6] for name in summary))
    for title in PARTS[part]:
        scores = [f"{rows[title]['score'].mean:.1f}" if title in rows else "" for rows in summary.values()]
        grid.add_row(title, *scores)
    show(grid, " ")
    for title in PARTS[part].keys() & {RULES, WITH_WORDS}:
        grid = table(title, "95% interval", "against the SVM", "terms", "distinct", "weights")
        for name, rows in summary.items():
            row = rows[title]
            sizes = [f"{row[field]:.0f}" for field in Size._fields if field in row]
            grid.add_row(plain(name), f"{row['score']}", f"{row['against_svm']:+}", *sizes)
        show(grid, " ")


def plot_sizes(summary: Mapping[str, Mapping[str, Mapping[str, Any]]]) -> Figure:
    """Plot score against model size, with a panel for each set of the "sizes" part."""
    n_columns = min(3, len(summary))
    n_rows = ceil(len(summary) / n_columns)
    figure, panels = new_figure(3.6 * n_columns, 3 * n_rows, n_panels=len(summary), n_rows=n_rows)
    round_numbers = [digit * 10**power for power in range(6) for digit in (1, 3)]
    for axes, (name, rows) in zip(panels, summary.items(), strict=True):
        axes.set(xscale="log", xlabel="terms", ylabel="score, %")
        axes.set_title(printable(name), parse_math=False)
        for prefix, label, colour in (("rules ", "rules", BLUE), ("χ² ", "χ² words", ORANGE)):
            points = [(row["terms"], row["score"].mean) for title, row in rows.items() if title.startswith(prefix)]
            terms, scores = zip(*sorted(points), strict=True)
            axes.plot(terms, scores, "o-", color=colour, label=label)
        axes.axhline(rows[SVM]["score"].mean, color=GREY, linestyle="--", label=SVM)
        axes.minorticks_off()
        low, high = axes.get_xlim()
        ticks = [tick for tick in round_numbers if low <= tick <= high]
        axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure


def run_part(options: Options, part: str, names: Sequence[str]) -> None:
    """Measure, print and save one of the `PARTS`."""
    with progress_bars():
        summary = summarise({name: measure_set(options, name, PARTS[part]) for name in names})
    print_part(part, summary)
    save_json(options, f"accuracy-{part}", summary)
    if part == "sizes":
        save_figure(options, "accuracy-sizes", plot_sizes({name: summary[name] for name in names}))


def main() -> None:
    """Run the experiment."""
    parser = SetsParser(__doc__, SETS, needs=["matplotlib", "imodels"], transformer=BoostedTransformer)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS), help="default: all")
    options = parser.parse_options()
    for part in options.parts:
        run_part(options, part, options.sets)


if __name__ == "__main__":
    run_script(main)
