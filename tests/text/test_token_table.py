import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpboolean.text import token_table
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.token_table import END, ChunkTable, GrowingCSR, TokenReader
from gpboolean.text.tokenizers.base import TOKENIZERS

SPACES = [*" \t\n\r\x0b\x0c\x1c\x85\xa0\u202f\u3000"]
BITS = [*SPACES, *"aAé\0\x08\x0e.-þÿ好😀", "not", "abcdefg", "abcdefgh", "<br>", "&amp;", "a@b.com"]
TEXTS = st.lists(st.lists(st.sampled_from(BITS), max_size=25).map("".join), max_size=5)


@given(st.lists(TEXTS, max_size=4), st.sampled_from(list(TOKENIZERS)), st.booleans(), st.sampled_from([3, 1000]))
def test_batches_hold_each_texts_plain_tokens(batches, tokenizer, negation, cached):
    analyzer = Analyzer(tokenizer, negation=negation)
    reader = TokenReader(analyzer)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(token_table, "_MAX_CACHED_CHUNKS", cached)
        for texts in batches * 2:
            batch, expected = reader.read(texts), [[*analyzer.tokens(text), ""] for text in texts]
            assert [reader.tokens[i] for i in batch.token_ids] == [token for some in expected for token in some]
            assert batch.lengths.tolist() == list(map(len, expected))


def test_chunks_that_differ_in_one_byte_or_in_length_never_share_an_id():
    runs = [f"{'a' * before}{odd}{'a' * after}" for odd in "b\0\ud800" for before in range(19) for after in range(19)]
    runs += ["\0" * length for length in range(2, 20)]
    known, random = ["end"], np.random.default_rng(0)
    table = ChunkTable()
    for size in (1, 10, 100, 3000, 3000):
        drawn = [runs[index] for index in random.integers(len(runs), size=size)]
        *found, last = table.read([" ".join(drawn)], on_new=known.append)
        assert ([known[number] for number in found], last) == (drawn, END)
    assert len(set(known)) == len(known)


def test_a_growing_csr_agrees_with_plain_lists():
    random, plain, lists = np.random.default_rng(0), [], GrowingCSR()
    for _ in range(40):
        plain.append(random.integers(9, size=random.integers(4)).tolist())
        lists.append(plain[-1])
        numbers = random.integers(len(plain), size=6)
        pairs = [(index, item) for index, number in enumerate(numbers) for item in plain[number]]
        assert list(zip(*lists.gather(numbers), strict=True)) == pairs
        items, ends = lists.concatenate(numbers)
        assert [some.tolist() for some in np.split(items, ends[:-1])] == [plain[number] for number in numbers]
