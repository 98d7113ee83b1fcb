"""Other tools' dictionaries, in and out, and counting their mentions."""

from fnmatch import fnmatchcase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpboolean import ConceptClassifier, InputError, Notice, Rule, count_concepts, export_model, read_rules
from tests.samples import classifier_of, noisy_tickets
from tests.search.synonyms import Synonyms, reviews

pytestmark = pytest.mark.filterwarnings("ignore::gpboolean.Notice")

EXPECTED = {"anger": 'furious OR annoy* OR "fed* up"', "no": "no OR furious"}
FILES = {
    "a.dic": "%\r\n01\tanger (Anger)\r\n2 no\r\n%\r\nno\t2\r\nFurious\t01\t2\r\nannoy* 1\r\nfed* up\t1\r\n",
    "a.yml": "anger:\n  - furious\n  - annoy*\n  - fed* up\nno: [no, furious]\n",
    "a.csv": "Category;Word\nanger;furious\nanger;annoy*, fed* up\nno;no\nno;furious\n",
    "b.csv": "furious,anger\nannoy*,anger\nfed* up,anger\nno,no\nfurious,no\n",
    "nrc.txt": "furious\tanger\t1\nannoy*\tanger\t1\nfed* up\tanger\t1\nno\tanger\t0\nno\tno\t1\nfurious\tno\t1\n",
}


@pytest.fixture
def write(tmp_path):
    def call(name, text):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return call


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_rules(write, name):
    found = {entry.name: str(entry.rule) for entry in read_rules(write(name, FILES[name])).rules}
    assert found == EXPECTED


def test_nested_keys_are_named_by_their_path(write):
    rules = read_rules(write("a.yaml", "economy:\n  tax: [levy]\n  jobs:\n    - work\n    - pay: wage\n")).rules
    assert [entry.name for entry in rules] == ["economy.tax", "economy.jobs", "economy.jobs.pay"]


def test_an_entry_that_depends_on_its_neighbours_is_named(write):
    with pytest.warns(Notice, match=r"left out '\(to\) like'"):
        assert len(read_rules(write("a.dic", "%\n1\tjoy\n%\n(to) like\t1\n:)\t1\n")).rules[0].rule.terms) == 1


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.lc3", "+anger\nrude\n", "Lexicoder"),
        ("a.cat", "ANGER\n\tRUDE (1)\n", "WordStat"),
        ("a.ykd", "<dictionary/>", "Yoshikoder"),
        ("a.dic", "2\nhello/MS\n", "not a LIWC"),
        ("a.dic", "%\n1\tjoy\n%\nglad\t7\n", "numbers of its categories"),
        ("a.yml", "joy: [wom?n, '*ness']", "'wom\\?n', '\\*ness'"),
        ("a.yml", "joy: [*ness]", "starts with a star"),
        ("a.yml", "joy: [a", "not valid YAML"),
        ("a.csv", "word,category\nglad,joy\nhappy,\n", "no category for 'happy'"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(write, name, text, message):
    with pytest.raises(InputError, match=message):
        read_rules(write(name, text))


def plain_count(patterns, words):
    free = [True] * len(words)
    count = 0
    for length in (3, 2, 1):
        for start in range(len(words) - length + 1):
            run = slice(start, start + length)
            fitting = (pattern for pattern in patterns if len(pattern) == length)
            if all(free[run]) and any(all(map(fnmatchcase, words[run], pattern)) for pattern in fitting):
                free[run] = [False] * length
                count += 1
    return count


PATTERNS = st.lists(
    st.lists(st.sampled_from(["a", "ab", "b", "a*", "b*"]), min_size=1, max_size=3), min_size=1, max_size=4
)


@given(
    st.lists(PATTERNS, min_size=1, max_size=3),
    st.lists(st.lists(st.sampled_from(["a", "ab", "b", "ba", "!"])), max_size=4),
)
def test_counts_are_the_plain_ones(concepts, texts):
    rules = [" OR ".join(f'"{" ".join(pattern)}"' for pattern in patterns) for patterns in concepts]
    assert all(Rule.parse(str(Rule.parse(rule))) == Rule.parse(rule) for rule in rules)
    found = count_concepts(rules, [" ".join(words) for words in texts])
    assert found.counts.tolist() == [[plain_count(patterns, words) for patterns in concepts] for words in texts]
    assert found.words.tolist() == [len(words) - words.count("!") for words in texts]


def test_a_branch_with_an_operator_counts_once():
    found = count_concepts(["go|goes OR (a AND NOT b)", "x AND a"], ["go goes a a x", "a b"])
    assert (found.names, found.counts.tolist()) == (["rule_1", "rule_2"], [[3, 1], [0, 0]])


@pytest.mark.parametrize(("to", "name"), [("quanteda", "out.yml"), ("liwc", "out.dic")])
def test_our_own_export_comes_back(write, to, name):
    texts, labels = reviews()
    model = ConceptClassifier(vectors=Synonyms()).fit(texts, labels)
    path = write(name, export_model(model, to))
    ours, back = count_concepts(model, texts), count_concepts(path, texts)
    assert (back.names, back.counts.tolist()) == (ours.names, ours.counts.tolist())
    again = ConceptClassifier(vectors=Synonyms(), rules=path).fit(texts, labels)
    assert [rule["label"] for rule in again.rules_] == [rule["label"] for rule in model.rules_]


def test_labels_show_what_misleads_and_what_is_missing(write):
    path = write("a.csv", "word,category\nrefund,billing\ninvoice,billing\nparcel,billing\nzebra,billing\n")
    model = classifier_of("concepts", rules=path, extend=True).fit(*noisy_tickets(900)).model_
    assert model.rules_[0]["misleading"] == ["parcel"]
    assert "charged" in [str(entry.rule) for entry in model.voters[1:] if entry.label == "billing"]
    assert not model.training.notices


def test_a_dictionary_grows_as_seeds(write):
    seeds = read_rules(write("a.yml", "neg: [boring]\npos: [funny]")).as_seeds()
    model = ConceptClassifier(vectors=Synonyms(), rules=seeds).fit(*reviews()).model_
    assert {str(term) for term in model.rules[0].rule.terms} == {"boring", "dull", "tedious", "bland"}


def test_categories_that_differ_only_in_case_are_one(tmp_path):
    (tmp_path / "moods.csv").write_text("word,category\ndull,Boredom\nfunny,humour\nslow,boredom\n")
    result = count_concepts(tmp_path / "moods.csv", ["dull and slow"])
    assert (list(result.names), result.counts.tolist()) == (["Boredom", "humour"], [[2, 0]])
