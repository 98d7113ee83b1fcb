"""Random tables, written in every dialect and format, come back as they were."""

import csv
import gzip
import json

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from gpboolean import InputError
from gpboolean.corpus import json as json_reader
from gpboolean.corpus.formats import open_tables
from gpboolean.corpus.options import Options
from tests.corpus.samples import ROWS, delimited, joined

WORDS = ["good", "café", "NA", "null", "好吃", "it's", "5", "text", "=1+1", "#tag", "a\x85b", "a\u2028b", "C:\\dir"]
MARKS = [" ", " ", ", ", ",", ";", "|", '"', ' "', '" ', "'", "\t", "\n", "\r\n", "\n\n"]


def texts(marks=MARKS):
    pieces = st.lists(st.sampled_from(WORDS + marks), min_size=1, max_size=8)
    return pieces.map("".join).map(str.strip).filter(bool)


def tables(marks=MARKS, least=1):
    return st.lists(st.tuples(texts(marks), st.sampled_from(["pos", "neg"])), min_size=least, max_size=12)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


def has_lines_like_rows(rows):
    """Between tabs, such a text is also two rows with a stray quote each."""
    return any("\t" in text and "\n" in text for text, _ in rows)


def pairs(corpus):
    return list(zip(corpus.texts, corpus.labels, strict=True))


@given(
    rows=tables(),
    delimiter=st.sampled_from(",\t;|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"]),
    order=st.permutations([0, 1, 2]),
    title=st.sampled_from(["", "Survey of May, 2020\n\n", "# exported\n# by hand\n"]),
    pack=st.sampled_from([bytes, gzip.compress]),
)
def test_a_table_with_a_header(read, folder, rows, delimiter, quoting, line_end, encoding, order, title, pack):
    assume(delimiter != "\t" or not has_lines_like_rows(rows))
    cells = [("text", "label", "id")] + [(*row, str(number)) for number, row in enumerate(rows)]
    lines = [delimited([[row[at] for at in order]], delimiter=delimiter, quoting=quoting) for row in cells]
    content = title + "".join(line[:-1] + line_end for line in lines)
    (folder / "data.csv").write_bytes(pack(content.encode(encoding)))
    assert pairs(read(folder / "data.csv")[0]) == rows


@given(
    rows=tables(), delimiter=st.sampled_from(",\t;|"), label_first=st.booleans(), suffix=st.sampled_from(["csv", "txt"])
)
def test_a_table_with_no_header(read, folder, rows, delimiter, label_first, suffix):
    assume(rows[0][0] != "text")
    assume(delimiter != "\t" or not has_lines_like_rows(rows))
    rows = rows + [tuple(row) for row in ROWS]
    path = folder / f"data.{suffix}"
    path.write_bytes(delimited([row[::-1] if label_first else row for row in rows], delimiter=delimiter).encode())
    corpus, _ = read(path, text=1 + label_first)
    assert pairs(corpus) == rows


@given(rows=tables([" ", ", ", '"', ' "', "'"]), label_first=st.booleans())
def test_tabs_with_quotes_as_text_lose_no_row_and_no_word(read, folder, rows, label_first):
    rows = rows + [tuple(row) for row in ROWS]
    cells = [row[::-1] if label_first else row for row in [("text", "label"), *rows]]
    (folder / "data.tsv").write_bytes(joined(cells, "\t").encode())
    assert pairs(read(folder / "data.tsv", quote="none")[0]) == rows
    # A cell that is wholly inside quotes can be read either way.
    bare = str.maketrans("", "", "\"' ")
    found = [(text.translate(bare), label) for text, label in pairs(read(folder / "data.tsv")[0])]
    assert [row for row in found if row[0]] == [
        (text.translate(bare), label) for text, label in rows if text.translate(bare)
    ]


@given(
    cells=st.lists(
        st.lists(st.text(",;|\t\"' \\ab\r\n", max_size=6).map("x".__add__), min_size=3, max_size=3), max_size=6
    ),
    delimiter=st.sampled_from(",\t;|@"),
    quote=st.sampled_from("\"'"),
)
def test_every_cell_is_exact_when_the_dialect_is_given(folder, cells, delimiter, quote):
    content = delimited([["a", "b", "c"], *cells], delimiter=delimiter, quotechar=quote, lineterminator="\r\n")
    (folder / "data.csv").write_bytes(content.encode())
    tables = open_tables(folder / "data.csv", Options(delimiter=delimiter, quote=quote, header=True))
    assert [row for table in tables for _, row in table.rows] == cells


@given(
    rows=tables(),
    array=st.booleans(),
    indent=st.sampled_from([None, 2]),
    escape=st.booleans(),
    window=st.integers(1, 40),
)
def test_json_wherever_the_window_ends(read, folder, rows, array, indent, escape, window):
    objects = [{"text": text, "label": label, "seen": [True, None, -1.5e10]} for text, label in rows]
    values = [objects] if array else objects
    content = "\n".join(json.dumps(value, indent=indent, ensure_ascii=escape) for value in values)
    (folder / "data.json").write_bytes(content.encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_reader, "_WINDOW_CHARACTERS", window)
        assert pairs(read(folder / "data.json")[0]) == rows


@given(rows=tables())
def test_arff(read, folder, rows):
    escapes = str.maketrans({"\\": r"\\", "'": r"\'", '"': r"\"", "\n": r"\n", "\r": r"\r", "\t": r"\t"})
    lines = [f"'{text.translate(escapes)}', {label}\n" for text, label in rows]
    head = "% about\n@RELATION r\n@attribute 'the words' string\n@attribute verdict {pos, neg}\n@data\n"
    (folder / "data.arff").write_bytes((head + "".join(lines)).encode())
    assert pairs(read(folder / "data.arff", text=1)[0]) == rows


@given(
    content=st.lists(
        st.sampled_from([*WORDS, *MARKS, "label", "{", "}", "[", "]", ":", "__label__", "\0", "\r"]), max_size=25
    ),
    suffix=st.sampled_from(["csv", "txt", "json", "arff", "xlsx"]),
)
def test_any_text_is_read_or_refused_with_a_message(read, folder, content, suffix):
    path = folder / f"data.{suffix}"
    path.write_bytes("".join(content).encode())
    try:
        corpus, _ = read(path)
    except InputError as error:
        assert path.name in str(error)
    else:
        assert len(corpus.texts) == len(corpus.labels) > 0
