import csv

import pytest

from gpboolean import InputError
from gpboolean.corpus import files
from tests.corpus.samples import BODY, CSV, HEADER, LABELS, ROWS, TEXTS, delimited, joined

# Longer than the samples from which the dialect and the columns are guessed.
MANY = [[f"{text} on visit {visit}", label] for visit in range(900) for text, label in ROWS]


@pytest.mark.parametrize(
    "content",
    [
        CSV.rstrip("\n"),
        CSV + "\n\n,\n,\n",
        "\n\n" + CSV.replace("\n", "\n  \n", 2),
        "  TEXT , Label \n" + BODY,
        CSV.replace(",", ", "),
        CSV.replace("\n", ",,\n"),
        "text,label\n" + BODY.replace("\n", ",\n"),
        joined([["", *row] for row in [HEADER, *ROWS]]),
        joined([HEADER] + [[str(number), *row] for number, row in enumerate(ROWS)]),
        joined([[f'"{cell}"' for cell in row] for row in [HEADER, *ROWS]], ", "),
        delimited([HEADER, *ROWS], quotechar="'", quoting=csv.QUOTE_ALL),
        BODY,
    ],
)
def test_tidy_files_are_read_without_a_notice(read, write, content):
    corpus, notices = read(write(content))
    assert (corpus.texts, corpus.labels, notices) == (TEXTS, LABELS, "")


@pytest.mark.parametrize(
    "content",
    [
        "Guest comments,\n,\n" + CSV,
        "Comments from May, June, July and August\n" + CSV,
        "Title,Guest comments\nExported,2020-01-01\n" + CSV,
        "Exported,2020-01-01\n\nWhat they wrote,Verdict\n" + BODY,
        "sep=;\n" + CSV.replace(",", ";"),
        "```csv\n" + CSV + "```\n",
        "Guest comments\n\n" + BODY,
        "Guest comments\nv1,v2\n" + BODY,
    ],
)
def test_rows_above_the_table_are_skipped_with_a_notice(read, write, content):
    corpus, notices = read(write(content))
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)
    assert "above the table" in notices


@pytest.mark.parametrize("header", ["v1,v2", "0,1", "Kommentar,Urteil", "How was your meal?,Verdict"])
def test_an_unfamiliar_header_is_found_and_the_guess_is_told(read, write, header):
    corpus, notices = read(write(f"{header}\n{BODY}"))
    assert corpus.texts == TEXTS
    assert "header=False" in notices


@pytest.mark.parametrize("header", ["comment,Verdict", "Please describe your whole visit in your own words,Category"])
def test_one_familiar_name_makes_a_header(read, write, header):
    corpus, notices = read(write(f"{header}\n{BODY}"))
    assert (corpus.texts, notices) == (TEXTS, "")


def test_an_index_without_a_name_beside_one_column(read, write):
    assert read(write(delimited([["", "comment"], *enumerate(TEXTS)])), need_labels=False)[0].texts == TEXTS


def test_a_first_row_with_two_readings_is_refused_with_both_options(read, write):
    path = write(f"What the guest wrote,Verdict\n{BODY}")
    with pytest.raises(InputError, match="line 1 could be.*`header=True`.*`header=False`"):
        read(path)
    assert read(path, header=True)[0].labels == LABELS
    assert read(path, header=False)[0].labels == ["Verdict", *LABELS]


def test_a_first_sentence_is_data_even_with_a_label_of_its_own(read, write):
    body = delimited([f"{text}.", label] for text, label in ROWS)
    assert read(write(f"So so.,mixed\n{body}"))[0].labels == ["mixed", *LABELS]


@pytest.mark.parametrize("first", ["review", "Great", "NA", "42"])
def test_a_short_first_text_is_not_a_header(read, write, first):
    assert read(write(f"{first},pos\n{BODY}"))[0].texts == [first, *TEXTS]


def test_labelled_rows_are_never_taken_for_titles(read, write):
    assert read(write(f"#tag,pos\ntext,pos\n{BODY}"))[0].texts == ["#tag", "text", *TEXTS]


def test_a_header_stays_one_when_its_names_are_also_values(read, write):
    corpus, notices = read(write("text,spam\ntext,spam2\n" + BODY.replace("neg", "spam")))
    assert (corpus.label_column, len(corpus)) == ("spam", 9)
    assert "header=False" in notices


def test_header_options_override_the_guess(read, write):
    assert read(write(CSV), header=False)[0].texts == ["text", *TEXTS]
    assert read(write(BODY), header=True)[0].texts == TEXTS[1:]


@pytest.mark.parametrize("before", [ROWS, MANY], ids=["early", "late"])
@pytest.mark.parametrize(
    ("delimiter", "closing"),
    [("\t", 'the screen is 5"'), *((mark, end) for mark in "\t," for end in ('so "called" chef', "no quote at all"))],
)
def test_a_stray_quote_swallows_no_rows(read, write, delimiter, before, closing):
    rows = [*before, ['"Never again', "neg"], *ROWS, [closing, "pos"], *ROWS]
    corpus, _ = read(write(joined(rows, delimiter)))
    assert [list(row) for row in zip(corpus.texts, corpus.labels, strict=True)] == rows


def test_quotes_that_first_quote_late_in_the_file(read, write):
    text = 'tab\there, and\ta "line"\nmore'
    assert read(write(delimited([*MANY, [text, "pos"]], delimiter="\t")))[0].texts[-1] == text


def test_indented_lines_in_a_quoted_cell_are_not_rows(read, write):
    code = "def f():\n\tx = 1\n\treturn x"
    rows = [["label", "text"], ["pos", code], *(row[::-1] for row in ROWS)]
    assert read(write(delimited(rows, delimiter="\t")))[0].texts == [code, *TEXTS]


@pytest.mark.parametrize(
    ("line", "text"),
    [
        (r'"She said \"no, thanks\" twice",neg', 'She said "no, thanks" twice'),
        ('"Fresh" it was not,neg', '"Fresh" it was not'),
        ('"She said "no" twice, loudly",neg', '"She said "no" twice, loudly"'),
        ("Cold, late, and dear,neg", "Cold, late, and dear"),
    ],
)
def test_rows_written_by_hand(read, write, line, text):
    corpus, _ = read(write(f"{CSV}{line}\n"))
    assert (corpus.texts, corpus.labels) == ([*TEXTS, text], [*LABELS, "neg"])


def test_unquoted_commas_in_most_rows(read, write):
    texts = [text.replace(" ", ", ", 1 + number % 2) for number, text in enumerate(TEXTS)]
    corpus, notices = read(write("label,text\n" + joined(zip(LABELS, texts, strict=True))))
    assert corpus.texts == texts
    assert "8 rows" in notices


def test_a_row_that_cannot_be_mended_is_refused_by_its_line(read, write):
    with pytest.raises(InputError, match="line 10: 3 cells where the table has 2"):
        read(write(CSV + "cold,late,neg\n"))


@pytest.mark.parametrize("end", ['"It was', '"It was\nso'])
def test_a_file_cut_inside_a_quote_is_refused(read, write, end):
    with pytest.raises(InputError, match="line 11: a quote is not closed.*cut off"):
        read(write(f'{CSV}"Cold,late",neg\n{end}'))


def test_a_file_cut_inside_a_text_gets_a_notice(read, write):
    assert "cut off" in read(write(CSV[:-12]))[1]


def test_rows_may_leave_out_their_last_cells(read, write):
    corpus, notices = read(write("text,label,notes\n" + BODY))
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)
    assert "too few cells in 8 rows" in notices


def test_line_numbers_count_the_lines_inside_texts(read, write):
    corpus, notices = read(write('text,label\n"one\ntwo",pos\n\n,neg\nno label here,\n' + BODY))
    assert corpus.skipped == {"no text": 1, "no label": 1}
    assert "1 row (line 5) with no text" in notices
    assert "1 row (line 6) with no label" in notices


def test_files_joined_end_to_end(read, write):
    corpus, notices = read(write(f"\ufeff{CSV}\ufeff{CSV}"))
    assert corpus.labels == LABELS * 2
    assert "(line 10) with the column names again" in notices


@pytest.mark.parametrize(("option", "mark"), [("space", " "), ("|||", "|||"), ("@", "@"), ("\\t", "\t")])
def test_other_delimiters_by_option(read, write, option, mark):
    corpus, _ = read(write(joined((row[::-1] for row in ROWS), mark), "data.txt"), delimiter=option)
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)


def test_a_very_long_cell(read, write):
    text = "word, " * 200_000 + "end"
    assert read(write(delimited([HEADER, [text, "pos"], *ROWS])))[0].texts == [text, *TEXTS]


@pytest.mark.parametrize("lines", [20_000, 100_000])
def test_a_first_text_of_more_lines_than_the_sample(read, write, lines):
    text = "one, two or three\n" * lines + "end"
    assert read(write(delimited([HEADER, [text, "pos"], *ROWS])))[0].texts == [text, *TEXTS]


def test_a_record_past_the_limit(read, write, monkeypatch):
    monkeypatch.setattr(files, "MAX_RECORD_CHARACTERS", 1000)
    with pytest.raises(InputError, match="line 10: a record is longer than the limit of 1,000"):
        read(write(CSV + "x" * 2000 + ",pos\n"))


@pytest.mark.parametrize(
    "lines",
    [
        ["Cold soup, late bill"],
        ["It costs 1,000 dollars"],
        ["Cold soup, late bill", "Kind staff, fresh bread", "Loud room, bad view"],
        ["Question, why so dear", "Kind staff", '"Never again', "Loud room; bad view"],
        ["Great review", "好吃,很快", "太慢,凉了"],
    ],
)
def test_prose_is_not_taken_for_columns(read, write, lines):
    assert read(write("\n".join(lines), "data.txt"), need_labels=False)[0].texts == lines


@pytest.mark.parametrize("body", ['"Cold, late"\n"Kind, quick"\n', "Cold, late\nKind, quick\n"])
def test_a_csv_of_one_column(read, write, body):
    assert read(write("text\n" + body), need_labels=False)[0].texts == ["Cold, late", "Kind, quick"]


@pytest.mark.parametrize("title", ["", "Guest comments\n\n"])
@pytest.mark.parametrize("delimiter", ",;\t|")
def test_valid_quotes_are_not_taken_for_another_dialect(read, write, delimiter, title):
    texts = ["'Cold', he said; twice", 'C:\\"dir"|x', 'A \\"fresh\\" fish', "So sad :\\", *TEXTS]
    content = title + delimited([HEADER, *([text, "pos"] for text in texts)], delimiter=delimiter)
    assert read(write(content))[0].texts == texts


def test_backslash_escapes_that_start_late(read, write):
    rows = [*MANY[:1000], ['A "fresh" fish', "neg"], *ROWS]
    corpus, notices = read(write(delimited(rows, quoting=csv.QUOTE_ALL, doublequote=False, escapechar="\\")))
    assert (corpus.texts, notices) == ([text for text, _ in rows], "")


@pytest.mark.parametrize("first", ["好吃" * 2000 + ";很快", "It's cold; it's late"], ids=["unspaced", "apostrophes"])
def test_single_quotes(read, write, first):
    rows = [[first, "pos"], *ROWS]
    corpus, notices = read(write(delimited(rows, delimiter=";", quotechar="'")))
    assert (corpus.texts, corpus.sources[0].quote, notices) == ([text for text, _ in rows], "'", "")
