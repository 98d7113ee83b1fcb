import bz2
import gzip
import io
import json
import lzma
import random
import sys
import zipfile

import openpyxl
import pytest

from gpboolean import InputError
from gpboolean.corpus import files
from tests.corpus.samples import CSV, HEADER, LABELS, ROWS, TEXTS

RECORDS = [{"text": text, "label": label} for text, label in ROWS]


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def ods(rows, extra=""):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    body = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in rows)
    prefixes = ("office", "table", "text")
    spaces = " ".join(f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in prefixes)
    sheet = f'<office:spreadsheet><table:table table:name="Data">{body}{extra}</table:table></office:spreadsheet>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<office:document-content {spaces}><office:body>{sheet}</office:body>"
            "</office:document-content>",
        }
    )


def repeated_ods_cell(rows, columns, text=""):
    value = f' office:value-type="string"><text:p>{text}</text:p></table:table-cell>' if text else "/>"
    cell = f'<table:table-cell table:number-columns-repeated="{columns}"{value}'
    return f'<table:table-row table:number-rows-repeated="{rows}">{cell}</table:table-row>'


def workbook_with_a_cell_at(place):
    book = openpyxl.load_workbook(io.BytesIO(workbook(Sheet=[HEADER, *ROWS])))
    book.active[place] = "stray"
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


SAVED = {
    "lines.jsonl": json_lines(RECORDS),
    "commented.jsonl": "// exported\n\n" + json_lines(RECORDS).replace("\n", ",\r"),
    "array.json": json.dumps(RECORDS, indent=1),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
    "columns.json": json.dumps({"text": TEXTS, "label": LABELS}),
    "pandas.json": json.dumps({"text": dict(enumerate(TEXTS)), "label": dict(enumerate(LABELS))}),
    "split.json": json.dumps({"columns": HEADER, "index": list(range(8)), "data": ROWS}),
    "keyed.json": json.dumps({f"r{number}": record for number, record in enumerate(RECORDS)}),
    "pairs.json": json.dumps(ROWS),
    "pairs.jsonl": json_lines([HEADER, *ROWS]),
    "nested.jsonl": json_lines({"data": {"text": text}, "meta": {"label": [label]}} for text, label in ROWS),
    "tokens.jsonl": json_lines({"tokens": text.split(), "label": label} for text, label in ROWS),
    "cats.jsonl": json_lines({"text": text, "cats": {"pos": 0.0, "neg": 0.0, label: 1.0}} for text, label in ROWS),
    "spacy.json": json.dumps([[text, {"cats": {"pos": False, "neg": False, label: True}}] for text, label in ROWS]),
    "fast.txt": "".join(f"__label__{label} {text}\n" for text, label in ROWS),
    "comma.train": "".join(f"__label__{label} , {text}\n" for text, label in ROWS),
    "last.txt": "".join(f"{text} __label__{label}\n" for text, label in ROWS),
    "sparse.arff": "@relation r\n@attribute a string\n@attribute b {neg,pos}\n@data\n"
    + "".join(f"{{0 '{text}'{', 1 pos' * (label == 'pos')}}}\n" for text, label in ROWS),
    "data.csv.gz": gzip.compress(CSV.encode()),
    "data.csv.bz2": bz2.compress(CSV.encode()),
    "data.jsonl.xz": lzma.compress(json_lines(RECORDS).encode()),
    "data.zip": zipped({"inner/data.csv": CSV, "__MACOSX/._data.csv": "x"}),
    "book.xlsx": workbook(Sheet=[HEADER, *ROWS]),
    "offset.xlsx": workbook(Sheet=[["Guests"], [], *([None, *row] for row in [HEADER, *ROWS])]),
    "book.ods": ods([HEADER, *ROWS], extra=repeated_ods_cell(1_048_000, 16_384)),
    "book_named_wrongly.csv": workbook(Sheet=[HEADER, *ROWS]),
    "csv_named_wrongly.xlsx": CSV,
}


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize("piped", [False, True])
def test_every_format_from_a_file_and_from_standard_input(read, write, monkeypatch, name, piped):
    path = write(SAVED[name], name)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    corpus, _ = read("-" if piped else path)
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)


REFUSED = {
    "empty.csv": (b"", "is empty"),
    "blank.csv": ("\ufeff \n\n", "is empty"),
    "header.csv": ("text,label\n", "no rows of data"),
    "noise.csv": (random.Random(0).randbytes(4000), "binary"),
    "paper.pdf": (b"%PDF-1.7\n", "binary"),
    "old.xls": (b"\xd0\xcf\x11\xe0" + bytes(100), "as plain xlsx"),
    "cut.csv.gz": (SAVED["data.csv.gz"][:-20], "cut off"),
    "bad.csv.bz2": (SAVED["data.csv.bz2"][:30] + bytes(200), "damaged"),
    "cut.xlsx": (SAVED["book.xlsx"][:-200], "cut off"),
    "hollow.xlsx": (zipped({"[Content_Types].xml": "<", "xl/workbook.xml": ""}), "not a sound workbook"),
    "blank.xlsx": (workbook(Sheet=[]), "is empty"),
    "far.xlsx": (workbook_with_a_cell_at("CA1000000"), "1,000,000 rows by 79 columns"),
    "far.ods": (ods([HEADER], extra=repeated_ods_cell(90_000, 1_000, "x")), "limit of 20,000,000 cells"),
    "repeats.ods": (ods([HEADER], extra=repeated_ods_cell(10_000, 100, "x" * 1_000)), "limit of 256 MiB"),
    "repeats.xlsx": (
        zipped(
            {
                "xl/workbook.xml": "",
                "xl/sharedStrings.xml": f"<sst><si><t>{'x' * 100_000}</t></si></sst>",
                "xl/worksheets/sheet1.xml": '<row><c t="s"><v>0</v></c></row>' * 3_000,
            }
        ),
        "limit of 256 MiB",
    ),
    "two.zip": (zipped({"train.csv": CSV, "test.csv": CSV}), "several files"),
    "cut.jsonl": (SAVED["lines.jsonl"][:-9], "line 8.*cut off"),
    "cut.json": (json.dumps(RECORDS)[:-1], "cut off"),
    "broken.jsonl": (SAVED["lines.jsonl"].replace('"label"', "label", 1), "line 1.*not valid JSON"),
    "none.json": ("[]", "no records"),
    "splits.json": (json.dumps({"train": RECORDS, "test": RECORDS}), "'train', 'test'"),
    "deep.jsonl": ('{"text": "a", "x": ' + "[" * 150 + "]" * 150 + "}", "limit of 100 levels"),
    "deeper.json": ("[" * 100_000, "limit of 100 levels"),
    "python.txt": ("\n".join(map(repr, RECORDS)), "json.dumps"),
    "page.csv": ("<!DOCTYPE html>\n<p>Not found</p>", "markup"),
    "pointer.csv": ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    "cut.arff": ("@relation r\n@attribute a string\n@attribute b {x,y}\n@data\n'one',x\n'tw", "line 6"),
    "plain.txt": ("\n".join(TEXTS), "no labels"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusals_name_the_file_and_the_cause(read, write, name):
    content, cause = REFUSED[name]
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(write(content, name))


def test_a_missing_file(read, tmp_path):
    with pytest.raises(InputError, match="no file"):
        read(tmp_path / "absent.csv")


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped({"data.csv": content})])
def test_the_limit_on_unpacked_size(read, write, monkeypatch, pack):
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(InputError, match="limit of 1 MiB and 100 times"):
        read(write(pack(b"a" * 2**21)))


def test_the_limit_on_a_record_is_not_a_limit_on_an_array(read, write, monkeypatch):
    monkeypatch.setattr(files, "MAX_RECORD_CHARACTERS", 200)
    assert read(write(json.dumps(RECORDS), "data.json"))[0].texts == TEXTS
    with pytest.raises(InputError, match="limit of 200 characters"):
        read(write(json.dumps([{"text": "a" * 500}]), "data.json"))


def test_an_array_may_hold_what_python_writes_for_a_missing_value(read, write):
    corpus, notices = read(write(json.dumps([*RECORDS, {"text": "Unread", "label": float("nan")}], indent=0), "a.json"))
    assert corpus.labels == LABELS
    assert "(line 34) with no label" in notices


def test_json_labels_keep_their_type_and_gaps_are_reported(read, write):
    content = (
        '{"text": "a", "label": 1}\n\n{"text": null, "label": 0}\n{"text": "c", "label": NaN}\n{"text": 4, "label": 0}'
    )
    corpus, notices = read(write(content, "data.jsonl"))
    assert (corpus.texts, corpus.labels) == (["a", "4"], [1, 0])
    assert "(line 3) with no text" in notices
    assert "(line 4) with no label" in notices


def test_a_key_that_comes_late_is_a_column(read, write):
    records = [*[{"text": "not coded"}] * 2100, *RECORDS]
    assert read(write(json_lines(records), "data.jsonl"))[0].texts == TEXTS


def test_one_category_in_cats_has_two_classes(read, write):
    content = json_lines({"text": text, "cats": {"pos": float(label == "pos")}} for text, label in ROWS)
    assert read(write(content, "data.jsonl"))[0].labels == ["not pos", "pos"] * 4


def test_the_format_option_overrides_the_guess(read, write):
    assert read(write(CSV), format="lines", need_labels=False)[0].texts == CSV.splitlines()


def test_sheets(read, write):
    key = [["label", "meaning"], ["pos", "good"], ["neg", "bad"]]
    corpus, notices = read(write(workbook(Notes=[["About this"]], Key=key, Train=[HEADER, *ROWS]), "one.xlsx"))
    assert corpus.texts == TEXTS
    assert "not 'Notes', 'Key'" in notices
    path = write(workbook(Notes=[["About this"]], Train=[HEADER, *ROWS], Test=[HEADER, *ROWS[:2]]), "book.xlsx")
    with pytest.raises(InputError, match="`sheet='Train'` or `sheet='Test'`"):
        read(path)
    assert read(path, sheet="test")[0].texts == read(path, sheet=3)[0].texts == TEXTS[:2]
    with pytest.raises(InputError, match="Did you mean 'Train'"):
        read(path, sheet="Trian")


def test_workbook_cells_keep_their_type(read, write):
    rows = [HEADER, ["one_x000D_\ntwo", 0], [], [2020, 1], ["three", None]]
    corpus, notices = read(write(workbook(Sheet=rows), "book.xlsx"))
    assert (corpus.texts, corpus.labels) == (["one\r\ntwo", "2020"], [0, 1])
    assert list(map(type, corpus.labels)) == [int, int]
    assert "(row 5) with no label" in notices


@pytest.mark.parametrize("saved", ["banner_x1080_final.png", "banner_x005F_x1080_final.png"], ids=["pandas", "Excel"])
def test_a_name_that_looks_like_an_escape_is_read_as_it_was_typed(read, write, saved):
    corpus, _ = read(write(workbook(Sheet=[HEADER, [saved, "pos"], *ROWS]), "book.xlsx"))
    assert corpus.texts[0] == "banner_x1080_final.png"


def test_empty_columns_and_rows_of_a_sheet_keep_their_numbers(read, write):
    path = write(workbook(Sheet=[[], [], *([None, *row] for row in ROWS), [None, "Unread"]]), "book.xlsx")
    corpus, notices = read(path, text=2, label=3)
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)
    assert "(row 11) with no label" in notices


def test_parquet(read, write, tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    path = tmp_path / "data.parquet"
    parquet.write_table(arrow.table({"text": [*TEXTS, None], "label": [False, True] * 4 + [True]}), path)
    corpus, notices = read(path)
    assert corpus.texts == TEXTS
    assert list(map(repr, corpus.labels)) == ["False", "True"] * 4
    assert "(row 9) with no text" in notices
    with pytest.raises(InputError, match="cut off"):
        read(write(path.read_bytes()[:-30], "cut.parquet"))


def test_a_folder_for_each_class(read, write, tmp_path):
    picture = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
    contents = {"neg/1.txt": "Cold", "pos/deep/2": "Un café très bon".encode("cp1252"), "pos/3.png": picture}
    for name, content in {**contents, "pos/.DS_Store": "x", "README": "About"}.items():
        write(content, name)
    corpus, notices = read(tmp_path)
    assert (corpus.texts, corpus.labels) == (["Cold", "Un café très bon"], ["neg", "pos"])
    assert all(name in notices for name in ("README", "pos/3.png", "cp1252"))


def test_train_and_test_folders_are_not_labels(read, write, tmp_path):
    write("Cold", "train/neg/1.txt")
    write("Kind", "test/pos/1.txt")
    with pytest.raises(InputError, match="Name one of them"):
        read(tmp_path)


def test_a_folder_of_tables_is_read_as_one(read, write, tmp_path):
    write(CSV, "a.csv")
    write(SAVED["lines.jsonl"], "b.jsonl")
    assert read(tmp_path)[0].labels == LABELS * 2


def test_the_bundled_corpus(read):
    corpus, notices = read("movie-reviews")
    assert (corpus.labels, notices) == (["neg"] * 1000 + ["pos"] * 1000, "")
    assert corpus.texts[0].startswith("plot : two teen couples")
    assert corpus.texts[1000].startswith("films adapted from comic books")
