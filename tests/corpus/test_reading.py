"""The choice of columns, labels, groups and several files."""

import bz2
import json

import pytest

from gpboolean import InputError
from tests.corpus.samples import BODY, CSV, HEADER, LABELS, ROWS, TEXTS, delimited

VALUES = {
    "T": TEXTS,
    "t": [f"A title about visit {number}" for number in range(8)],
    "L": LABELS,
    "c": ["north", "north", "south", "south"] * 2,
    "n": [str(number) for number in range(8)],
    "d": [f"Mon Apr 06 22:19:4{number} 2009" for number in range(8)],
    "k": ["same"] * 8,
    "e": [""] * 8,
}


def table(header, kinds):
    return delimited([header.split(","), *zip(*(VALUES[kind] for kind in kinds), strict=True)])


def labelled(labels):
    return delimited([HEADER, *((f"text number {number}", label) for number, label in enumerate(labels))])


@pytest.mark.parametrize(
    ("header", "kinds"),
    [
        ("id,sentence,year,label", "nTcL"),
        ("region,reviewText,airline_sentiment", "cTL"),
        ("title,text,label,label_text", "tTLc"),
        ("a,b,c,d,e", "ndTkL"),
        ("label,comment,category", "eTL"),
        (",content,is_spam", "nTL"),
    ],
)
def test_evident_columns(read, write, header, kinds):
    corpus, _ = read(write(table(header, kinds)))
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)


@pytest.mark.parametrize(
    ("header", "kinds", "listed"),
    [
        ("region,vote,text", "cLT", ["`label`", "region", "vote"]),
        ("text,topic,sentiment", "TcL", ["`label`", "topic", "sentiment"]),
        ("Target,Tweet,Stance", "cTL", ["`label`", "Target", "Stance"]),
        ("text,score,forum", "TcL", ["`label`", "score", "forum"]),
        ("title,summary,label", "tTL", ["`text`", "title", "summary"]),
    ],
)
def test_a_choice_that_is_not_evident_lists_the_candidates(read, write, header, kinds, listed):
    with pytest.raises(InputError) as refusal:
        read(write(table(header, kinds)))
    assert all(word in str(refusal.value) for word in listed)


def test_a_file_sorted_by_label_does_not_hide_its_label_column(read, write):
    rows = [[f"text number {number}", "ab"[number % 2], "xy"[number // 3000]] for number in range(6000)]
    with pytest.raises(InputError, match="verdict"):
        read(write(delimited([["text", "side", "verdict"], *rows])))


def test_a_column_is_a_name_before_it_is_a_number(read, write):
    path = write(table("My Text,3,region", "TLc"))
    assert read(path, "my_text", "3", header=True)[0].labels == LABELS
    assert read(path, 1, 3, header=True)[0].labels == VALUES["c"]
    with pytest.raises(InputError, match="Did you mean 'region'"):
        read(path, 1, "regoin", header=True)
    with pytest.raises(InputError, match="both text and label"):
        read(path, 1, 1)


def test_text_columns_are_joined_and_gaps_are_marked(read, write):
    corpus, _ = read(write("title,abstract,label\nA,B,1\nC,,0\n,,1\n"), ["title", "abstract"])
    assert (corpus.texts, corpus.incomplete, corpus.skipped) == (["A\n\nB", "C"], [False, True], {"no text": 1})


def test_text_that_runs_into_an_unnamed_column_is_reported(read, write):
    content = "label,text,\nneg,The soup was cold, and it came late\npos,We liked it all,\n"
    assert "not using the text in '3'" in read(write(content))[1]


def test_trained_columns_are_used_where_the_file_has_them(read, write):
    trained = {"trained_text": ["Body"], "trained_label": "vote"}
    corpus, _ = read(write(table("text,body,label,vote", "tTcL")), **trained)
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)
    assert read(write(CSV), **trained)[0].texts == TEXTS


def test_trained_column_numbers_do_not_swap_text_and_label(read, write):
    corpus, _ = read(write(BODY), trained_text=["2"], trained_label="1")
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)


@pytest.mark.parametrize(
    ("cells", "labels", "notice"),
    [
        (["Pos", "pos ", "Pos", "neg"], ["Pos", "Pos", "Pos", "neg"], "Merged"),
        (["1", "1.0", "1", "0"], ["1", "1", "1", "0"], "Merged"),
        (["1", "NA", "0", "-"], ["1", "0"], "2 rows (lines 3, 5) with no label"),
        (["EU", "None"], ["EU", "None"], ""),
        (["250", "250.0", "250.00", "0250"], ["250", "250.0", "250.00", "0250"], ""),
        (["+", "-"], ["+", "-"], ""),
        (["Health, Safety", "Pay"], ["Health, Safety", "Pay"], "as one label"),
        (["Health, Safety", "Health", "Pay"], ["Health, Safety", "Health", "Pay"], "as one label"),
        (["good, a", "good, b", "bad, a", "bad, b"], ["good, a", "good, b", "bad, a", "bad, b"], "as one label"),
        (["0,5", "1", "1,5"], ["0,5", "1", "1,5"], "as one label"),
        (["4,27", "3"], [("4", "27"), ("3",)], "as several labels"),
        (["a; b", "a", "b"], [("a", "b"), ("a",), ("b",)], "as several labels"),
        (["a|b", "b|c", "c|a"], [("a", "b"), ("b", "c"), ("c", "a")], "as several labels"),
        (["['a b', 'c']", "['c' 'd']", "[]"], [("a b", "c"), ("c", "d"), ()], ""),
        (["[spam]", "[ham]"], ["[spam]", "[ham]"], ""),
    ],
)
def test_label_cells(read, write, cells, labels, notice):
    corpus, notices = read(write(labelled(cells)))
    assert (corpus.labels, corpus.multi_label) == (labels, isinstance(labels[0], tuple))
    assert notice in notices if notice else not notices


@pytest.mark.parametrize("mark", ["NA", "n/a", "?", "uncoded"])
def test_a_mark_for_no_label_among_words_is_a_question(read, write, mark):
    path = write(labelled(["EU", mark, "Asia"]))
    with pytest.raises(InputError) as error:
        read(path)
    assert f"`missing_label={mark!r}`" in str(error.value) and f"`keep_label={mark!r}`" in str(error.value)
    assert read(path, missing_label=mark)[0].labels == ["EU", "Asia"]
    assert read(path, keep_label=[mark])[0].labels == ["EU", mark, "Asia"]


def test_a_kept_label_is_not_merged(read, write):
    assert read(write(labelled(["A", "a", "A"])), keep_label=["A", "a"])[0].labels == ["A", "a", "A"]


def test_utf8_with_a_damaged_byte_is_not_read_as_another_script(read, write):
    content = "text,label\n" + "Schöne Grüße für alle Gäste aus München,a\nÄrger über größere Mängel,b\n" * 20
    damaged = content.encode() + b"so \xa0 ist es,a\n"
    with pytest.raises(InputError, match="damaged byte"):
        read(write(damaged))
    assert read(write(b"\xef\xbb\xbf" + damaged))[0].texts[1] == "Ärger über größere Mängel"


def test_a_columns_name_keeps_its_inner_spaces(read, write):
    assert read(write("my  text,label\nsome words here,a\nmore words there,b\n"))[0].text_columns == ("my  text",)


def test_the_label_separator_overrides_the_guess(read, write):
    assert read(write(labelled(["4,27", "3"])), label_separator="none")[0].labels == ["4,27", "3"]
    assert read(write(labelled(["a b", "c"])), label_separator="space")[0].labels == [("a", "b"), ("c",)]


def test_labels_of_mixed_types_become_strings(read, write):
    records = [{"text": f"t{number}", "label": label} for number, label in enumerate([1, "1", 1.0, "other"])]
    assert read(write(json.dumps(records), "data.json"))[0].labels == ["1", "1", "1", "other"]


def test_a_column_of_dashes_holds_no_labels(read, write):
    with pytest.raises(InputError, match="no row has a label"):
        read(write(labelled(["-", "-", "-"])))


def test_texts_that_look_like_gaps_stay(read, write):
    texts = ["NA", "null", "None", "nan", "0"]
    assert read(write(delimited([HEADER, *((text, "pos") for text in texts)])))[0].texts == texts


def test_conflicts_are_reported_and_kept(read, write):
    corpus, notices = read(write(f"{CSV}{TEXTS[0]},pos\n{TEXTS[1]},pos\n"))
    assert len(corpus) == 10
    assert "1 text repeated" in notices
    assert "'neg' in line 2 and 'pos' in line 10" in notices


def test_several_files_are_matched_by_column_name(read, write):
    paths = [write(CSV, "a.csv"), write(table("Label,id,TEXT", "LnT") + ",9,Late\n", "b.csv")]
    corpus, notices = read(paths, group_by_file=True)
    assert (corpus.texts, corpus.labels) == (TEXTS * 2, LABELS * 2)
    assert corpus.groups == [str(paths[0])] * 8 + [str(paths[1])] * 8
    assert "b.csv: left out 1 row (line 10)" in notices


def test_files_with_other_columns_are_refused(read, write):
    with pytest.raises(InputError, match="need the same columns"):
        read([write(CSV, "a.csv"), write(table("text,region", "Tc"), "b.csv")])


def test_a_group_column_is_no_candidate_for_the_label(read, write):
    corpus, _ = read(write(table("region,vote,text", "cLT")), group="region")
    assert (corpus.groups, corpus.labels) == (VALUES["c"], LABELS)


@pytest.mark.parametrize("name", ["label", "category"])
def test_the_evident_label_is_refused_as_the_group(read, write, name):
    path = write(table(f"region,{name},text", "cLT"))
    with pytest.raises(InputError, match=f"'{name}' seems to hold the labels"):
        read(path, group=name)
    assert read(path, label="region", group=name)[0].groups == LABELS


def test_a_file_for_each_label(read, write):
    paths = [write("Cold soup\nLate bill\n", "bad.txt"), write("Kind staff\n", "reviews.good")]
    assert read(paths, label_by_file=True)[0].labels == ["bad", "bad", "reviews.good"]


def test_a_files_label_is_its_name_without_any_extension_that_we_read(read, write):
    paths = [write(bz2.compress(b"Win money now"), "spam.txt.bz2"), write('{"text": "See you soon"}', "ham.ndjson")]
    assert read(paths, label_by_file=True)[0].labels == ["spam", "ham"]


def test_a_folder_of_tables_may_be_in_any_format(read, write):
    assert read(write(CSV.replace(",", "\t"), "parts/one.tab").parent)[0].texts == TEXTS


@pytest.mark.parametrize("slip", ["pos.", "ｐｏｓ", "Pos. "])
def test_a_slip_in_typing_a_label_makes_no_new_class(read, write, slip):
    corpus, notices = read(write(f"{CSV}One more visit,{slip}\n"))
    assert corpus.labels == [*LABELS, "pos"]
    assert f"'pos' = {slip!r}" in notices


def test_other_punctuation_tells_labels_apart(read, write):
    labels = ["C", "C++", "C#", "C?", "1.1", "11", "..", "..."]
    assert read(write(delimited([HEADER, *zip(TEXTS, labels, strict=True)])))[0].labels == labels


def test_infinity_among_numbers_is_no_label(read, write):
    records = [json.dumps({"text": text, "label": label}) for text, label in zip(TEXTS, [0, 1, 1e999], strict=False)]
    corpus, _ = read(write("\n".join(records), "data.jsonl"))
    assert (corpus.labels, corpus.skipped) == ([0, 1], {"no label": 1})


def test_fasttext_below_a_title_and_its_marks_in_a_table(read, write):
    corpus, notices = read(write("My visits\n" + "".join(f"__label__{b} {a}\n" for a, b in ROWS), "data.txt"))
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)
    assert "(line 1) with no label" in notices
    corpus, _ = read(write("label,text\n" + "".join(f"__label__{b},{a}\n" for a, b in ROWS)))
    assert (corpus.texts, corpus.sources[0].format) == (TEXTS, "csv")
