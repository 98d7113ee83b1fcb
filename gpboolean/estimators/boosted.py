"""The default classifier: boosted rules with their softmax weights."""

from typing import TypeVar

import numpy as np

from gpboolean.estimators.task import Task
from gpboolean.estimators.vote import Vote
from gpboolean.gp.gplearn_adapter import nodes_of
from gpboolean.rules.term import Term, TermKind
from gpboolean.search.boosted.transformer import BoostedTransformer
from gpboolean.search.boosted.validation import OutOfFoldModel
from gpboolean.search.ensemble import fit_weights, one_hot
from gpboolean.text.presence import Presence, to_bits
from gpboolean.text.shapes import is_unspaced
from gpboolean.text.vectorizer import TermVectorizer
from gpboolean.utils.errors import NothingFoundError

#: How much more a term must earn than a plain word, which is the easiest to read and the least likely to be chance.
PHRASE_COST, PREFIX_COST, PUNCTUATION_COST = 1.5, 1.2, 1.5
PHRASE_WORDS = 3

_CHARACTERS_PER_SQUARED_CUT_OFF = 300_000

Weighted = TypeVar("Weighted", Vote, OutOfFoldModel)


def rare_word_cut_off(task: Task) -> int:
    """A `min_df` that is 2 for a small corpus and grows slowly: 5 at 8 MB of text, 12 at 40 MB."""
    return max(2, round((sum(map(len, task.texts)) / _CHARACTERS_PER_SQUARED_CUT_OFF) ** 0.5))


def term_cost(term: Term) -> float:
    """A term's cost for `BoostedTransformer.fit`."""
    if term.kind is not TermKind.WORDS:
        return PREFIX_COST if term.kind is TermKind.PREFIX else 1.0
    if " " in term.text or (len(term.text) > 1 and is_unspaced(term.text)):
        return PHRASE_COST
    return 1.0 if term.text[0].isalnum() else PUNCTUATION_COST


def fit_boosted(
    task: Task, vectorizer: TermVectorizer, transformer: BoostedTransformer, seed: int
) -> tuple[Vote, Presence]:
    """Fit both, and give their vote and where the task's documents have its terms."""
    matrix = vectorizer.fit_transform(task.texts)
    costs = np.fromiter(map(term_cost, vectorizer.terms_), float)
    transformer.fit(matrix, task.y, task.weights, term_costs=costs, splits=task.folds(5, seed))
    if not len(transformer):
        raise NothingFoundError(
            "The search found no rule: no term tells the classes apart. Check the text and label columns (--text, "
            "--label), add documents, or allow rarer words (--min-df 1)."
        )
    rules, classes = transformer.rules_over(vectorizer.terms_), transformer.feature_classes_.tolist()
    used = sorted({node for program in transformer for node in nodes_of(program).tolist() if node >= 0})
    columns = zip(used, matrix[:, used].T.tocsr().astype(bool), strict=True)
    presence = Presence(len(task.y), {vectorizer.terms_[column]: to_bits(row.toarray()[0]) for column, row in columns})
    return _in_label_order(Vote(rules, classes, transformer.weights_, transformer.intercepts_), task), presence


def boosted_rehearsals(transformer: BoostedTransformer, task: Task) -> list[OutOfFoldModel]:
    """The transformer's validation models, in the order of the task's labels."""
    return [_in_label_order(rehearsal, task) for rehearsal in transformer.rehearsals_]


def _in_label_order(model: Weighted, task: Task) -> Weighted:
    """The transformer puts a target second, wherever it stands among the labels."""
    step = -1 if task.target == 0 else 1
    return model._replace(weights=model.weights[:, ::step], intercepts=model.intercepts[::step])


def refitted(vote: Vote, task: Task, presence: Presence) -> Vote:
    """The same rules and the same non-zero weights, fitted to more documents than the search saw."""
    matches = (presence.flags(presence.matches(rule)) for rule in vote.rules)
    weights, intercepts = fit_weights(
        matches, vote.classes, one_hot(task.y, len(task.labels)), task.weights, vote.weights
    )
    return vote._replace(weights=weights, intercepts=intercepts)
