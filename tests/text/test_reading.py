"""A term matches what a reader sees."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpboolean import Rule, TermVectorizer, read_corpus
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.presence import Scanner
from gpboolean.text.spans import locate

CLEANING = ["default", "tweet", "treebank"]


def matches(rule, text, **options):
    rule = Rule.parse(rule)
    return bool(Scanner(Analyzer(**options), rule.terms).scan([text]).matches(rule))


@pytest.mark.parametrize(
    ("term", "text", "seen"),
    [
        ("straße", "IN DER STRASSE", "STRASSE"),
        ("GROSS*", "eine Größe, ein großes Haus", "großes"),
        ("ΑΡΓΟΣ*", "αργοστροφος", "αργοστροφος"),
        ("arte", "la storia dell’arte", "arte"),
        ("homme", "L'Homme", "Homme"),
        ('"was very bad"', "it was __very bad__", "was __very bad"),
        ("anxiety", "and anxiety¹² too", "anxiety"),
        ("anxiety", "anxiety<sup>3</sup>", "anxiety"),
        ("co2", "CO₂", "CO₂"),
        ("co2", "CO<sub>2</sub>", "CO<sub>2"),
        ("late", "2️⃣Late", "Late"),
        ("late", "②Late", "Late"),
        ('"👎"', "no 👎🏿", "👎🏿"),
        ("رائع", "مكان رَائِـــع", "رَائِـــع"),
        ("שלום", "שָׁלוֹם", "שָׁלוֹם"),
        ("wohnung", "Woh\xad\r\n  nung", "Woh\xad\r\n  nung"),
        ("wohnung", "Woh&shy;nung", "Woh&shy;nung"),
        ("poor", "<p><span class=big>P</span>oor", "P</span>oor"),
        ("fell", "if x<a the rate fell (p=0.2) while y>b", "fell"),
        ("acme", "<ACME Corp> said", "ACME"),
        ("tag", "the <script> tag", "tag"),
        ("after", "<!--> <!-- after", "after"),
        ('"in vivo test"', "<jats:italic>in vivo</jats:italic> test", "in vivo</jats:italic> test"),
        (
            '"not good"',
            "not <a title='a > b' href='http://x.org'>good</a>",
            "not <a title='a > b' href='http://x.org'>good",
        ),
        ('"not good"', "not<br>good", "not<br>good"),
        ('"not good"', "not\n<br>\r\n good", "not\n<br>\r\n good"),
        ('"not good"', "not\n<b>\ngood</b>", "not\n<b>\ngood"),
        ('"dose response"', "dose–response", "dose–response"),
        ("1er", "le 1ᵉʳ mai", "1ᵉʳ"),
        ("news", "<![CDATA[<p>News</p>]]>", "News"),
        ('"not good"', "not\ngood", "not\ngood"),
        ("paris", "<name>Ann</name><city>Paris</city>", "Paris"),
    ],
)
def test_a_term_is_found_where_a_reader_sees_it(term, text, seen):
    [spans] = locate(Analyzer(), Rule.parse(term).terms, text).values()
    assert [text[start:end] for start, end in spans] == [seen]


@pytest.mark.parametrize("tokenizer", CLEANING)
@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ('"not good"', "<p>not</p><p>good</p>"),
        ('"not good"', "<td>not<td>good"),
        ('"not good"', "not<br/><br/>good"),
        ('"not good"', "not\r\n \r\ngood"),
        ("jats OR sec OR title", "<jats:sec><jats:title>Aim</jats:title></jats:sec>"),
        ("hidden", "<style>hidden</style><script>a<b; hidden</script><!-- <b>hidden</b> --><i class=hidden>"),
        ("td OR red OR span OR serif", '<td style=3D"color: red"><span style="font:"Arial",serif">Hi</span>'),
        ("if OR endif OR cdata", "<![if !lists]>1.<![endif]><![CDATA[Hi]]>"),
        ("कम", "काम"),
        ("ป่า", "ป้า"),
        ("أمل", "امل"),
        ("don", "don't"),
    ],
)
def test_a_term_is_not_found_where_a_reader_sees_none(rule, text, tokenizer):
    assert not matches(rule, text, tokenizer=tokenizer)


def test_a_phrase_stops_at_the_end_of_a_column(tmp_path):
    path = tmp_path / "papers.csv"
    path.write_text("title,abstract,label\nWhy it does not,Work began in May.,a\nA null,It does not work.,b\n")
    assert [matches('"not work"', text) for text in read_corpus(path, text=["title", "abstract"]).texts] == [
        False,
        True,
    ]


@pytest.mark.parametrize("end", [",", " —", "…", " (", "，", "\n\n"])
@pytest.mark.parametrize("tokenizer", CLEANING)
def test_negation_runs_from_cannot_to_the_end_of_its_clause(end, tokenizer):
    assert matches("sleep_NEG AND cheap", f"I cannot sleep{end} cheap", negation=True, tokenizer=tokenizer)


def test_a_learned_word_keeps_its_commonest_spelling_and_a_paragraph_is_no_term():
    vectorizer = TermVectorizer(min_df=3).fit(["Größe\n\nοδος", "größe\n\nΟΔΟΣ", "GRÖSSE\n\nοδος"])
    assert vectorizer.get_feature_names_out().tolist() == ["größe", "οδος"]


def test_a_ban_holds_in_any_case():
    vectorizer = TermVectorizer(min_df=1, banned=["GROSS*", "STRASSE"]).fit(["große Straße hier"])
    assert vectorizer.get_feature_names_out().tolist() == ["hier"]


WORDS = ["straße", "große", "οδος", "ΐδια", "café", "l'été", "not", "good", "don't", "ǆem", "ёлка", "việt", "b12", ","]
TERMS = Rule.parse(" OR ".join([*WORDS[:-1], "été", "groß*", "οδοσ*", '"not good"', '"good caf*"'])).terms
sentences = st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join)


def found(text, **options):
    return Scanner(Analyzer(**options), TERMS).scan([text]).bits


@pytest.mark.parametrize("options", [{}, {"negation": True}, {"stem": "german"}, {"tokenizer": "tweet"}], ids=str)
@given(
    text=sentences,
    recase=st.sampled_from([str.upper, str.title, str.casefold, str.swapcase, str]),
    form=st.sampled_from(["NFC", "NFD", "NFKC", "NFKD"]),
)
def test_case_and_normal_form_never_change_a_match(options, text, recase, form):
    assert found(unicodedata.normalize(form, recase(text)), **options) == found(text, **options)


@given(text=sentences, data=st.data())
def test_inline_markup_never_changes_a_match(text, data):
    tags = st.sampled_from(["b", "EM", "span style='a: b'", "jats:italic", 'a href="https://x.org/good?a=1&b"'])
    start, end = sorted(data.draw(st.integers(0, len(text))) for _ in range(2))
    tag = data.draw(tags)
    assert found(f"<p>{text[:start]}<{tag}>{text[start:end]}</{tag.split()[0]}>{text[end:]}</p>") == found(text)


SCRAPS = [
    "<",
    ">",
    "<!--",
    "-->",
    "<!",
    "<![",
    "<?",
    "<b",
    "</b",
    "<script>",
    "</script>",
    "<title>",
    "/",
    "=",
    '"',
    "'",
]


@given(st.lists(st.sampled_from([*SCRAPS, " ", "a", "\n", "&#", "\0"]), max_size=12).map("".join))
def test_broken_markup_hides_nothing_before_it_or_well_after_it(junk):
    assert Analyzer().tokens(f"first {junk} last")[0] == "first"
    assert Analyzer().tokens(f"first {junk} last")[-1] == "last"
