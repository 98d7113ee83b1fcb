"""The boosted search, from a dataset to rules."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gpboolean.gp.trees import to_rule
from gpboolean.model.base import VoteModel
from gpboolean.model.records import Training
from gpboolean.search.base import check_parameter_names
from gpboolean.search.boosted.boosting import Candidate
from gpboolean.search.boosted.settings import SETTINGS
from gpboolean.search.boosted.transformer import BoostedTransformer
from gpboolean.search.dataset import Dataset
from gpboolean.search.rule_set import RuleSet
from gpboolean.search.search import Finding, OutOfFold, Search, nothing_found


@dataclass(frozen=True, kw_only=True)
class BoostedSearch(Search):
    """Runs a `BoostedTransformer`. An option that is None leaves the transformer's default."""

    max_terms: int | None = None
    population_size: int | None = None
    generations: int | None = None
    search_params: dict[str, Any] = field(default_factory=dict)

    name = "boosted"
    kind = VoteModel

    def __post_init__(self) -> None:
        check_parameter_names(BoostedTransformer(), self.search_params)

    def find(self, data: Dataset, fixed: RuleSet, budget: int) -> Finding:
        options = {
            "max_terms": self.max_terms,
            "population_size": self.population_size,
            "generations": self.generations,
        }
        transformer = BoostedTransformer(target=data.target, n_components=budget, n_jobs=self.n_jobs)
        transformer.set_params(
            random_state=self.seed,
            validation_documents=max(transformer.validation_documents, data.min_validation),
            **{name: value for name, value in options.items() if value is not None},
        ).set_params(**self.search_params)
        # The transformer puts a target second.
        order = slice(None, None, -1 if data.target == 0 else 1)
        labels = data.labels[order]
        columns = data.terms.columns
        given = data.terms.bind(fixed, labels)
        # Stacking needs the validation fits, and so do given rules, which the new ones must be shown to improve on.
        may_skip_validation = data.is_one_of_several and not (fixed or data.min_validation)
        is_rare = may_skip_validation and bool(np.average(data.y, weights=data.weights) < SETTINGS.rare_share)
        splits = [] if is_rare else data.validation_folds(self.seed)
        result = transformer.boost(
            columns.matrix, data.y, data.weights, columns.costs, splits, given, columns.n_offered, is_rare
        )
        if not (len(transformer) or fixed):
            raise nothing_found("rule", data)

        def to_rule_set(model: Candidate) -> RuleSet:
            rules = (to_rule(rule.tree, columns.terms.__getitem__) for rule in model.rules)
            own_labels = (labels[label] for label in model.labels)
            return RuleSet.of(self.kind, rules, own_labels).with_weights(labels, model.weights, model.intercepts)

        own_labels = (data.labels[label] for label in transformer.feature_classes_)
        found = RuleSet.of(self.kind, transformer.rules_over(columns.terms), own_labels)
        calibration = result.teacher_calibration
        history = result.model.history
        return Finding(
            rules=found.with_weights(labels, transformer.weights_, transformer.intercepts_),
            training=Training(self.name, len(data.y), seed=self.seed, cut_short=result.cut_short, history=history),
            folds=[OutOfFold(split, to_rule_set(model)) for split, model in result.folds],
            teacher_calibration=calibration and replace(calibration, shifts=calibration.shifts[order]),
        )
