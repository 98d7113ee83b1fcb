from gpboolean.text.prefixes import word_stems


def stems(words):
    return word_stems(dict.fromkeys(words.split(), 5), 2)


PLURALS = " ".join(f"{letter * 4} {letter * 4}s" for letter in "abcdefghijklmnopqrstuvwxyz")


def test_a_short_prefix_needs_a_usual_pair_of_endings():
    found = stems(f"{PLURALS} waste wasting chase chasing great grease")
    assert {"chas", "wast", "grea"}.intersection(found) == {"chas", "wast"}
    assert "wast" not in stems(f"{PLURALS} waste wasting")


def test_a_long_prefix_needs_none_nor_does_any_in_a_tiny_corpus():
    assert "behavio" in stems(f"{PLURALS} behavior behaviour")
    assert stems("waste wasting") == ["wast"]


def test_a_prefix_must_spell_most_of_its_words_and_add_to_the_commonest():
    assert stems("internationally internalisation") == []
    assert word_stems({"refund": 100, "refunds": 2}, 2) == []
    assert word_stems({"refund": 3, "refunds": 2}, 6) == []
