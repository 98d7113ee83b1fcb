"""What one concept search works from: each label's candidates, the constraint on them, and the test of a concept."""

import numpy as np
from scipy.special import logit

from gpboolean.model.records import Evidence
from gpboolean.search.concepts.candidates import Candidates, select_candidates
from gpboolean.search.concepts.evidence import Examiner, Fold
from gpboolean.search.concepts.lexicon import Kind, Lexicon
from gpboolean.search.concepts.purity import Purity
from gpboolean.search.concepts.settings import SETTINGS
from gpboolean.search.dataset import Dataset
from gpboolean.search.rule_set import RuleSet
from gpboolean.utils.arrays import Indices


class Problem:
    """The search for up to `budget` concepts beside the `fixed` rules. A concept is some places among its candidates.

    Attributes
    ----------
    given : FixedRules or None
    lexicon : Lexicon
    examiner : Examiner
    folds : list of Fold
    candidates, purity : dict
        By the index of each label that is to get concepts.
    """

    def __init__(self, data: Dataset, fixed: RuleSet, budget: int, coherence: float, max_terms: int) -> None:
        self.data = data
        self.given = data.terms.bind(fixed, data.labels)
        self.lexicon = Lexicon(data.terms)
        total = max(SETTINGS.candidates, SETTINGS.candidates_per_concept * budget)
        count = min(total // len(data.rule_labels), SETTINGS.max_candidates_per_label)
        self.folds = [
            Fold(split, teacher, select_candidates(data, split.train, teacher, self.lexicon, self.given, count))
            for split, teacher in data.fold_teachers()
        ]
        rows = np.arange(len(data.y))
        self.candidates = select_candidates(data, rows, data.teacher(), self.lexicon, self.given, count)
        self.purity = {
            label: Purity(self.lexicon, own.columns, self._outsiders(label, own), coherence, max_terms)
            for label, own in self.candidates.items()
        }
        self.examiner = Examiner(data, self.folds, self.lexicon.vectors.columns)

    def columns(self, label: int, terms: Indices) -> Indices:
        """Return a concept's columns."""
        return self.candidates[label].columns[terms]

    def examine(self, label: int, terms: Indices) -> Evidence | None:
        """Return a concept's evidence, or None if that is too weak."""
        evidence = self.examiner.examine(label, self.columns(label, terms), self.purity[label].similar_columns(terms))
        if evidence is None or self.purity[label].kinds[terms[0]] == Kind.CONTENT:
            return evidence
        is_telling = logit(evidence.precision) - logit(evidence.base_rate) >= np.log(SETTINGS.min_function_word_odds)
        return evidence if is_telling else None

    def signal_left(self, taken: Indices) -> float:
        """Return the `Examiner.signal` of the terms that have no word of the `taken` columns or the given rules."""
        parts = self.lexicon.vectors.parts
        taken = taken if self.given is None else np.r_[taken, self.given.columns()]
        return self.examiner.signal(parts @ (parts[taken].getnnz(axis=0) > 0) == 0)

    def _outsiders(self, label: int, own: Candidates) -> Indices:
        columns = np.concatenate([own.columns, *(fold.candidates[label].columns for fold in self.folds)])
        return np.setdiff1d(columns, own.columns)
