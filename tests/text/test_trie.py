import numpy as np
import pytest

from gpboolean.text.trie import HashIndex, NgramTrie


@pytest.mark.parametrize("count", [0, 1, 5, 2000])
def test_a_hash_index_agrees_with_a_dictionary(count):
    random = np.random.default_rng(count)
    keys, wanted = np.sort(random.choice(10_000, count, replace=False)) << 20, np.arange(10_000) << 20
    places = {key: place for place, key in enumerate(keys.tolist())}
    expected = [(index, places[key]) for index, key in enumerate(wanted.tolist()) if key in places]
    assert list(zip(*HashIndex(keys).find(wanted), strict=True)) == expected


def test_a_trie_finds_its_ngrams_and_their_extensions_but_never_across_a_gap():
    words = np.array([1, 2, 3, 0, 1, 2, 0, 3, 1, 3, 2, 0], dtype=np.int32)
    trie = NgramTrie(n_words=4, first_words=np.array([1]))
    starts, keys = trie.extensions(words)
    assert starts.tolist() == [0, 4, 8]
    assert np.transpose(trie.split_keys(keys)).tolist() == [[1, 2], [1, 2], [1, 3]]

    trie.add_level(keys[:1])
    _, (starts, nodes) = trie.walk(words)
    assert (starts.tolist(), nodes.tolist()) == ([0, 4], [0, 0])
    starts, keys = trie.extensions(words)
    assert starts.tolist() == [0]
    assert np.transpose(trie.split_keys(keys)).tolist() == [[0, 3]]
