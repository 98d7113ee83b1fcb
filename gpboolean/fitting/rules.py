"""The steps from some starting rules, which may be none, to all the rules of one question with their weights."""

from dataclasses import replace

from gpboolean.fitting.recipe import Recipe
from gpboolean.fitting.stacking import STACKING_DOCUMENTS, out_of_fold_weights, stack_with_words
from gpboolean.search.dataset import Dataset
from gpboolean.search.rule_set import RuleSet
from gpboolean.search.search import RULES_PER_CLASS, Finding
from gpboolean.search.weights import weigh, weigh_on_whole


def fit_rules(data: Dataset, start: RuleSet, recipe: Recipe) -> Finding:
    """Weigh the starting rules, search for what they miss, and let the words vote beside them if that is asked for."""
    search = recipe.search
    sample = data.sample(search.seed) if search.reads_sample else data
    if recipe.with_words and sample is data and not start:
        sample = replace(data, min_validation=STACKING_DOCUMENTS)

    fixed = weigh(start, sample) if start else start
    if budget := _budget(data, start, recipe):
        finding = search.find(sample, fixed, budget)
    else:
        finding = Finding(RuleSet(search.kind), search.describe(data, fixed))
    training = finding.training
    teacher = sample.fitted_teacher
    if teacher is not None and teacher.cut_short:
        training = replace(training, cut_short=True)
    if calibration := finding.teacher_calibration or (teacher and teacher.calibration):
        training = replace(training, calibrations={data.target_label: sample.stamped(calibration)})

    found = finding.rules
    if found and not (start or training.cut_short or recipe.with_words):
        found = weigh_on_whole(found, sample)
    by_label = sorted(found.entries, key=lambda entry: data.labels.index(entry.label))
    rules = weigh(fixed.extended(replace(found, entries=tuple(by_label))), sample)

    if recipe.with_words:
        folds = out_of_fold_weights(rules, sample, search.seed) if start else finding.folds
        rules, cut_short = stack_with_words(rules, sample, folds, recipe.max_pair_weights)
        training = replace(training, cut_short=training.cut_short or cut_short)
    alone = None
    if recipe.weighs_concepts_alone and not training.cut_short:
        alone = rules if len(rules) == rules.n_rules else weigh(rules.without_other_terms(), sample)
    return finding._replace(rules=rules, training=training, without_other_terms=alone)


def _budget(data: Dataset, start: RuleSet, recipe: Recipe) -> int:
    """Return how many rules a search may add: what is left of the limit, and by default a few in any case."""
    if not recipe.searches:
        return 0
    if recipe.n_rules is not None:
        return max(recipe.n_rules - start.n_rules, 0)
    usual = recipe.search.default_budget(len(data.rule_labels))
    if not start:
        return usual
    n_new_labels = len(set(data.rule_labels) - {entry.label for entry in start.entries})
    return max(usual - start.n_rules, RULES_PER_CLASS * (1 + n_new_labels))
