import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpboolean.text import stream
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.lookup import GrowingLists, KeyIndex
from gpboolean.text.runs import END, RunNumbers
from gpboolean.text.stream import TokenReader
from gpboolean.text.tokenizers.base import TOKENIZERS

SPACES = [*" \t\n\r\x0b\x0c\x1c\x85\xa0\u202f\u3000"]
BITS = [*SPACES, *"aAé\0\x08\x0e.-þÿ好😀", "not", "abcdefg", "abcdefgh", "<br>", "&amp;", "a@b.com"]
TEXTS = st.lists(st.lists(st.sampled_from(BITS), max_size=25).map("".join), max_size=5)


@given(st.lists(TEXTS, max_size=4), st.sampled_from(list(TOKENIZERS)), st.booleans(), st.sampled_from([3, 1000]))
def test_batches_hold_each_texts_plain_tokens(batches, tokenizer, negation, cached):
    analyzer = Analyzer(tokenizer, negation=negation)
    reader = TokenReader(analyzer)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stream, "_MAX_CACHED_RUNS", cached)
        for texts in batches * 2:
            batch, expected = reader.read(texts), [[*analyzer.tokens(text), ""] for text in texts]
            assert [reader.tokens[token] for token in batch.tokens] == [token for some in expected for token in some]
            assert batch.lengths.tolist() == list(map(len, expected))


def test_runs_that_differ_in_one_byte_or_in_length_never_share_a_number():
    runs = [f"{'a' * before}{odd}{'a' * after}" for odd in "b\0\ud800" for before in range(19) for after in range(19)]
    runs += ["\0" * length for length in range(2, 20)]
    known, random = ["end"], np.random.default_rng(0)
    numbers = RunNumbers(known.append)
    for size in (1, 10, 100, 3000, 3000):
        drawn = [runs[index] for index in random.integers(len(runs), size=size)]
        *found, last = numbers.read([" ".join(drawn)])
        assert ([known[number] for number in found], last) == (drawn, END)
    assert len(set(known)) == len(known)


@pytest.mark.parametrize("count", [0, 1, 5, 2000])
def test_a_key_index_agrees_with_a_dictionary(count):
    random = np.random.default_rng(count)
    keys, wanted = np.sort(random.choice(10_000, count, replace=False)) << 20, np.arange(10_000) << 20
    places = {key: place for place, key in enumerate(keys.tolist())}
    expected = [(index, places[key]) for index, key in enumerate(wanted.tolist()) if key in places]
    assert list(zip(*KeyIndex(keys).find(wanted), strict=True)) == expected


def test_growing_lists_agree_with_plain_ones():
    random, plain, lists = np.random.default_rng(0), [], GrowingLists()
    for _ in range(40):
        plain.append(random.integers(9, size=random.integers(4)).tolist())
        lists.append(plain[-1])
        numbers = random.integers(len(plain), size=6)
        pairs = [(index, item) for index, number in enumerate(numbers) for item in plain[number]]
        assert list(zip(*lists.gather(numbers), strict=True)) == pairs
        items, ends = lists.joined(numbers)
        assert [some.tolist() for some in np.split(items, ends[:-1])] == [plain[number] for number in numbers]
