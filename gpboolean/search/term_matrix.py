"""The terms of some texts, read when they are first needed and then kept."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term, TermKind
from gpboolean.search.fixed_rules import FixedRules
from gpboolean.search.rule_set import RuleSet
from gpboolean.search.terms import default_min_df, term_costs
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.languages import ENGLISH
from gpboolean.text.presence import Presence, Scanner
from gpboolean.text.token_table import Tokenised
from gpboolean.text.vectorizer import TermVectorizer
from gpboolean.text.vectors.encoders import CORPUS, Encoder, choose_encoder
from gpboolean.text.vectors.models import Vectors
from gpboolean.text.vectors.terms import TermVectors
from gpboolean.utils.arrays import Floats, Indices
from gpboolean.utils.labels import Label


@dataclass(eq=False)
class VectorSource:
    """Where word vectors come from: the `vectors` parameter, and the texts whose language decides its default.

    Attributes
    ----------
    name : str or None
        What a model calls the vectors; None until something has needed them.
    """

    vectors: Any
    texts: Sequence[str]
    n_jobs: int | None
    name: str | None = None
    _of_text: dict[str, Vectors] = field(default_factory=dict, repr=False)

    @cached_property
    def encoder(self) -> Encoder | None:
        """The encoder, which may have to be downloaded; None if the vectors are to be learned from the texts."""
        encoder = choose_encoder(self.vectors, self.texts)
        self.name = CORPUS if encoder is None else encoder.name
        return encoder

    def encode_texts(self, texts: list[str]) -> Vectors | None:
        """Return the texts' vectors, or None if time ran out. They are kept for the fit's folds, in memory alone."""
        assert self.encoder is not None
        self._of_text |= self.encoder.encode_texts({text for text in texts if text not in self._of_text}, self.n_jobs)
        return np.array([self._of_text[text] for text in texts]) if self._of_text.keys() >= set(texts) else None


@dataclass(frozen=True)
class Reading:
    """How a fit turns texts into terms.

    Attributes
    ----------
    params, defaults : dict
        The parameters of `TermVectorizer` that the user gave, and those that the search would have otherwise.
    unlabelled : list of str
        More texts, which follow the labelled ones in the matrix.
    required : tuple of Term
        The terms of given rules, which get a column however rare they are.
    language : str or None
        That of the texts, if the search needs it.
    vectors : VectorSource or None
        None if the fit uses no word vectors.
    """

    params: dict[str, Any] = field(default_factory=dict)
    defaults: dict[str, Any] = field(default_factory=dict)
    unlabelled: list[str] = field(default_factory=list)
    required: tuple[Term, ...] = ()
    language: str | None = None
    vectors: VectorSource | None = None

    @cached_property
    def analyzer(self) -> Analyzer:
        """How texts are tokenised."""
        vectorizer = self.make_vectorizer()
        return Analyzer(vectorizer.tokenizer, vectorizer.stem, bool(vectorizer.negation))

    def make_vectorizer(self, **defaults: Any) -> TermVectorizer:
        """Return a vectoriser with the user's parameters, and these defaults for the others."""
        return TermVectorizer(**defaults | self.params)


class Columns(NamedTuple):
    """Texts by terms. The terms are the vectoriser's, followed by any required ones that it lacks.

    The `tokenised` texts are kept only for word vectors.
    """

    vectorizer: TermVectorizer
    terms: list[Term]
    costs: Floats
    matrix: sparse.csr_matrix
    tokenised: Tokenised | None

    @property
    def n_offered(self) -> int:
        """How many of the terms a search may use. The others may be rare, or banned."""
        return len(self.vectorizer.terms_)


class TermMatrix:
    """Finds terms in some texts. Datasets that label the same texts in other ways share one.

    Its lazy attributes are not cached properties, whose lock before Python 3.12 would make threads take turns.
    """

    def __init__(self, texts: list[str], reading: Reading) -> None:
        self.texts = texts
        self.reading = reading
        self._columns: Columns | None = None
        self._vectors: TermVectors | None = None
        self._bits: dict[Term, int] = {}

    @property
    def columns(self) -> Columns:
        """All the terms that a search may use, in the texts and then in the unlabelled ones."""
        if self._columns is None:
            self._columns = self._read()
        return self._columns

    @property
    def vectors(self) -> TermVectors | None:
        """The vectors of the `columns`, if the fit uses any."""
        source = self.reading.vectors
        if self._vectors is None and source is not None:
            encoder = source.encoder
            _, terms, _, matrix, texts = self.columns
            assert texts is not None
            language = self.reading.language or ENGLISH
            self._vectors = TermVectors(terms, matrix, texts, self.reading.analyzer, encoder, source.n_jobs, language)
        return self._vectors

    def text_vectors(self, rows: Indices) -> Vectors | None:
        """Return `VectorSource.encode_texts` for some rows of the `columns`."""
        assert self.reading.vectors is not None
        texts = self.texts + self.reading.unlabelled
        return self.reading.vectors.encode_texts([texts[row] for row in rows.tolist()])

    def presence(self, rules: Iterable[Rule]) -> Presence:
        """Find which of the texts have each term of the rules: in the `columns` if those are read, or by a scan."""
        wanted = dict.fromkeys(term for rule in rules for term in rule.terms)
        new = [term for term in wanted if term not in self._bits]
        if new and self._columns is not None:
            labelled = (1 << len(self.texts)) - 1
            found = Presence.from_matrix(self._columns.matrix, self._column_of(new))
            self._bits.update({term: bits & labelled for term, bits in found.bits.items()})
        if new := [term for term in new if term not in self._bits]:
            self._bits.update(Scanner(self.reading.analyzer, new).scan(self.texts, "Applying rules").bits)
        return Presence(len(self.texts), {term: self._bits[term] for term in wanted})

    def bind(self, rules: RuleSet, labels: Sequence[Label]) -> FixedRules | None:
        """Return rules over the `columns`, with their classes in the order of the `labels`; None if there are none."""
        if not rules:
            return None
        column_of = self._column_of(term for rule in rules.rules for term in rule.terms)
        addends = rules.addends(self.reading.analyzer)
        return FixedRules(rules.rules, rules.classes(labels), rules.weights(labels)[0], column_of, rules.kind, addends)

    def word_forms(self, rules: Iterable[Rule]) -> dict[str, tuple[str, ...]]:
        """Return the words of the texts behind each stem of the rules, if there is a stemmer."""
        analyzer = self.reading.analyzer
        if analyzer.stem is None:
            return {}
        if self._columns is None:
            forms = self.reading.make_vectorizer().set_params(min_df=1, max_phrase=1).fit(self.texts).forms_
        else:
            forms = self._columns.vectorizer.forms_
        terms = (
            form for rule in rules for term in rule.terms for form in term.forms if form.kind is not TermKind.SHAPE
        )
        stems = (analyzer.stem_of(token) for term in terms for token in analyzer.term_tokens(term))
        return {stem: tuple(forms[stem]) for stem in stems if stem in forms}

    def _read(self) -> Columns:
        reading = self.reading
        texts = self.texts + reading.unlabelled
        vectorizer = reading.make_vectorizer(min_df=default_min_df(texts), **reading.defaults)
        matrix, tokenised = vectorizer.fit_tokens(texts)
        terms = vectorizer.terms_
        if reading.required:
            known = set(terms)
            missing = [term for term in dict.fromkeys(map(self._spelled, reading.required)) if term not in known]
            if missing:
                found = Scanner(reading.analyzer, missing).scan(texts).fired(list(map(Rule, missing)))
                matrix = sparse.hstack([matrix, sparse.csr_matrix(found, dtype=matrix.dtype)], format="csr")
                terms = terms + missing
        return Columns(vectorizer, terms, term_costs(terms), matrix, tokenised if reading.vectors else None)

    def _column_of(self, terms: Iterable[Term]) -> dict[Term, int]:
        """Return the column of each of the terms that has one."""
        spelled = {term: self._spelled(term) for term in terms}
        wanted = {*spelled, *spelled.values()}
        columns = {term: column for column, term in enumerate(self.columns.terms) if term in wanted}
        found = {term: columns.get(term, columns.get(own)) for term, own in spelled.items()}
        return {term: column for term, column in found.items() if column is not None}

    def _spelled(self, term: Term) -> Term:
        """Write a person's term as the vectoriser would."""
        analyzer = self.reading.analyzer
        is_plain = term.kind is TermKind.WORDS and not (term.inflections or term.stars)
        return analyzer.write_term(analyzer.term_tokens(term)) if is_plain else term
