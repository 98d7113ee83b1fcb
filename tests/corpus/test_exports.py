"""Files in the shapes that annotation, survey and reference tools export."""

import csv
import io
import json
import warnings
import zipfile

import openpyxl
import pytest

from gpboolean import InputError, Notice, read_corpus
from gpboolean.cli.main import main

TEXTS = [
    f"Our {thing} came back {state} from the laundry" for thing in ("coat", "rug", "tie") for state in ("clean", "torn")
]
LABELS = ["fine", "damage"] * 3
TAGS = [("late",), ("cost",), ("late", "cost"), ("care",), ("cost",), ("late", "care")]


@pytest.fixture
def read(tmp_path):
    """Write a file, and return its corpus with the notices as one text."""

    def call(name, content, *arguments, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        with warnings.catch_warnings(record=True, action="always", category=Notice) as caught:
            corpus = read_corpus(tmp_path / name, *arguments, **options)
        return corpus, " ".join(str(warning.message) for warning in caught)

    return call


def as_csv(rows, delimiter=","):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows(rows)
    return buffer.getvalue()


def as_xlsx(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def as_jsonl(records):
    return "\n".join(map(json.dumps, records))


def annotation(cancelled=False, truth=False, **answers):
    results = [{"from_name": name, "to_name": "t", "value": {"choices": chosen}} for name, chosen in answers.items()]
    return {"result": results, "was_cancelled": cancelled, "ground_truth": truth}


def tasks(*annotations):
    pairs = zip(TEXTS, annotations, strict=True)
    return json.dumps([{"id": 1, "annotations": own, "data": {"note": text}, "project": 4} for text, own in pairs])


def test_label_studio_takes_the_majority_of_annotations_that_were_not_skipped(read):
    fine, damage = annotation(state=["fine"]), annotation(state=["damage"])
    content = tasks(
        [fine],
        [annotation(cancelled=True, state=["fine"]), damage],
        [damage, fine, fine],
        [fine, fine, annotation(truth=True, state=["damage"])],
        [fine, damage],
        [],
    )
    corpus, notices = read("export.json", content)
    assert (corpus.texts, corpus.labels, corpus.unlabelled) == (TEXTS[:4], LABELS[:4], TEXTS[4:])
    assert (corpus.sources[0].tool, corpus.label_column) == ("Label Studio", "state")
    assert "no majority" in notices


def test_label_studio_with_two_controls_needs_one_named(read):
    content = tasks(*([annotation(state=[label], label=list(tags))] for label, tags in zip(LABELS, TAGS, strict=True)))
    with pytest.raises(InputError, match=r"(?s)'state'.*'label'"):
        read("export.json", content)
    assert read("export.json", content, label="state")[0].labels == LABELS
    assert read("export.json", content, label="label")[0].labels == TAGS


@pytest.mark.parametrize("form", ["csv", "json"])
def test_label_studios_flat_exports(read, form):
    cells = [tags[0] if len(tags) == 1 else {"choices": tags} for tags in TAGS]
    records = [
        {"annotation_id": row, "annotator": row % 2, "lead_time": 1.5, "note": text, "about": cell}
        for row, (text, cell) in enumerate(zip(TEXTS, cells, strict=True))
    ]
    rows = [[json.dumps(cell) if isinstance(cell, dict) else cell for cell in record.values()] for record in records]
    content = json.dumps(records) if form == "json" else as_csv([records[0], *rows])
    corpus, _ = read(f"export.{form}", content, label="about")
    assert (corpus.labels, corpus.sources[0].tool) == (TAGS, "Label Studio")


def test_a_taxonomy_gives_its_path_and_a_span_nothing(read):
    span = {"from_name": "where", "value": {"start": 0, "end": 3, "choices": ["x"]}}
    results = ([{"result": [span, {"from_name": "kind", "value": {"taxonomy": [["a", label]]}}]}] for label in LABELS)
    assert read("export.json", tasks(*results))[0].labels == [f"a > {label}" for label in LABELS]


def test_doccano_joins_labels_with_a_hash(read):
    rows = ([row, text, "#".join(tags), ""] for row, (text, tags) in enumerate(zip(TEXTS, TAGS, strict=True)))
    corpus, _ = read("all.csv", as_csv([["id", "text", "label", "Comments"], *rows]))
    assert (corpus.labels, corpus.sources[0].tool) == (TAGS, "doccano")


@pytest.mark.parametrize("labels", [["C#", "C", "F#"], ["#a", "#b", "a"], ["FOOD#PRICE", "FOOD#TASTE", "WINE#PRICE"]])
def test_other_hashes_are_part_of_the_label(read, labels):
    assert read("data.csv", as_csv([["text", "label"], *zip(TEXTS, labels * 2, strict=True)]))[0].labels == labels * 2


@pytest.mark.parametrize("label", [None, "annotations.label", "annotations[].label"])
def test_older_doccano_lists_its_annotations(read, label):
    records = (
        {"id": 1, "text": text, "annotations": [{"label": tag, "user": 1} for tag in tags]}
        for text, tags in zip(TEXTS, TAGS, strict=True)
    )
    assert read("all.jsonl", as_jsonl(records), label=label)[0].labels == TAGS


def test_a_dotted_name_reaches_into_lists(read):
    records = (
        {"turns": [{"says": {"words": text}}, {"says": {"words": "ok"}}], "votes": [{"for": label}, {"for": "x"}]}
        for text, label in zip(TEXTS, LABELS, strict=True)
    )
    content = as_jsonl(records)
    corpus, _ = read("data.jsonl", content, "turns.says.words", "votes[0].for")
    assert (corpus.texts, corpus.labels) == ([f"{text} ok" for text in TEXTS], LABELS)
    with pytest.raises(InputError, match="Unknown column 'votes.against'"):
        read("data.jsonl", content, "turns.says.words", "votes.against")


ANSWERS = ["accept", "accept", "reject", "reject", "ignore", "accept"]


@pytest.mark.parametrize(
    ("key", "values", "expected"),
    [
        ("label", LABELS, ["fine", "damage", "damage"]),
        ("label", ["fine"] * 6, ["fine", "fine", "not fine", "not fine", "fine"]),
        ("accept", [list(tags) for tags in TAGS], [TAGS[0], TAGS[1], TAGS[5]]),
    ],
)
def test_prodigy_gives_only_what_was_accepted(read, key, values, expected):
    rows = zip(TEXTS, values, ANSWERS, strict=True)
    corpus, notices = read(
        "db.jsonl", as_jsonl({"text": text, key: value, "answer": answer} for text, value, answer in rows)
    )
    assert (corpus.labels, corpus.sources[0].tool) == (expected, "Prodigy")
    assert "rejected or ignored" in notices


@pytest.mark.parametrize(("yes", "no"), [(1, 0), ("x", ""), ("TRUE", "false"), (1.0, None)])
@pytest.mark.parametrize("write", [as_csv, as_xlsx])
def test_a_column_for_each_label(read, write, yes, no):
    names = ["late", "cost", "care"]
    tags = [*TAGS[:5], ()]
    rows = ([text, *(yes if name in own else no for name in names)] for text, own in zip(TEXTS, tags, strict=True))
    content = write([["text", *names], *rows])
    corpus, _ = read("data", content, label=names)
    assert (corpus.labels, corpus.label_column) == (tags, "late + cost + care")
    assert read("data", content, trained_label=corpus.label_column)[0].labels == tags


def test_a_row_of_noes_is_kept_where_no_row_has_two_labels(read):
    content = as_csv([["text", "a", "b"], *zip(TEXTS, "100100", "010010", strict=True)])
    assert read("data.csv", content, label=["a", "b"])[0].labels == [("a",), ("b",), ()] * 2


def test_a_stray_value_among_yes_and_no_is_refused(read):
    with pytest.raises(InputError, match="The column 'b' holds '2'"):
        read("data.csv", as_csv([["text", "a", "b"], *zip(TEXTS, "100100", "012010", strict=True)]), label=["a", "b"])


@pytest.mark.parametrize(
    ("names", "label"), [(["Labels", "Labels"], None), (["Labels", "Labels"], "labels"), (["c1", "c2"], ["c1", "c2"])]
)
def test_columns_that_each_hold_a_label(read, names, label):
    rows = ([text, *[*tags, ""][:2]] for text, tags in zip(TEXTS, TAGS, strict=True))
    assert read("data.csv", as_csv([["Summary", *names], *rows]), label=label)[0].labels == TAGS


def test_a_name_that_only_looks_repeated_is_its_own_column(read):
    content = as_csv([["label", "label_2", "text"], *zip(LABELS, "aabbcc", TEXTS, strict=True)])
    assert read("data.csv", content)[0].labels == LABELS


@pytest.mark.parametrize("write", [list, str, lambda vector: f"[{' '.join(f'{item}.' for item in vector)}]"])
def test_vectors_number_their_labels(read, write):
    vectors = [[1, 0, 0], [0, 1, 0], [0, 0, 0]] * 2
    records = ({"text": text, "labels": write(vector)} for text, vector in zip(TEXTS, vectors, strict=True))
    assert read("data.jsonl", as_jsonl(records))[0].labels == [(0,), (1,), ()] * 2


def test_short_lists_of_numbers_are_no_vectors(read):
    lists = [[0], [1], [0, 1]] * 2
    records = ({"text": text, "labels": own} for text, own in zip(TEXTS, lists, strict=True))
    assert read("data.jsonl", as_jsonl(records))[0].labels == list(map(tuple, lists))


def qualtrics(with_ids):
    names = ["StartDate", "EndDate", "Status", "Finished", "ResponseId", "RecordedDate", "Q1", "Q2"]
    questions = ["Start Date", "End Date", "Response Type", "Finished", "Response ID", "Recorded Date", "How?", "Why?"]
    ids = [json.dumps({"ImportId": name}) for name in names]
    rows = (
        ["2024-01-01", "2024-01-01", ("Preview", "IP Address")[row > 1], row > 2, f"R_{row}", "2024-01-01", label, text]
        for row, (text, label) in enumerate(zip(TEXTS, LABELS, strict=True))
    )
    return [names, questions, *[ids] * with_ids, *rows]


@pytest.mark.parametrize("columns", [(), ("Q2", "Q1")])
@pytest.mark.parametrize(
    "content",
    [as_csv(qualtrics(True)), as_csv(qualtrics(True), "\t").encode("utf-16"), as_xlsx(qualtrics(False))],
    ids=["csv", "tsv", "xlsx"],
)
def test_qualtrics_has_more_header_rows(read, content, columns):
    corpus, _ = read("survey", content, *columns)
    assert (corpus.texts, corpus.labels, corpus.sources[0].tool) == (TEXTS, LABELS, "Qualtrics")


@pytest.mark.parametrize("kind", ["d", "damage fine"])
@pytest.mark.parametrize("names", [("Category", "Site", "Text"), ("befund", "ort", "bericht")])
def test_orange_marks_its_columns(read, names, kind):
    rows = [
        names,
        (kind, "d", "string"),
        ("class", "", "meta include=True"),
        *zip(LABELS, "aabbaa", TEXTS, strict=True),
    ]
    corpus, _ = read("data.tab", as_csv(rows, "\t"))
    assert (corpus.texts, corpus.labels, corpus.sources[0].tool) == (TEXTS, LABELS, "Orange")


REFERENCES = {
    "RIS": "Provider: x\n\n1.\nTY  - JOUR\nT1  - Moss\nZZ  - odd\nmore\nN2  - It grows\non walls.\n"
    "N2  - Slowly.\nER  -\nLink: none\n\nTY  - BOOK\nTI  - Ferns\n",
    "PubMed": "\nPMID- 1\nSTAT- MEDLINE\nTI  - Moss\nAB  - It grows\n      on walls. Slowly.\nFAU - Doe\n\n"
    "PMID- 2\nOWN - NLM\nTI  - Ferns\n",
    "Web of Science": "FN Clarivate\nVR 1.0\nPT J\nTI Moss\nAB It grows\n   on walls. Slowly.\nC1 Town\nER\n\n"
    "PT J\nTI Ferns\nER\n\nEF",
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("tool", REFERENCES)
def test_a_reference_is_a_document(read, tool, line_end):
    corpus, _ = read("saved.txt", REFERENCES[tool].replace("\n", line_end), need_labels=False)
    assert corpus.texts == ["Moss\n\nIt grows on walls. Slowly.", "Ferns"]
    assert (corpus.labels, corpus.incomplete, corpus.sources[0].tool) == ([None, None], [False, True], tool)


def votes(*decisions):
    pairs = ", ".join(f'"r{number}"=>"{decision}"' for number, decision in enumerate(decisions))
    return f"Cited by: 3 | RAYYAN-INCLUSION: {{{pairs}}} | RAYYAN-EXCLUSION-REASONS: Included elsewhere"


NOTES = {
    "ASReview": (["ASReview_relevant", "ASReview_irrelevant", "ASReview_not_seen", ""], ["relevant", "irrelevant"]),
    "Rayyan": (
        [votes("Included", "Maybe"), votes("Excluded", "Included", "Excluded"), votes("Included", "Excluded"), ""],
        ["Included", "Excluded"],
    ),
}


@pytest.mark.parametrize("tool", NOTES)
def test_screening_decisions_are_labels(read, tool):
    notes, labels = NOTES[tool]
    pairs = list(zip(TEXTS, notes, strict=False))
    ris = "".join(f"TY  - JOUR\nTI  - Title\nAB  - {text}\nN1  - seen\nN1  - {note}\nER  - \n" for text, note in pairs)
    table = as_csv([["title", "abstract", "notes"], *(["Title", *pair] for pair in pairs)])
    for corpus, _ in (read("a.ris", ris), read("a.csv", table)):
        assert (corpus.labels, corpus.sources[0].tool) == (labels, tool)
        assert corpus.texts == [f"Title\n\n{text}" for text in TEXTS[:2]]


def test_minus_one_is_no_label_only_for_asreview(read):
    rows = list(zip(TEXTS, [1, 0, -1] * 2, strict=True))
    assert read("a.csv", as_csv([["abstract", "asreview_label"], *rows]))[0].labels == ["1", "0"] * 2
    corpus, notices = read("a.csv", as_csv([["text", "label"], *rows]))
    assert len(corpus) == 6
    assert "Kept -1 as a label" in notices


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["Title", "Abstract", "Funding Text 1"], ("Title", "Abstract")),
        (["Article Title", "Abstract", "Authors"], ("Article Title", "Abstract")),
        (["title", "abstract", "full_text"], ("full_text",)),
    ],
)
def test_a_title_and_an_abstract_are_the_text(read, names, expected):
    rows = ([text, text, text, label] for text, label in zip(TEXTS, LABELS, strict=True))
    assert read("a.csv", as_csv([[*names, "included"], *rows]))[0].text_columns == expected


def test_a_mostly_empty_column_is_no_rival(read):
    rows = [[f"{TEXTS[row % 6]} on day {row}", LABELS[row % 6], "", ""] for row in range(18)]
    for row in rows[:4]:
        row[2:] = [f"{row[0]} again", "x"]
    corpus, _ = read("a.csv", as_csv([["said", "code", "extra_text", "flag"], *rows]))
    assert (corpus.text_columns, corpus.label_column) == (("said",), "code")


def test_valid_quotes_may_hold_lines_that_look_like_rows(read):
    texts = [*TEXTS, "It fails on,fine\na line,damage\nanother,fine\nand the last"]
    corpus, notices = read("a.csv", as_csv([["text", "label"], *zip(texts, [*LABELS, "fine"], strict=True)]))
    assert corpus.texts == texts
    assert "look like rows" in notices


def folder_of(path, names, suffix=".txt", content=b"a few words"):
    for name in names:
        (path / name).mkdir()
        (path / name / f"a{suffix}").write_bytes(content)
    return path


@pytest.mark.parametrize("names", [["training_set", "testing_set"], ["news-train", "news-test"], ["TrainData", "dev2"]])
def test_folders_named_like_splits_are_refused(tmp_path, names):
    with pytest.raises(InputError, match="parts of a data set"):
        read_corpus(folder_of(tmp_path, names))


@pytest.mark.parametrize("names", [["blood test", "eye test"], ["bus", "car", "train"], ["contest", "value"]])
def test_other_folders_are_labels(tmp_path, names):
    assert read_corpus(folder_of(tmp_path, names)).labels == names


def test_a_folder_of_unlabelled_texts(tmp_path):
    corpus = read_corpus(folder_of(tmp_path, ["neg", "pos", "Unlabeled"]), keep_unlabelled=True)
    assert (corpus.labels, len(corpus.unlabelled)) == (["neg", "pos"], 1)


def test_word_files_and_bibtex_are_refused_by_name(read, tmp_path):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("word/document.xml", "<document/>")
    with pytest.raises(InputError, match=r"Word files \(\.docx\)"):
        read_corpus(folder_of(tmp_path, ["a", "b"], ".docx", buffer.getvalue()))
    with pytest.raises(InputError, match="is a Word file"):
        read("one.docx", buffer.getvalue())
    with pytest.raises(InputError, match="is BibTeX"):
        read("refs.txt", "% Encoding: UTF-8\n\n@InProceedings{ van Doe:2020,\n  title = {Moss},\n}\n")


def test_the_commands_name_the_tool_and_leave_the_input_as_it_is(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notes = [votes("Included"), votes("Excluded")] * 3
    (tmp_path / "a.csv").write_text(as_csv([["title", "notes"], *zip(TEXTS, notes, strict=True)]))
    (tmp_path / "rules.txt").write_text("torn")
    assert main(["inspect", "a.csv"]) == 0
    assert "Rayyan export" in capsys.readouterr().out
    assert main(["fit", "a.csv", "--from-rules", "rules.txt", "-o", "m.json"]) == 0
    capsys.readouterr()
    assert main(["predict", "m.json", "a.csv"]) == 0
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert [(row["notes"], row["predicted"]) for row in rows] == list(
        zip(notes, ["Included", "Excluded"] * 3, strict=True)
    )


def test_label_studio_counts_an_empty_answer_as_a_vote(read):
    both, late, none = annotation(about=["late", "cost"]), annotation(about=["late"]), annotation()
    content = tasks([both], [both, late], [none], [late, none, none], [late, none], [late])
    assert read("export.json", content)[0].labels == [("late", "cost"), ("late",), (), (), ("late",)]


def test_label_studios_first_tasks_may_be_unlabelled(read):
    early = [{"annotations": [], "data": {"text": f"task {row}", "site": row % 2}} for row in range(2100)]
    late = [{"annotations": [annotation(state=[label])], "data": {"text": label, "site": 0}} for label in LABELS]
    assert read("export.json", json.dumps(early + late))[0].labels == LABELS


def test_a_column_named_label_beside_the_tools_is_a_question(read):
    rows = ([text, votes("Included"), label] for text, label in zip(TEXTS, LABELS, strict=True))
    content = as_csv([["text", "notes", "label"], *rows])
    with pytest.raises(InputError, match=r"(?s)`label`.*'notes'.*'label'"):
        read("a.csv", content)
    assert read("a.csv", content, label="label")[0].labels == LABELS


def test_a_second_stage_of_screening_is_a_question(read):
    later = votes("Excluded").replace("RAYYAN-INCLUSION", "RAYYAN-FULL-TEXT")
    content = as_csv([["text", "notes"], *([text, f"{votes('Included')} | {later}"] for text in TEXTS)])
    with pytest.raises(InputError, match=r"(?s)'RAYYAN-INCLUSION'.*'RAYYAN-FULL-TEXT'"):
        read("a.csv", content)
    assert read("a.csv", content, label="RAYYAN-FULL-TEXT")[0].labels == ["Excluded"] * 6


@pytest.mark.parametrize("tool", ["Label Studio", "Prodigy"])
def test_several_annotators_rows_are_one_document(read, tool):
    answers = [(row, person, LABELS[row - (person == "c")]) for person in "abc" for row in range(6)]
    answers += [(6, "a", "fine"), (6, "b", "damage")]
    texts = [*TEXTS, "Nobody could agree on this one"]
    if tool == "Prodigy":
        records = [
            {"text": texts[row], "accept": [label], "answer": "accept", "_input_hash": row, "_annotator_id": person}
            for row, person, label in answers
        ]
        corpus, _ = read("a.jsonl", as_jsonl(records))
    else:
        rows = [[number, person, row, texts[row], label] for number, (row, person, label) in enumerate(answers)]
        corpus, _ = read("a.csv", as_csv([["annotation_id", "annotator", "id", "text", "topic"], *rows]))
    assert (corpus.texts, corpus.labels, corpus.unlabelled) == (TEXTS, LABELS, texts[6:])


def test_doccano_keeps_a_hash_that_ends_a_label(read):
    cells = ["C#", "C", "C##Java", "Java#C#", "C# basics", "#news"]
    corpus, _ = read(
        "a.csv",
        as_csv([["id", "text", "label", "Comments"], *([1, *row, "[]"] for row in zip(TEXTS, cells, strict=True))]),
    )
    assert corpus.labels == [("C#",), ("C",), ("C#", "Java"), ("Java", "C#"), ("C# basics",), ("#news",)]


def test_doccano_quotes_its_fasttext_lines(read):
    texts = ["plain words", "well, a comma", 'a "quote"', "two\nlines"]
    corpus, _ = read("a.txt", as_csv([f"__label__{row % 2} {text}"] for row, text in enumerate(texts)))
    assert (corpus.texts, corpus.labels) == (texts, list("0101"))


def test_orange_escapes_a_space_in_its_flags(read):
    header = [["topic", "text"], ["d", "string"], ["class", r"include=True source=Help\ desk"]]
    assert read("a.tab", as_csv([*header, *zip(LABELS, TEXTS, strict=True)], "\t"))[0].labels == LABELS


def test_spans_are_no_labels(read):
    records = ({"id": 1, "text": text, "label": [[0, 3, label]]} for text, label in zip(TEXTS, LABELS, strict=True))
    with pytest.raises(InputError, match="no column looks like a label"):
        read("spans.jsonl", as_jsonl(records))


def test_full_columns_of_one_name_are_not_merged(read):
    content = as_csv([["text", "label", "label"], *zip(TEXTS, "010101", LABELS, strict=True)])
    assert read("a.csv", content, label="label")[0].labels == list("010101")


def test_a_coded_sample_still_rivals_a_full_column(read):
    rows = ([f"{TEXTS[row % 6]} on day {row}", "ab"[row % 2], LABELS[row % 6] * (row < 12)] for row in range(60))
    with pytest.raises(InputError, match=r"(?s)not evident.*'code'"):
        read("a.csv", as_csv([["text", "site", "code"], *rows]))


def test_a_wrapped_keyword_is_one(read):
    record = "PMID- {0}\nTI  - Moss {0}\nMH  - Wall/growth and\n      decay\nMH  - Damp\n\n"
    corpus, _ = read("a.nbib", record.format(1) + record.format(2), label="keywords")
    assert corpus.labels == [("Wall/growth and decay", "Damp")] * 2


def test_a_damaged_vector_is_no_label(read):
    vectors = [[1, 0, 0], [0, 1, 0], [0, 1, 1], [1, 0, 0], [0, 0, 1], [1, None, 0]]
    records = ({"text": text, "labels": vector} for text, vector in zip(TEXTS, vectors, strict=True))
    corpus, _ = read("data.jsonl", as_jsonl(records))
    assert (corpus.labels, corpus.unlabelled) == ([(0,), (1,), (1, 2), (0,), (2,)], TEXTS[5:])


def test_an_export_that_nobody_has_labelled_yet_can_be_inspected(read):
    assert read("export.json", tasks(*[[]] * 6), need_labels=False)[0].texts == TEXTS
