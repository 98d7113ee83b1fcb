import re
from itertools import combinations, pairwise, product
from math import sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpboolean.validation import duplicates
from gpboolean.validation.duplicates import count_duplicates, duplicate_ids
from gpboolean.validation.shingles import shingles
from gpboolean.validation.splits import factorize

WORDS = ["".join(letters) for letters in product("bdfgklmnprst", "aeiou", "bdfgklmnprst", "aeiou")]
FOOTER = " ".join(WORDS[::90])


def sentences(count, length=12, seed=0):
    random = np.random.default_rng(seed)
    return [" ".join(random.choice(WORDS, length)) for _ in range(count)]


def change_word(text, copy):
    words = text.split()
    words[copy % len(words)] = f"other{copy}"
    return " ".join(words)


EDITS = {
    "retweet": lambda text, copy: f"RT @user{copy}: {text} https://example.org/{copy}",
    "markup": lambda text, copy: f"<p class='c{copy}'>{text.upper() if copy % 2 else text}</p>" + "&nbsp;" * copy,
    "number": lambda text, copy: f"{text} ticket {copy}",
    "prefix": lambda text, copy: f"{WORDS[copy]} writes: {text}",
    "signature": lambda text, copy: f"{text} Regards, {WORDS[copy]} {WORDS[-copy]}",
    "word": change_word,
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
@pytest.mark.parametrize(("n_originals", "n_copies"), [(100, 5), (20, 20), (6, 100)])
def test_edited_copies_share_an_id(edit, n_originals, n_copies):
    originals = np.random.default_rng(0).permutation(np.repeat(sentences(n_originals, 20), n_copies)).tolist()
    texts = [edit(text, copy) for copy, text in enumerate(originals)]
    assert duplicate_ids(texts).tolist() == factorize(originals).tolist()


def test_a_form_letter_among_other_texts_is_one_text():
    letters = [f"Dear {name}, your parcel has left our store and will reach you soon" for name in WORDS[:150]]
    assert count_duplicates(duplicate_ids(letters + sentences(850))) == 149


@pytest.mark.parametrize("every", [1, 2, 6])
def test_a_shared_footer_makes_no_copies(every):
    texts = [f"{text} {FOOTER}" if row % every == 0 else text for row, text in enumerate(sentences(600, 6))]
    assert duplicate_ids(texts).tolist() == list(range(600))


def test_a_form_that_the_whole_corpus_has_makes_no_copies():
    assert count_duplicates(duplicate_ids(f"the customer said that it was {word}" for word in WORDS[:200])) == 0


def test_overlapping_windows_make_no_giant_chain():
    ids = duplicate_ids(" ".join(WORDS[start : start + 12]) for start in range(1000))
    assert np.bincount(ids).max() <= duplicates.max_copies(1000)


@pytest.mark.parametrize(
    ("texts", "ids"),
    [
        ([], []),
        (["", " ", "a"], [0, 0, 1]),
        (["Good!", "not good", "good.", "Re: Fwd: good"], [0, 1, 0, 0]),
        ([":)", ":(", "!!!", "???", "👍", "👎"], [0, 1, 2, 3, 4, 5]),
        (["1 star", "5 star", "order 123456", "order 654321"], [0, 1, 2, 2]),
        (["https://example.org/a", "https://example.org/b"], [0, 1]),
        (["今天的饭菜很好吃送得也快", "包装破了汤全洒了", "今天的饭菜很难吃送得也快"], [0, 1, 0]),
        (["\ud800", "&#" + "9" * 5000 + ";"], [0, 1]),
    ],
)
def test_short_and_odd_texts(texts, ids):
    assert duplicate_ids(texts).tolist() == ids


def plain_shingles(text):
    return set(pairwise(["", *re.findall(r"[^\W_]+", text), ""]))


@given(st.lists(st.text("abé ,", max_size=12), min_size=1, max_size=6))
def test_hashed_shingles_overlap_as_plain_ones_do(texts):
    hashes, rows = shingles(texts)
    for first, second in product(range(len(texts)), repeat=2):
        shared = plain_shingles(texts[first]) & plain_shingles(texts[second])
        assert len(np.intersect1d(hashes[rows == first], hashes[rows == second])) == len(shared)


@pytest.mark.parametrize("batch_characters", [50, 2**16])
def test_the_groups_are_those_of_comparing_all_pairs(monkeypatch, batch_characters):
    monkeypatch.setattr(duplicates, "_BATCH_CHARACTERS", batch_characters)
    texts = sentences(80)
    for row, (text, other) in enumerate(zip(sentences(80), sentences(80, seed=1), strict=True)):
        texts.append(" ".join(text.split()[: row % 12] + other.split()[row % 12 :]))
    sets = list(map(plain_shingles, texts))
    first_of = list(range(len(texts)))
    for earlier, later in combinations(range(len(texts)), 2):
        if len(sets[earlier] & sets[later]) >= max(4, sqrt(len(sets[earlier]) * len(sets[later])) / 2):
            first_of[later] = first_of[earlier]
    assert duplicate_ids(texts).tolist() == factorize(first_of).tolist()


@pytest.mark.parametrize("n_signatures", [3, 10, 20, 30, 50])
def test_copies_are_found_above_long_signatures(n_signatures):
    random = np.random.default_rng(0)
    originals = random.permutation(np.repeat(sentences(200, 8), 5)).tolist()
    signatures = random.choice(sentences(n_signatures, 25, seed=1), len(originals))
    texts = [f"{text} {signature}" for text, signature in zip(originals, signatures, strict=True)]
    ids = duplicate_ids(texts)
    pieces = set(zip(originals, ids.tolist(), strict=True))
    assert len(pieces) <= 1.1 * 200
    assert len(set(ids.tolist())) >= 0.5 * 200


@pytest.mark.parametrize("number", ["#7", "3194"])
def test_a_short_text_with_another_ticket_number_is_a_copy(number):
    assert duplicate_ids(["cannot log in #88", f"cannot log in {number}"]).tolist() == [0, 0]
