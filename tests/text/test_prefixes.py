from gpboolean.text.prefixes import word_stems


def stems(words):
    return word_stems(dict.fromkeys(words.split(), 5), 2)


def test_a_short_prefix_needs_a_usual_pair_of_endings():
    assert stems("waste wasting chase chasing great grease") == ["chas", "wast"]
    assert stems("waste wasting great grease") == []


def test_a_long_prefix_needs_none():
    assert stems("behavior behaviour") == ["behavio"]


def test_a_prefix_must_spell_most_of_its_words_and_add_to_the_commonest():
    assert stems("internationally internalisation") == []
    assert word_stems({"refund": 100, "refunds": 2}, 2) == []
    assert word_stems({"refund": 3, "refunds": 2}, 6) == []
