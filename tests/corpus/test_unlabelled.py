"""Tables in which few rows have a label."""

import json
import pickle

import openpyxl
import pytest

from gpboolean import Corpus
from tests.corpus.samples import CSV, LABELS, TEXTS, delimited

N_ROWS = 5_000
LABELLED = {"first": range(200), "scattered": range(37, N_ROWS, 50)}


def save(write, header, rows, kind):
    if kind == "csv":
        return write(delimited([header, *rows]))
    if kind == "xlsx":
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in [header, *rows]:
            sheet.append(row)
        path = write("", "data.xlsx")
        book.save(path)
        return path
    records = [dict(zip(header, row, strict=True)) for row in rows]
    for record in records:
        if record[header[-1]] is None and kind == "missing":
            del record[header[-1]]
        elif record[header[-1]] is None and kind == "empty":
            record[header[-1]] = ""
    return write("".join(json.dumps(record) + "\n" for record in records), "data.jsonl")


@pytest.mark.parametrize("kind", ["csv", "xlsx", "missing", "null", "empty"])
@pytest.mark.parametrize("pattern", LABELLED)
@pytest.mark.parametrize(
    ("header", "n_classes"),
    [(["text", "label"], 3), (["Complaint", "Team"], 77), (["id", "channel", "text", "intent"], 77)],
)
def test_a_table_with_few_labels_is_read(read, write, header, n_classes, pattern, kind):
    texts = [f"{TEXTS[row % 8]}, visit {row}" for row in range(N_ROWS)]
    labels = {row: f"class_{row % n_classes}" for row in LABELLED[pattern]}
    rows = [[row, ["web", "app"][row % 2], text, labels.get(row)][-len(header) :] for row, text in enumerate(texts)]
    corpus, notices = read(save(write, header, rows, kind), keep_unlabelled=True)
    assert (*corpus.text_columns, corpus.label_column) == tuple(header[-2:])
    assert corpus.labels == list(labels.values())
    assert corpus.texts == [texts[row] for row in labels]
    assert corpus.unlabelled == [text for row, text in enumerate(texts) if row not in labels]
    assert "left out" not in notices
    assert not corpus.skipped


def test_unlabelled_rows_may_lack_their_last_delimiter(read, write):
    texts = [f"{text}, they said" for text in TEXTS * 10]
    corpus, _ = read(write(CSV + delimited([text] for text in texts)))
    assert (corpus.labels, corpus.unlabelled) == (LABELS, texts)


def test_unlabelled_rows_are_reported_unless_they_will_be_used(read, write):
    corpus, notices = read(write(CSV + "No label here,\n"))
    assert (corpus.unlabelled, corpus.skipped) == (["No label here"], {"no label": 1})
    assert "left out 1 row (line 10) with no label" in notices


def test_a_pickle_without_the_field_loads():
    old = Corpus(TEXTS, LABELS)
    del old.__dict__["unlabelled"]
    assert pickle.loads(pickle.dumps(old)) == Corpus(TEXTS, LABELS)
