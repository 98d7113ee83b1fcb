"""The query search, from a dataset to one stand-alone rule for each label."""

from dataclasses import dataclass, replace

import numpy as np

from gpboolean.analysis.warnings import catch_all_warning
from gpboolean.gp.trees import to_rule
from gpboolean.model.base import QueryModel
from gpboolean.model.records import ModelRule, QueryStatistics, Training
from gpboolean.search.dataset import Dataset
from gpboolean.search.query.settings import SETTINGS, Plan
from gpboolean.search.query.validation import CrossValidation, catch_all_labels, cross_validate_queries
from gpboolean.search.rule_set import RuleSet
from gpboolean.search.search import Finding, OutOfFold, Search
from gpboolean.utils.arrays import Flags
from gpboolean.utils.checks import check_integer, check_number
from gpboolean.utils.deadline import out_of_time
from gpboolean.utils.errors import InputError, NothingFoundError, parameter
from gpboolean.utils.labels import Label
from gpboolean.validation.operating_point import Constraint
from gpboolean.validation.retrieval import Retrieval

#: The options that each set the balance of recall and precision.
AIMS = ("beta", "min_recall", "min_precision")

# The search engines all take this many, and no reader would.
_MAX_TERMS = 256
_MAX_BETA = 1000
_MAX_POPULATION = 100_000


@dataclass(frozen=True, kw_only=True)
class QuerySearch(Search):
    """Finds a query for each label, and chooses its size by cross-validation. `QueryClassifier` has the options."""

    max_terms: int = 16
    beta: float | None = None
    min_recall: float | None = None
    min_precision: float | None = None
    cv: int = 5
    population_size: int = 12
    generations: int = 30

    name = "query"
    kind = QueryModel
    default_max_phrase = 2
    reads_sample = False
    has_unseen_folds = True

    def __post_init__(self) -> None:
        aims = [name for name in AIMS if getattr(self, name) is not None]
        if len(aims) > 1:
            names = " and ".join(map(parameter, aims))
            raise InputError(f"{names} each set the balance of recall and precision. Give only one.")
        for name in aims:
            check_number(name, getattr(self, name), 0.001, _MAX_BETA if name == "beta" else 1)
        check_integer("max_terms", self.max_terms, 1, _MAX_TERMS)
        check_integer("cv", self.cv, 2)
        check_integer("population_size", self.population_size, 1, _MAX_POPULATION)
        check_integer("generations", self.generations, 0)

    @property
    def constraint(self) -> Constraint | None:
        """The recall or the precision to reach, if there is one."""
        if self.min_recall is not None:
            return Constraint("recall", float(self.min_recall))
        if self.min_precision is not None:
            return Constraint("precision", float(self.min_precision))
        return None

    def find(self, data: Dataset, fixed: RuleSet, budget: int) -> Finding:
        """Find one more query for each label, whatever the `budget`. A catch-all label may become the default."""
        splits = data.folds(self.cv, self.seed)
        covered = _covered(data, fixed)

        def cross_validate(data: Dataset, beta: float) -> CrossValidation:
            return cross_validate_queries(
                data, self._plan(beta), self.constraint, splits, covered, self.seed, self.n_jobs
            )

        validation = cross_validate(data, self._beta(data))
        catch_alls = [] if fixed or data.multi_label else catch_all_labels(validation, data)
        n_found = sum(len(validation.choose(label).tree) > 0 for label in data.rule_labels)
        if not (n_found or fixed):
            raise NothingFoundError(
                "The search found no query: no term tells any documents apart. Check that `X` gives the texts."
            )
        if data.default_label is None and n_found > 1 and not data.several_labels:
            if len(catch_alls) == 1:
                data = replace(data, default_label=catch_alls.pop())
            elif len(catch_alls) == len(data.labels) == 2 and self.beta is None and not out_of_time():
                data = replace(data, default_label=max(catch_alls, key=lambda label: len(data.positives[label])))
                validation = cross_validate(data, SETTINGS.two_catch_alls_beta)
                catch_alls = catch_all_labels(validation, data)

        training = Training(
            search=self.name,
            documents=len(data.y),
            seed=self.seed,
            beta=1.0 if self.constraint else validation.plan.betas[0],
            # Without all its folds, the choice of size and beta is unfinished too.
            cut_short=len(validation.folds) < len(splits) or any(fit.cut_short for fit in validation.final.values()),
            promise=self.constraint,
            queries=tuple(map(validation.statistics, data.rule_labels)),
            notices=(catch_all_warning(catch_alls),) if catch_alls else (),
        )
        folds = [OutOfFold(splits[fold], _chosen(validation, data, fold)) for fold in validation.folds]
        return Finding(_chosen(validation, data, None), training, folds, len(splits))

    def describe(self, data: Dataset, rules: RuleSet) -> Training:
        beta = self._beta(data)
        queries = (
            QueryStatistics(label, beta, Retrieval.of(matched, data.has_label(label)))
            for label, matched in _covered(data, rules).items()
        )
        return replace(super().describe(data, rules), beta=beta, queries=tuple(queries))

    def _beta(self, data: Dataset) -> float:
        if self.beta is not None:
            return float(self.beta)
        is_routing = len(data.labels) > 2 and not (data.several_labels or data.multi_label)
        return SETTINGS.routing_beta if is_routing else 1.0

    def _plan(self, beta: float) -> Plan:
        max_terms = int(self.max_terms)
        smaller_powers_of_two = [2**power for power in range((max_terms - 1).bit_length())]
        return Plan(
            betas=self.constraint.betas if self.constraint else (beta,),
            sizes=(max_terms, *reversed(smaller_powers_of_two)),
            word_dropout=(self.min_recall or 0) >= SETTINGS.dropout_recall,
            population_size=int(self.population_size),
            generations=int(self.generations),
        )


def _covered(data: Dataset, rules: RuleSet) -> dict[Label, Flags]:
    """Return, for each label that has rules, the documents that any of them matches."""
    covered: dict[Label, Flags] = {}
    for entry, matched in zip(rules.entries, data.values(rules).T, strict=True):
        covered[entry.label] = np.logical_or(covered.get(entry.label, False), matched)
    return covered


def _chosen(validation: CrossValidation, data: Dataset, fold: int | None) -> RuleSet:
    """Return a fold's queries with their precisions there, or else the final ones, which are left to be weighed."""
    entries = []
    for label in data.rule_labels:
        choice = validation.choose(label, fold)
        if len(choice.tree):
            weights = {} if fold is None else {label: choice.trained.precision or 0.0}
            entries.append(ModelRule(to_rule(choice.tree, data.terms.columns.terms.__getitem__), label, weights))
    return RuleSet(QueryModel, tuple(entries), dict.fromkeys(data.labels, 0.0), default_label=data.default_label)
