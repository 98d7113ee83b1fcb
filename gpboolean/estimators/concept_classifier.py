"""A vote of named concepts, learned from raw texts."""

from collections.abc import Hashable, Iterable
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import TransformerMixin

from gpboolean.corpus.corpus import Corpus
from gpboolean.estimators.base import VECTORIZER_PARAMS, seed_from
from gpboolean.estimators.concepts import ConceptOptions, fit_concepts
from gpboolean.estimators.task import make_task
from gpboolean.estimators.vote import VoteOptions
from gpboolean.estimators.vote_classifier import VoteClassifier
from gpboolean.search.base import MAX_GENERATIONS, MAX_TERMS
from gpboolean.search.concepts.settings import SETTINGS
from gpboolean.text.tokenizers.base import TokenizerLike
from gpboolean.text.vectors.encoders import choose_encoder
from gpboolean.utils.checks import as_texts, check_integer, check_number
from gpboolean.utils.errors import InputError
from gpboolean.utils.labels import Label

_MAX_COHERENCE = 1000


class ConceptClassifier(TransformerMixin, VoteClassifier):
    """Classify raw texts by a few named concepts: lists of similar terms, whose hits are counted.

    It is also a transformer, from texts to those counts.

    Parameters
    ----------
    n_rules : int, optional
        The most concepts. By default 30, or 3 for each class if that is more.
    max_terms : int, default=40
        The most terms in a concept.
    vectors : str, path or object, optional
        The word vectors that say which terms are similar: a model's name on the Hugging Face hub, its folder,
        ``"corpus"`` to learn them from the texts, or any object whose ``encode`` turns a list of strings into a
        matrix. By default all-MiniLM-L6-v2, which is downloaded once. If the hub cannot be reached or the texts are
        not in English, the default gives a `Notice` and uses ``"corpus"``.
    coherence : float, default=1
        Multiplies the penalty for a term that is unlike the rest of its concept. More gives purer and shorter concepts,
        and costs accuracy.
    target : label, optional
        Learn concepts for this label alone, against all the rest.
    class_weight : "balanced" or dict, optional
        How much each class's documents count.
    min_confidence : float, optional
        Below this probability the model abstains, and `predict` gives None.
    holdout : bool, default=False
        Also fit on 80% of the documents, for unweighted held-out metrics on the rest. The model sees them all.
    generations : int, default=6
        With 0, the concepts stay as the word vectors grouped them.
    tokenizer, stem, negation, stop_words, banned
        As in `TermVectorizer`.
    max_phrase, prefixes, min_df : optional
        As in `TermVectorizer`; by default what suits the amount of text.
    time_limit : float, optional
        Seconds after which the search returns its best so far, marked as cut short.
    n_jobs : int, optional
        Threads that encode words, as in joblib. The result does not depend on it.
    random_state : int, optional
        The seed.

    Attributes
    ----------
    model_ : ConceptModel
        The fitted model as plain words and weights. ``model_.training`` has its training and held-out metrics.
    """

    def __init__(
        self,
        *,
        n_rules: int | None = None,
        max_terms: int = SETTINGS.max_terms,
        vectors: Any = None,
        coherence: float = 1.0,
        target: Label | None = None,
        class_weight: str | dict[Label, float] | None = None,
        min_confidence: float | None = None,
        holdout: bool = False,
        generations: int = SETTINGS.generations,
        tokenizer: TokenizerLike = "default",
        stem: str | None = None,
        negation: bool = False,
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
        self.vectors = vectors
        self.coherence = coherence
        self.target = target
        self.class_weight = class_weight
        self.min_confidence = min_confidence
        self.holdout = holdout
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
            Each text's label; with a `target`, it may be a list of labels.
        sample_weight : array, optional
            How much each text counts.
        groups : list, optional
            Each text's group, such as its author. Every split keeps a group together.
        test : Corpus, optional
            Unseen documents to take the held-out metrics on, in place of `holdout`. They do not steer the search.
        unlabelled : list of str, optional
            More texts of the same kind. They let a concept hold words that no labelled text has.
        """
        self._check_parameters()
        task = make_task(X, y, self.target, sample_weight, self.class_weight, groups)
        try:
            unlabelled = [] if unlabelled is None else as_texts(unlabelled)
        except InputError as error:
            raise InputError(f"In `unlabelled`: {error}") from error
        seed = seed_from(self.random_state)
        options = ConceptOptions(
            vote=VoteOptions(seed, False, self._given(*VECTORIZER_PARAMS), {}),
            encoder=choose_encoder(self.vectors, task.texts),
            unlabelled=unlabelled,
            n_concepts=self.n_rules,
            max_terms=int(self.max_terms),
            generations=int(self.generations),
            coherence=float(self.coherence),
            n_jobs=self.n_jobs,
        )
        self.model_ = self._fit_and_measure(partial(fit_concepts, options=options), task, seed, test)
        return self

    def transform(self, X: Iterable[str]) -> NDArray[np.int32]:
        """Return how many of each concept's branches each text matches, as texts by concepts."""
        return self._model().transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return the concepts' names, which head the columns of `transform`."""
        return np.array([entry.name for entry in self._model().rules], dtype=object)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_integer("max_terms", self.max_terms, 1, MAX_TERMS)
        check_number("coherence", self.coherence, 0, _MAX_COHERENCE)
        check_integer("generations", self.generations, 0, MAX_GENERATIONS)
