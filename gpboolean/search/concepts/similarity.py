"""How alike two terms are in meaning: the cosine of their vectors, corrected where that is known to mislead."""

import numpy as np
import regex

from gpboolean.search.concepts.lexicon import Kind, Lexicon
from gpboolean.search.concepts.settings import SETTINGS
from gpboolean.text.vectors.models import Vectors
from gpboolean.utils.arrays import Flags, Indices

#: The similarity of two terms that no concept may hold together.
FORBIDDEN = -1000.0

_NEGATING_PREFIX = regex.compile(r"(?:un|non|in|im|il|ir|dis|mis|anti)-?(?=....)")


def similarities(lexicon: Lexicon, columns: Indices) -> Vectors:
    """Return terms by terms, with zeros on the diagonal."""
    vectors = _joint_vectors(lexicon, columns)
    # Vectors find all function words alike, and all names.
    vectors[~lexicon.are_ordinary(columns)] *= SETTINGS.doubtful_word_factor
    table = vectors @ vectors.T
    kinds = lexicon.kinds(columns)
    radii = _radii(lexicon, columns[kinds != Kind.NONE])
    median = np.median(radii) if len(radii) else 0
    crowding = np.zeros(len(columns), np.float32)
    crowding[kinds != Kind.NONE] = radii - median
    table -= SETTINGS.crowd_weight / 2 * (crowding[:, None] + crowding)
    if lexicon.vectors.is_pretrained:
        # A model puts the words that it hardly knows close together, and there may be many.
        table /= max(median / SETTINGS.usual_radius, 1) ** 2
    is_content = kinds == Kind.CONTENT
    texts = [lexicon.terms[column].text for column in columns]
    table[_look_alike(texts) & is_content] *= SETTINGS.look_alike_factor
    # They also find "bearable" like "laughable", "murky" like "clunky", and "plot" like "blot".
    table[_are_equal([_ending(text) for text in texts])] -= SETTINGS.same_ending

    parts = lexicon.vectors.parts[columns]
    share_a_word = (parts @ parts.T).astype(bool).toarray() & is_content
    table[share_a_word | (kinds[:, None] != kinds) | (kinds == Kind.NONE) | _are_opposites(lexicon, columns)] = (
        FORBIDDEN
    )
    if not lexicon.vectors.is_pretrained:
        table[_go_together(lexicon, columns)] = FORBIDDEN
    np.fill_diagonal(table, 0)
    return table


def _joint_vectors(lexicon: Lexicon, columns: Indices) -> Vectors:
    """Join a term's meaning with its usage in these texts, which picks the sense, as far as they show it."""
    vectors = lexicon.vectors
    df = lexicon.df[columns, None].astype(np.float32)
    shown = df / (df + SETTINGS.half_usage_df)
    usage = vectors.of(columns, vectors.usage)
    if not vectors.is_pretrained:
        return usage * np.sqrt(shown)
    share = SETTINGS.usage_share * shown
    return np.hstack([vectors.of(columns) * np.sqrt(1 - share), usage * np.sqrt(share)])


def _radii(lexicon: Lexicon, columns: Indices) -> Vectors:
    """Return how near each term's neighbours are. In a crowd, as among adverbs, a cosine means less."""
    vectors = lexicon.vectors
    commonest = lexicon.common_vectors
    if len(commonest) <= SETTINGS.crowd_rank or not len(columns):
        return np.zeros(len(columns), np.float32)
    cosines = vectors.of(columns) @ commonest.T
    cosines.partition(-SETTINGS.crowd_rank - 1)
    return cosines[:, -SETTINGS.crowd_rank - 1]


def _look_alike(texts: list[str]) -> Flags:
    """A model that reads pieces of words puts "land" beside "lander", and "unfair" beside "unsure"."""
    is_negated = np.array([bool(_NEGATING_PREFIX.match(text)) for text in texts], bool)
    start_alike = _are_equal([text[:3] for text in texts]) | np.outer(is_negated, is_negated)
    # A longer start is a shared root.
    return start_alike & ~_are_equal([text[:5] for text in texts])


def _ending(text: str) -> str:
    return next((suffix for suffix in ("ly", "ed", "y") if text.endswith(suffix)), text[-3:])


def _are_opposites(lexicon: Lexicon, columns: Indices) -> Flags:
    """Vectors put "love" beside "hate", and "usual" beside "unusual"."""
    parts = lexicon.vectors.parts[columns]
    polarity = parts @ lexicon.vectors.polarity / np.maximum(parts @ np.ones(parts.shape[1], np.float32), 1e-9)
    opposed = np.outer(polarity > 0, polarity < 0) & (polarity[:, None] - polarity > SETTINGS.opposite_polarity)
    place_of = {form.text: place for place, column in enumerate(columns) for form in lexicon.terms[column].forms}
    for text, place in place_of.items():
        prefix = _NEGATING_PREFIX.match(text)
        if prefix and text[prefix.end() :] in place_of:
            opposed[place, place_of[text[prefix.end() :]]] = True
    return opposed | opposed.T


def _go_together(lexicon: Lexicon, columns: Indices) -> Flags:
    """Usage alone makes "armed" like "forces". Words of one meaning stand in each other's place, not side by side."""
    matrix = lexicon.matrix[:, columns]
    df = lexicon.df[columns].astype(np.float32)
    expected = np.outer(df, df / matrix.shape[0])
    return (matrix.T @ matrix).toarray() > SETTINGS.max_lift * expected + 1


def _are_equal(keys: list[str]) -> Flags:
    ids = np.unique(keys, return_inverse=True)[1].astype(np.int32)
    return ids[:, None] == ids
