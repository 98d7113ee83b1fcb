"""The document-term matrix that a vote is searched on."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from gpboolean.estimators.task import Task
from gpboolean.estimators.vote import Vote, VoteOptions, scan_for
from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term, TermKind
from gpboolean.search.fixed_rules import FixedRules
from gpboolean.search.terms import default_min_df, term_costs
from gpboolean.text.presence import Presence
from gpboolean.text.vectorizer import TermVectorizer
from gpboolean.utils.arrays import Floats


class TermMatrix(NamedTuple):
    """Texts by terms. The terms are the vectoriser's, followed by any of given rules that it lacks."""

    vectorizer: TermVectorizer
    texts: list[str]
    terms: list[Term]
    costs: Floats
    matrix: sparse.csr_matrix

    def with_rules(self, vote: Vote, counts_branches: bool) -> tuple[Self, FixedRules]:
        """Return the matrix with a column for every term of the vote's rules, and those rules over its columns."""
        analyzer = self.vectorizer.analyzer_
        spelled = {
            term: analyzer.write_term(analyzer.term_tokens(term)) if term.kind is TermKind.WORDS else term
            for rule in vote.rules
            for term in rule.terms
        }
        columns = {term: column for column, term in enumerate(self.terms)}
        missing = [term for term in dict.fromkeys(spelled.values()) if term not in columns]
        columns |= {term: len(self.terms) + place for place, term in enumerate(missing)}
        column_of = {term: columns[own] for term, own in spelled.items()}
        given = FixedRules(vote.rules, vote.classes, vote.weights, column_of, counts_branches)
        if not missing:
            return self, given
        rules = [Rule(term) for term in missing]
        added = sparse.csr_matrix(scan_for(rules, analyzer, self.texts).fired(rules), dtype=self.matrix.dtype)
        matrix = sparse.hstack([self.matrix, added], format="csr")
        costs = np.r_[self.costs, term_costs(missing)]
        return self._replace(terms=self.terms + missing, costs=costs, matrix=matrix), given

    def presence(self, rules: Sequence[Rule], n_documents: int) -> Presence:
        """Read off which of the first documents have each term of rules that were found in this matrix."""
        wanted = {term for rule in rules for term in rule.terms}
        column_of = {term: column for column, term in enumerate(self.terms) if term in wanted}
        return Presence.from_matrix(self.matrix[:n_documents], column_of)


def read_terms(task: Task, options: VoteOptions, max_phrase: int, unlabelled: Sequence[str] = ()) -> TermMatrix:
    """Vectorise the task's texts, followed by the `unlabelled` ones."""

    def read() -> TermMatrix:
        texts = [*task.texts, *unlabelled]
        prefixes = "stem" not in options.vectorizer_params
        vectorizer = options.make_vectorizer(max_phrase=max_phrase, prefixes=prefixes, min_df=default_min_df(texts))
        matrix = vectorizer.fit_transform(texts)
        return TermMatrix(vectorizer, texts, vectorizer.terms_, term_costs(vectorizer.terms_), matrix)

    return task.cached(("terms", max_phrase, len(unlabelled)), read)
