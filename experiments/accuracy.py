"""How close do a few boosted rules come to a full SVM, and what does each idea add?

Each set is NAME.train.jsonl and NAME.test.jsonl in the folder; the movie reviews are the bundled ones, in five folds.
All sets get the same defaults. With --develop, the test sides are not read into any figure.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np
from common.benchmark import Trial, estimate, resampled_scores
from common.datasets import REVIEWS, Side, quick_sides, read_sides
from common.options import make_parser, output_path, parse, save_json
from common.size_plot import draw_sizes
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from gpboolean import RuleClassifier, TermVectorizer, read_corpus, watch
from gpboolean.evaluation.baselines import BestWords
from gpboolean.report.progress import progress_bars
from gpboolean.report.terminal import plain, show, table
from gpboolean.search.boosted.transformer import default_rule_count
from gpboolean.utils.checks import require
from gpboolean.utils.parallel import Workers
from gpboolean.utils.progress import tracked
from gpboolean.validation.splits import duplicate_ids, folds

SETS = (REVIEWS, "subjectivity", "trec", "waimai", "screening", "banking77")
RULES, WITH_WORDS, SVM = "rules", "rules + unigrams", "full SVM"
#: A set whose largest class has more than this share is scored by macro-F1.
LOPSIDED = 0.8

Method = Callable[[Side, list[str], int], Trial | None]
Scores = dict[str, dict[str, Any]]


def rules(train: Side, texts: list[str], seed: int, **options: Any) -> Trial:
    """Our classifier."""
    model = RuleClassifier(random_state=seed, **options).fit(*train).model_
    terms = [term for entry in model.rules for term in entry.rule.terms]
    return Trial(model.predict(texts).tolist(), len(terms), len(set(terms)), int(np.count_nonzero(model.weights)))


def fewer_rules(train: Side, texts: list[str], seed: int, share: float) -> Trial:
    """Our classifier with a share of its usual number of rules."""
    return rules(train, texts, seed, n_rules=round(share * budget(train)))


def budget(train: Side) -> int:
    """The default number of rules."""
    return default_rule_count(len(set(train.labels)))


def svm(train: Side, texts: list[str], seed: int, words_per_rule: float | None = None) -> Trial:
    """A linear SVM on all the unigrams or the best by χ², with C = 0.1, or 0.003 on all those of long documents."""
    vectorizer = TermVectorizer(min_df=1)
    matrix, test = vectorizer.fit_transform(train.texts), vectorizer.transform(texts)
    if words_per_rule is not None:
        best = BestWords(round(words_per_rule * budget(train))).fit(matrix, train.labels)
        matrix, test = best.transform(matrix), best.transform(test)
    model = LinearSVC(C=0.003 if matrix.nnz > 200 * matrix.shape[0] else 0.1, random_state=0).fit(matrix, train.labels)
    return Trial(model.predict(test).tolist(), matrix.shape[1], matrix.shape[1], model.coef_.size)


def figs(train: Side, texts: list[str], seed: int) -> Trial | None:
    """imodels' sum of trees, with 30 splits on the 300 best words. So few splits cannot serve many classes."""
    if budget(train) > 30:
        return None
    words = make_pipeline(TermVectorizer(min_df=1), BestWords(300)).fit(*train)
    names, y = np.unique(train.labels, return_inverse=True)
    model = require("imodels", "experiments", "FIGS").FIGSClassifier(max_rules=30, random_state=0)
    model.fit(words.transform(train.texts).toarray(), y)
    return Trial(names[model.predict(words.transform(texts).toarray()).astype(int)].tolist(), 30, 30, 30)


def ablation() -> dict[str, Method]:
    """From greedy lists of words to the default, one idea at a time."""
    search = {"generations": 0, "passes": 0, "mixed_documents": 0, "validation_documents": 0}
    terms: dict[str, Any] = {"max_phrase": 1, "prefixes": False}
    steps = {
        "greedy lists of words": None,
        "+ evolution": "generations",
        "+ evolving again": "passes",
        "+ teacher": "mixed_documents",
        "+ phrases": "max_phrase",
        "+ prefixes": "prefixes",
    }
    methods: dict[str, Method] = {}
    for name, released in steps.items():
        search, terms = ({key: value for key, value in held.items() if key != released} for held in (search, terms))
        methods[name] = partial(rules, search_params=search, **terms)
    return methods | {"+ validation": rules, "all but evolution": partial(rules, generations=0)}


PARTS: dict[str, dict[str, Method]] = {
    "main": {
        "χ², a word a rule": partial(svm, words_per_rule=1),
        "FIGS": figs,
        "χ², 12 words a rule": partial(svm, words_per_rule=12),
        SVM: svm,
        RULES: rules,
    },
    "words": {SVM: svm, WITH_WORDS: partial(rules, with_words=True)},
    "ablation": ablation(),
    "sizes": {SVM: svm}
    | {f"rules {share}": partial(fewer_rules, share=share) for share in (0.1, 0.25, 0.5, 1)}
    | {f"χ² {words}": partial(svm, words_per_rule=words) for words in (1, 3, 6, 12, 24)},
}


def sides_of(options: argparse.Namespace, name: str) -> list[tuple[Side, Side]]:
    """The pairs of sides to score on."""
    sides = quick_sides() if options.quick else read_sides(options.corpora, name)
    if not options.develop:
        return sides
    train = sides[0][0]
    return [(train.take(a), train.take(b)) for a, b in folds(train.labels, 5, 0, duplicate_ids(train.texts))]


def attempt(sides: list[tuple[Side, Side]], method: Method, seed: int) -> Trial | None:
    """One method over all of a set's pairs of sides."""
    with watch(None):
        trials = [trial for train, test in sides if (trial := method(train, test.texts, seed))]
    if not trials:
        return None
    predicted, *sizes = zip(*trials, strict=True)
    return Trial([label for some in predicted for label in some], *map(fmean, sizes))


def measure_set(options: argparse.Namespace, name: str, methods: dict[str, Method]) -> Scores:
    """Each method's resampled scores and mean sizes. Those that use no chance run once."""
    sides = sides_of(options, name)
    truth = [label for _, test in sides for label in test.labels]
    macro_f1 = max(map(truth.count, set(truth))) > LOPSIDED * len(truth)
    seeded = {title for title, method in methods.items() if getattr(method, "func", method) in (rules, fewer_rules)}
    jobs = [(title, seed) for title in methods for seed in options.seeds[: None if title in seeded else 1]]
    with Workers((sides,), options.jobs, "processes") as workers:
        found = list(tracked(name, workers.map(attempt, ((methods[title], seed) for title, seed in jobs)), len(jobs)))
    results = {}
    for title in methods:
        if trials := [trial for (job, _), trial in zip(jobs, found, strict=True) if job == title and trial]:
            sizes = {field: fmean(getattr(trial, field) for trial in trials) for field in Trial._fields[1:]}
            results[title] = sizes | {"scores": resampled_scores(truth, trials, macro_f1, len(truth))}
    return results


def summarise(by_set: dict[str, Scores]) -> dict[str, Scores]:
    """Add the mean over the sets, and turn the resampled scores into figures, with differences from the full SVM."""
    everywhere = [title for title in next(iter(by_set.values())) if all(title in some for some in by_set.values())]
    mean = {title: {"scores": np.mean([s[title]["scores"] for s in by_set.values()], axis=0)} for title in everywhere}
    summary: dict[str, Scores] = {}
    for name, results in (by_set | {"mean": mean}).items():
        summary[name] = {}
        for title, result in results.items():
            figures = {"score": estimate(result["scores"])} | {k: v for k, v in result.items() if k != "scores"}
            if SVM in results:
                figures["against_svm"] = estimate(result["scores"] - results[SVM]["scores"])
            summary[name][title] = figures
    return summary


def print_part(part: str, summary: dict[str, Scores]) -> None:
    """All the scores in one table, and the intervals and sizes of our rows in another."""
    grid = table(part, *(name[:6] for name in summary))
    for title in PARTS[part]:
        grid.add_row(title, *(f"{row[title]['score'].mean:.1f}" if title in row else "" for row in summary.values()))
    show(grid, " ")
    for title in {RULES, WITH_WORDS}.intersection(PARTS[part]):
        grid = table(title, "95% interval", "against the SVM", "terms", "distinct", "weights")
        for name, row in summary.items():
            sizes = (f"{row[title][field]:.0f}" if field in row[title] else "" for field in Trial._fields[1:])
            grid.add_row(plain(name), f"{row[title]['score']}", f"{row[title]['against_svm']:+}", *sizes)
        show(grid, " ")


def fit_times(options: argparse.Namespace) -> dict[str, float]:
    """The median seconds of a warm fit on the movie reviews: the peer pipeline's, and ours on one core and on all."""
    corpus = read_corpus("movie-reviews")
    data = quick_sides()[0][0] if options.quick else Side(corpus.texts, corpus.labels)
    models = {
        "peer": make_pipeline(CountVectorizer(binary=True, ngram_range=(1, 2), min_df=2), LinearSVC(C=0.1)),
        "one core": RuleClassifier(random_state=0),
        "all cores": RuleClassifier(random_state=0, n_jobs=-1),
    }
    seconds: dict[str, list[float]] = {name: [] for name in models}
    for _ in range(1 + options.repeats):
        for name, model in models.items():
            start = time.perf_counter()
            model.fit(*data)
            seconds[name].append(time.perf_counter() - start)
    medians = {name: median(times[1:]) for name, times in seconds.items()}
    show(*(plain(f"{name}: {s:.1f} s, {s / medians['peer']:.2f} times the peer") for name, s in medians.items()))
    return medians


def main() -> None:
    """Run the experiment."""
    parser = make_parser(__doc__)
    parser.add_argument("corpora", type=Path, nargs="?", help="the folder of sets")
    parser.add_argument("--sets", nargs="+", default=SETS, metavar="NAME", help=f"default: {' '.join(SETS)}")
    parser.add_argument("--parts", nargs="+", choices=[*PARTS, "time"], default=[*PARTS, "time"], help="default: all")
    parser.add_argument("--develop", action="store_true", help="cross-validate on the training sides instead")
    options = parse(parser)
    names = [REVIEWS] if options.quick else options.sets
    if options.corpora is None and names != [REVIEWS] and options.parts != ["time"]:
        parser.error("give the folder of sets, or --quick")
    for part in options.parts:
        if part == "time":
            save_json(options, "accuracy-time", fit_times(options))
            continue
        with progress_bars():
            summary = summarise({name: measure_set(options, name, PARTS[part]) for name in names})
        print_part(part, summary)
        save_json(options, f"accuracy-{part}", summary)
        if part == "sizes":
            draw_sizes(curves_of(summary, names), output_path(options, "accuracy-sizes", ".png"))


def curves_of(summary: dict[str, Scores], names: list[str]) -> dict[str, dict[str, list[tuple[float, float]]]]:
    """For each set and kind of model, its (terms, score) points."""
    kinds = {"rules": "rules ", "χ² words": "χ² ", SVM: SVM}
    return {
        name: {
            kind: [(row["terms"], row["score"].mean) for title, row in summary[name].items() if title.startswith(start)]
            for kind, start in kinds.items()
        }
        for name in names
    }


if __name__ == "__main__":
    main()
