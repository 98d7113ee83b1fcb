import argparse
import io
import json
import sys

import openpyxl
import pytest

from gpboolean import InputError
from gpboolean.cli.data import add_data_arguments, read_data, read_unlabelled
from tests.corpus.samples import CSV, ROWS, TEXTS, delimited, joined

MORE = ["Cold, late and dear", "A fine meal in a café", "Never again, thank you; never", "Kind people all round"]
LINES = "\n".join(MORE)
JSON_LINES = "".join(json.dumps({"text": text, "label": {"odd": [1]}}) + "\n" for text in MORE)


def workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


DATA = {
    "plain": ("data.csv", CSV, []),
    "all given": ("data.csv", CSV, ["--format=csv", "--delimiter=comma", "--header", "--text=text", "--label=label"]),
    "rare delimiter": ("data.txt", joined([["said", "label"], *ROWS], "@"), ["--delimiter", "@", "--text", "said"]),
    "no header": ("data.csv", delimited(row[::-1] for row in ROWS), ["--no-header", "--delimiter", ",", "--text", "2"]),
    "legacy": ("data.csv", CSV, ["--encoding", "cp1252"]),
    "sheet": ("data.xlsx", workbook(Coded=[["text", "label"], *ROWS]), ["--sheet", "Coded"]),
    "lines": ("good.txt", "\n".join(TEXTS), ["--format", "lines", "--label-by-file"]),
}
EXTRA = {
    "more.txt": LINES,
    "more.jsonl": JSON_LINES,
    "more.tsv": delimited([["id", "text"], *enumerate(MORE)], delimiter="\t"),
    "more.xlsx": workbook(Rest=[["text"], *([text] for text in MORE)]),
}


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, content):
    with open(name, "wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
    return name


def parse(name, content, flags):
    parser = argparse.ArgumentParser()
    add_data_arguments(parser)
    return parser.parse_args([write(name, content), *flags])


def unlabelled(data, *paths):
    arguments = parse(*data)
    return read_unlabelled(arguments, paths, read_data(arguments))


def test_the_summary_counts_unlabelled_rows_that_will_be_used(capsys, recwarn):
    corpus = read_data(parse("data.csv", CSV + "One more,\nAnd another,\n", []), keep_unlabelled=True)
    assert corpus.unlabelled == ["One more", "And another"]
    assert "Read 8 labelled documents and 2 without a label from data.csv: text from" in capsys.readouterr().err
    assert not recwarn


@pytest.mark.parametrize("name", EXTRA)
@pytest.mark.parametrize("data", DATA)
def test_the_options_of_data_do_not_break_another_shape(data, name):
    assert unlabelled(DATA[data], write(name, EXTRA[name])) == MORE


def test_they_apply_to_the_same_shape(capsys):
    path = write("more.dat", joined([["text", "said"], *(["Some other words here", text] for text in MORE)], "@"))
    assert unlabelled(DATA["rare delimiter"], path) == MORE
    assert "Read 4 unlabelled documents from more.dat: text from 'said'." in capsys.readouterr().err
    assert unlabelled(DATA["legacy"], write("more.txt", LINES.encode("cp1252"))) == MORE


def test_several_inputs_and_a_pipe_are_read_in_order(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(LINES.encode())))
    assert unlabelled(DATA["all given"], write("more.csv", CSV), "-") == TEXTS + MORE


def test_several_text_columns_are_joined():
    rows = [["title", "abstract", "label"], *(["A title", *row] for row in ROWS)]
    data = ("data.csv", delimited(rows), ["--text", "title", "--text", "abstract"])
    assert unlabelled(data, write("more.csv", "abstract,title\nThe rest of it,A start\n")) == [
        "A start\n\nThe rest of it"
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,label\n", "has no texts"),
        (delimited([["question", "answer"], *zip(TEXTS, TEXTS[::-1], strict=True)]), "Name that column 'text'"),
    ],
)
def test_a_file_without_evident_texts_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        unlabelled(DATA["plain"], write("more.csv", content))
