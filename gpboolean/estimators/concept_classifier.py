"""A vote of named concepts, learned from raw texts."""

from collections.abc import Hashable, Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import TransformerMixin

from gpboolean.codebook.given import GivenRules
from gpboolean.codebook.reading import as_given
from gpboolean.corpus.corpus import Corpus
from gpboolean.estimators.base import TextClassifier
from gpboolean.search.concepts.search import ConceptSearch
from gpboolean.search.search import Search
from gpboolean.text.tokenizers.base import TokenizerLike
from gpboolean.utils.checks import as_texts, check_integer
from gpboolean.utils.errors import InputError
from gpboolean.utils.labels import Label


class ConceptClassifier(TransformerMixin, TextClassifier):
    """Classify raw texts by a few named concepts: lists of similar terms, whose hits are counted.

    It is also a transformer, from texts to those counts.

    Parameters
    ----------
    n_rules : int, optional
        The most concepts. By default 60, or 5 for each class if that is more; with `multi_label`, 10 for each.
        Only those that hold on unseen documents are kept.
    max_terms : int, optional
        The most terms in a concept; by default 40.
    other_terms : int, optional
        The most single terms that vote beside the concepts: by default 300, and 0 for a pure dictionary. As few are
        used as validation allows.
    vectors : str, path or object, optional
        The word vectors that say which terms are similar: a model's name on the Hugging Face hub, its folder,
        ``"corpus"`` to learn them from the texts, or any object whose ``encode`` turns a list of strings into a
        matrix. By default all-MiniLM-L6-v2, which is downloaded once. If the hub cannot be reached or the texts are
        not in English, the default gives a `Notice` and uses ``"corpus"``.
    coherence : float, optional
        Multiplies the similarity that a term must have to the rest of its concept. More gives purer and shorter
        concepts. By default 1.
    target : label, optional
        Learn concepts for this label alone, against all the rest.
    class_weight : "balanced" or dict, optional
        How much each class's documents count.
    rules : list, model or path, optional
        Rules to use in place of a search: a list of `Rule` or of their texts, a `Model`, or the path of a file that
        `read_rules` reads. They may have seen any of the documents, so only `test` gives held-out metrics.
        A model or its codebook brings its own value for each parameter that is None here, apart from `n_rules`.
    extend : bool, default=False
        Keep the given `rules`, and search for what they miss.
    multi_label : bool, default=False
        Give each text a list of all its labels. `target` may then be a list of those to learn; by default they are
        all that have 10 examples. A list as `target`, or an indicator matrix as `y`, implies it.
    min_confidence : float, optional
        Below this probability the model abstains, and `predict` gives None.
    holdout : bool, default=False
        Also fit on 80% of the documents, for unweighted held-out metrics on the rest. The model sees them all.
    cv : int, optional
        Take the held-out metrics from that many folds, each with a fit of its own, in place of `holdout`'s one split.
    generations : int, optional
        By default 2. With 0, the concepts stay as they first grew.
    tokenizer, stem, negation, stop_words, banned
        As in `TermVectorizer`.
    max_phrase, prefixes, min_df : optional
        As in `TermVectorizer`; by default phrases of three words, no prefixes, and a cut-off that suits the amount
        of text.
    time_limit : float, optional
        Seconds after which the search returns its best so far, marked as cut short.
    n_jobs : int, optional
        Threads that encode words and texts, as in joblib. The result does not depend on it.
    random_state : int, optional
        The seed, which draws the held-out documents and the sample of a large corpus. The search itself has none.

    Attributes
    ----------
    model_ : ConceptModel
        The fitted model as plain words and weights. ``model_.training`` has its training and held-out metrics.
    """

    def __init__(
        self,
        *,
        n_rules: int | None = None,
        max_terms: int | None = None,
        other_terms: int | None = None,
        vectors: Any = None,
        coherence: float | None = None,
        target: Label | list[Label] | None = None,
        class_weight: str | dict[Label, float] | None = None,
        rules: Any = None,
        extend: bool = False,
        multi_label: bool = False,
        min_confidence: float | None = None,
        holdout: bool = False,
        cv: int | None = None,
        generations: int | None = None,
        tokenizer: TokenizerLike | None = None,
        stem: str | None = None,
        negation: bool | None = None,
        stop_words: str | Iterable[str] | None = None,
        banned: Iterable[str] | None = None,
        max_phrase: int | None = None,
        prefixes: bool | None = None,
        min_df: int | None = None,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_rules = n_rules
        self.max_terms = max_terms
        self.other_terms = other_terms
        self.vectors = vectors
        self.coherence = coherence
        self.target = target
        self.class_weight = class_weight
        self.rules = rules
        self.extend = extend
        self.multi_label = multi_label
        self.min_confidence = min_confidence
        self.holdout = holdout
        self.cv = cv
        self.generations = generations
        self.tokenizer = tokenizer
        self.stem = stem
        self.negation = negation
        self.stop_words = stop_words
        self.banned = banned
        self.max_phrase = max_phrase
        self.prefixes = prefixes
        self.min_df = min_df
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Iterable[str],
        y: Iterable[Any],
        sample_weight: ArrayLike | None = None,
        groups: Iterable[Hashable] | None = None,
        test: Corpus | None = None,
        unlabelled: Iterable[str] | None = None,
    ) -> Self:
        """Learn concepts and their weights.

        Parameters
        ----------
        X : list of str
            The texts.
        y : list
            Each text's label; with a `target` or `multi_label`, it may be a list of labels. Or an indicator matrix.
        sample_weight : array, optional
            How much each text counts.
        groups : list, optional
            Each text's group, such as its author. Every split keeps a group together.
        test : Corpus, optional
            Unseen documents to take the held-out metrics on, in place of `holdout`. They do not steer the search.
        unlabelled : list of str, optional
            More texts of the same kind. They let a concept hold words that no labelled text has. If they outnumber
            the labelled texts, pretrained `vectors` also encode whole texts, to guess their labels.
        """
        try:
            unlabelled = [] if unlabelled is None else as_texts(unlabelled)
        except InputError as error:
            raise InputError(f"In `unlabelled`: {error}") from error
        return self._fit(X, y, test, unlabelled, sample_weight=sample_weight, groups=groups)

    @property
    def other_terms_(self) -> list[dict[str, Any]]:
        """One record for each other term, as in `rules_`."""
        return self._model().other_terms_

    def transform(self, X: Iterable[str]) -> NDArray[np.int32]:
        """Return how many of each concept's branches each text matches, as texts by concepts."""
        return self._model().transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return the concepts' names, which head the columns of `transform`."""
        return np.array([entry.name for entry in self._model().rules], dtype=object)

    def _given_rules(self) -> GivenRules:
        given = as_given(self.rules)
        if self.other_terms is None:
            return given
        check_integer("other_terms", self.other_terms, 0)
        if self.other_terms and not (given.other_terms or self.extend):
            raise InputError("The given rules have no other terms. Leave out `other_terms`, or add `extend=True`.")
        return given.with_other_terms(self.other_terms)

    def search_class(self) -> type[Search]:
        return ConceptSearch
