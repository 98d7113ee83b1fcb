"""The published method from end to end: evolved features in a linear SVM, at the tuned generation."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gpboolean.export.targets import ENGINES
from gpboolean.gp.gplearn_adapter import Metric
from gpboolean.gp.svm import fit_svm, svm_weights
from gpboolean.model.base import VoteModel
from gpboolean.model.records import Training
from gpboolean.rules.term import Term
from gpboolean.search.base import check_parameter_names
from gpboolean.search.dataset import Dataset
from gpboolean.search.history import history_of
from gpboolean.search.paper import SETTINGS, BooleanTransformer
from gpboolean.search.rule_set import RuleSet
from gpboolean.search.search import Finding, Search
from gpboolean.utils.arrays import Floats
from gpboolean.utils.deadline import out_of_time
from gpboolean.utils.errors import NothingFoundError
from gpboolean.utils.progress import tracked
from gpboolean.validation.calibration import temperature_scaling


@dataclass(frozen=True, kw_only=True)
class PaperSearch(Search):
    """Runs a `BooleanTransformer`. An option that is None leaves the transformer's default.

    As published, `with_words` gives the SVM the unigrams beside the features, and that decides the generation too.
    """

    max_terms: int | None = None
    population_size: int | None = None
    generations: int | None = None
    fitness: Metric | str | None = None
    engine: str = "compiled"
    search_params: dict[str, Any] = field(default_factory=dict)
    with_words: bool = False

    name = "paper"
    kind = VoteModel
    default_max_phrase = 1
    default_prefixes = False
    reads_sample = False

    def __post_init__(self) -> None:
        check_parameter_names(BooleanTransformer(metric=self.fitness), self.search_params)

    def default_budget(self, n_labels: int) -> int:
        return SETTINGS.runs_per_class * n_labels

    def find(self, data: Dataset, fixed: RuleSet, budget: int) -> Finding:
        transformer = BooleanTransformer(
            target=data.target, n_components=budget, metric=self.fitness, engine=self.engine
        )
        if data.terms.reading.analyzer.tokenizer in ENGINES:
            transformer.set_params(max_terms=SETTINGS.max_terms_for_engines)
        options = {
            "max_terms": self.max_terms,
            "population_size": self.population_size,
            "generations": self.generations,
        }
        transformer.set_params(
            random_state=self.seed,
            n_jobs=self.n_jobs,
            **{name: value for name, value in options.items() if value is not None},
        ).set_params(**self.search_params)

        columns = data.terms.columns
        transformer.fit(columns.matrix, data.y, data.weights)
        generation = tuned_generation(transformer, columns.matrix, data.y, self.with_words, data.weights)
        return svm_finding(transformer, generation, columns.terms, columns.matrix, data, self.with_words, self.seed)


def svm_finding(
    transformer: BooleanTransformer,
    generation: int,
    terms: Sequence[Term],
    matrix: sparse.csr_matrix,
    data: Dataset,
    with_words: bool,
    seed: int,
) -> Finding:
    """Fit the SVM on one generation's features. Its scores are scaled to be log odds, which changes no decision."""
    tuned = transformer.at_generation(generation)
    table = features(tuned, matrix, with_words)
    weights, intercepts = svm_weights(fit_svm(table, data.y, data.weights), len(data.labels))
    scale, _ = temperature_scaling(_out_of_fold_scores(table, data, seed), data.y, data.weights)

    rules = RuleSet.of(VoteModel, tuned.rules_over(terms), (data.labels[label] for label in tuned.feature_classes_))
    rules = rules.with_weights(data.labels, scale * weights[: len(rules)], scale * intercepts)
    if with_words:
        rules = rules.with_words(data.labels, terms, scale * weights[len(rules) :])
    training = Training(
        search=PaperSearch.name,
        documents=len(data.y),
        seed=seed,
        beta=transformer.metric_.penalties().beta,
        generation=generation,
        cut_short=transformer.cut_short_,
        history=history_of(transformer.run_details_),
    )
    return Finding(rules, training)


def features(transformer: BooleanTransformer, matrix: Any, with_words: bool) -> sparse.csr_matrix:
    """Return what the SVM sees: the rules' values, followed by the unigrams if asked."""
    values = sparse.csr_matrix(transformer.transform(matrix))
    return sparse.hstack([values, matrix], format="csr") if with_words else values


def tuned_generation(
    transformer: BooleanTransformer, matrix: Any, y: NDArray[Any], with_words: bool, sample_weight: Floats | None = None
) -> int:
    """Return the generation whose features give the SVM its best training accuracy; the earliest of equals."""
    generations = transformer.run_details_["generation"]
    accuracies: dict[int, float] = {}
    # The last comes first, since it is the likeliest winner if there is time for only one.
    for generation in tracked("Choosing the generation", reversed(generations), len(generations)):
        candidate = transformer.at_generation(generation)
        if len(candidate) and not (accuracies and out_of_time()):
            table = features(candidate, matrix, with_words)
            accuracies[generation] = fit_svm(table, y, sample_weight).score(table, y, sample_weight)
    if not accuracies:
        raise NothingFoundError(
            "The search found no rule: no word tells any documents apart. Check that `X` gives the texts."
        )
    return max(sorted(accuracies), key=accuracies.__getitem__)


def _out_of_fold_scores(table: sparse.csr_matrix, data: Dataset, seed: int) -> Floats:
    """Return the SVM's decision values on the folds. A document that none tests scores 1 for its own class."""
    scores = np.eye(len(data.labels))[data.y]
    for train, test in data.folds(5, seed):
        if len(np.unique(data.y[train][data.weights[train] > 0])) > 1:
            svm = fit_svm(table[train], data.y[train], data.weights[train])
            weights, intercepts = svm_weights(svm, len(data.labels))
            scores[test] = table[test] @ weights + intercepts
    return scores
