"""No identifier, and no piece of one, enters a model or a page."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpboolean import ConceptClassifier, QueryClassifier, RuleClassifier, TermVectorizer
from gpboolean.cli.main import main
from gpboolean.text.identifiers import mask_identifiers
from gpboolean.text.tokenizers.base import TOKENIZERS

IDENTIFIERS = [
    *["zoë.müller@bücher.example", "sean.o'neil@firm.example", "иван@почта.рф", "राम@डाटा.भारत", "张三@例子.中国"],
    *["https://例え.jp/パス?x=1", "www.münchen.example/zoë", "Example.com/u/zoë", "192.168.1.10"],
    *["(212) 555-0147", "+44 (0) 20 7946 0123", "06.12.34.56.78", "٠٥٠١٢٣٤٥٦٧", "4000 1234 5678 9010", "12 34 56"],
    *["GB33BUKB20201555555555", "GB33 BUKB 2020 1555 5555 55", "QQ123456C", "ORD-4821X7Q", "INV-0042", "#1042"],
    *["IT60 X054 2811 1010 0000 0123 456", "inv7042", "030 / 1234 5678", "t.co/AbCdEf", "ｚｏｅ＠ｅｘａｍｐｌｅ．ｊｐ"],
    *["(212)&nbsp;555&#160;0147", "zoe&#64;firm.example", "zoe</b>@firm.example", "212\u200b-555\u200b-0147"],
    *["X7K9Q2", "9fceb02d0ae598e95dc970b74767f19372d61af8", "123e4567-e89b-12d3-a456-426614174000"],
]
WORDS = [
    "covid-19",
    "b12",
    "mp3",
    "h1n1",
    "1080p",
    "sars-cov-2",
    "cyp2d6",
    "hba1c",
    "1999",
    "10/10",
    "it&#8217;s",
    "e.g.",
]


def masked(text):
    return mask_identifiers(text, lambda identifier: "X")


@given(st.lists(st.sampled_from(IDENTIFIERS + WORDS), max_size=5), st.sampled_from([", ", " and ", ".\nNow ", "。"]))
def test_identifiers_are_masked_whole_and_words_are_not(parts, gap):
    assert masked(gap.join(parts)) == gap.join("X" if part in IDENTIFIERS else part for part in parts)


def test_the_chinese_round_an_identifier_stays():
    assert masked("请联系zhang@example.com或13800138000谢谢") == "请联系X或X谢谢"


@pytest.mark.parametrize("options", [*({"tokenizer": name} for name in TOKENIZERS), {"negation": True}], ids=str)
def test_no_tokenizer_offers_a_piece_of_an_identifier(options):
    texts = [f"not {identifier} mine" for identifier in IDENTIFIERS] * 2
    names = TermVectorizer(min_df=2, max_phrase=3, prefixes=True, **options).fit(texts).get_feature_names_out()
    assert {name.removesuffix("_NEG") for name in names if not name.startswith("<")} == {"not", "mine"}


def test_words_with_digits_are_offered():
    names = TermVectorizer(min_df=1, max_phrase=2).fit(["covid-19 2020, b12, mp3"]).get_feature_names_out()
    assert {'"covid 19"', "b12", "mp3"} <= set(names)


TEXTS = [
    *(f"late again, {IDENTIFIERS[row % 12]}" for row in range(60)),
    *(f"thanks again, {IDENTIFIERS[12 + row % 12]}" for row in range(60)),
]
LABELS = ["late"] * 60 + ["thanks"] * 60


@pytest.mark.parametrize(
    "classifier",
    [
        RuleClassifier(with_words=True, n_rules=4),
        RuleClassifier(search="paper", n_rules=4, population_size=50),
        ConceptClassifier(vectors="corpus"),
        QueryClassifier(),
    ],
    ids=["words", "paper", "concepts", "query"],
)
def test_no_search_learns_an_identifier_even_where_nothing_else_helps(classifier):
    model = classifier.set_params(random_state=0, banned=["late", "thanks"]).fit(TEXTS, LABELS).model_
    terms = {term for entry in model.rules for term in entry.rule.terms} | set(model.words.words if model.words else ())
    assert {term.text for term in terms} <= {"again", ",", "url", "email", "number", "longnumber"}


def test_a_person_may_write_one_and_the_page_still_masks_the_texts(tmp_path):
    classifier = RuleClassifier(rules=["late", "thanks AND QQ123456C"]).fit(TEXTS, LABELS)
    assert classifier.model_.transform(["Thanks, qq123456c"]).tolist() == [[0, 1]]
    model, data, page = (tmp_path / name for name in ("model.json", "data.tsv", "page.html"))
    classifier.save(model)
    data.write_text("\n".join(["text\tlabel", *map("\t".join, zip(TEXTS, LABELS, strict=True))]), encoding="utf-8")
    assert main(["report", str(model), str(data), "--html", str(page)]) == 0
    quoted = re.findall(r"again, ([^<]*)", re.sub("</?mark[^>]*>", "", page.read_text(encoding="utf-8")))
    assert set("".join(quoted)) == {"•"}
