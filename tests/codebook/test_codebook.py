"""Writing a codebook, editing it, and taking it back."""

import csv
from dataclasses import replace
from functools import cache

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpboolean import InputError, Notice, Rule, RuleClassifier, read_rules, write_codebook
from gpboolean.codebook.cells import format_weights, parse_weights
from gpboolean.rules.rule import parse_list
from tests.model.made_up import model_of
from tests.samples import COMMANDS, classifier_of, noisy_tickets, tagged_tickets

pytestmark = pytest.mark.filterwarnings("ignore::gpboolean.Notice")

DATA = noisy_tickets()
NEW_TEXTS, _ = noisy_tickets(seed=1)


@cache
def fitted(command):
    return classifier_of(command, holdout=True).fit(*DATA).model_


def taken_back(command, path, data=DATA, **parameters):
    return classifier_of(command, rules=path, **parameters).fit(*data).model_


def rows_of(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def edited(model, path, edit, delimiter=","):
    write_codebook(model, path)
    rows = rows_of(path)
    columns = list(rows[0])
    edit(rows)
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns, delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return path


def described(model):
    return [(entry.label, entry.name, entry.rule, entry.weights) for entry in model.rules]


@pytest.mark.parametrize("suffix", [".xlsx", ".csv", ".tsv"])
@pytest.mark.parametrize("command", COMMANDS)
def test_an_unedited_round_trip_gives_the_same_model(command, suffix, tmp_path):
    old = fitted(command)
    write_codebook(old, tmp_path / f"book{suffix}")
    new = taken_back(command, tmp_path / f"book{suffix}")
    assert described(new) == described(old)
    assert new.predict_proba(NEW_TEXTS) == pytest.approx(old.predict_proba(NEW_TEXTS))


@pytest.mark.parametrize("command", COMMANDS)
def test_a_multi_label_model_comes_back_with_its_thresholds(command, tmp_path):
    data = tagged_tickets()
    old = classifier_of(command, multi_label=True).fit(*data).model_
    write_codebook(old, tmp_path / "book.xlsx")
    new = taken_back(command, tmp_path / "book.xlsx", data)
    assert (described(new), new.thresholds, new.intercepts) == (described(old), old.thresholds, old.intercepts)


@pytest.mark.parametrize(
    "labels", [(1, 2, 30), (0.5, 1.0, 2.0), ("007", "7", "=1+1"), ("A", "a", "-1"), ("a; b", 'c: "d"', "'@e")]
)
@pytest.mark.parametrize("suffix", [".xlsx", ".csv"])
def test_labels_come_back_as_they_were(labels, suffix, tmp_path):
    renamed = dict(zip(sorted(set(DATA[1])), labels, strict=True))
    data = DATA[0], [renamed[label] for label in DATA[1]]
    old = classifier_of("fit", n_rules=4).fit(*data).model_
    write_codebook(old, tmp_path / f"book{suffix}")
    assert described(taken_back("fit", tmp_path / f"book{suffix}", data)) == described(old)


def test_the_settings_come_back_too(tmp_path):
    old = RuleClassifier(target="login", stem="english", min_confidence=0.6, random_state=0).fit(*DATA).model_
    write_codebook(old, tmp_path / "book.csv")
    new = taken_back("fit", tmp_path / "book.csv")
    assert (new.target, new.analyzer, new.min_confidence) == ("login", old.analyzer, 0.6)
    assert described(new) == described(old)


@pytest.mark.parametrize("command", COMMANDS)
def test_names_and_order_change_no_prediction(command, tmp_path):
    def edit(rows):
        rows[0]["name"] = "renamed"
        rows.reverse()

    old = fitted(command)
    new = taken_back(command, edited(old, tmp_path / "book.csv", edit))
    assert [entry.rule for entry in new.rules] == [entry.rule for entry in reversed(old.rules)]
    assert new.rules[-1].name == "renamed"
    assert new.predict_proba(NEW_TEXTS) == pytest.approx(old.predict_proba(NEW_TEXTS))


@pytest.mark.parametrize("command", ["fit", "concepts"])
def test_only_edited_and_added_rows_get_new_weights(command, tmp_path):
    def edit(rows):
        rows[0]["rule"] = "refund"
        rows[1]["weight"] = "0,125"
        rows.append({"rule": "password OR locked"})

    old = fitted(command)
    new = taken_back(command, edited(old, tmp_path / "book.csv", edit, delimiter=";"))
    assert (new.rules[0].rule, new.rules[0].label) == (Rule.parse("refund"), "billing")
    assert 0 < new.rules[0].weight != old.rules[0].weight
    assert new.rules[1].weight == 0.125
    assert described(new)[2:-1] == described(old)[2:]
    assert new.rules[-1].label == "login"
    assert new.training.refitted == 2


def test_other_documents_give_new_weights(tmp_path):
    write_codebook(fitted("fit"), tmp_path / "book.csv")
    new = taken_back("fit", tmp_path / "book.csv", noisy_tickets(seed=5, noise=0.7))
    assert new.training.refitted == len(new.rules)
    assert np.abs(new.weights).sum() < np.abs(fitted("fit").weights).sum() / 2


def test_every_mistake_is_reported_by_its_row(tmp_path):
    def edit(rows):
        rows[0]["rule"] = "refund OR (invoice"
        rows[1]["weight"] = "heavy"
        rows[2]["rule"] = ""

    with pytest.raises(InputError, match=r"(?s)book.csv, row 2: .*row 3: 'heavy'.*row 4: The rule is empty"):
        read_rules(edited(fitted("fit"), tmp_path / "book.csv", edit))


def test_a_row_of_a_workbook_is_counted_as_the_sheet_does(tmp_path):
    write_codebook(fitted("fit"), tmp_path / "book.xlsx")
    book = openpyxl.load_workbook(tmp_path / "book.xlsx")
    book.active["A20"] = "biling"
    book.active["C20"] = "refund"
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="row 20: .*'biling'"):
        taken_back("fit", tmp_path / "book.xlsx")


def test_each_heading_of_a_workbook_has_a_note(tmp_path):
    write_codebook(fitted("concepts"), tmp_path / "book.xlsx")
    notes = {cell.value: cell.comment.text for cell in openpyxl.load_workbook(tmp_path / "book.xlsx").active[1]}
    assert "comma means OR" in notes["rule"]
    assert "Write yes" in notes["seed"]


def test_text_stays_text_and_reads_back(tmp_path):
    model = model_of({'"=" OR "+"': {"=cmd()": 1.0}, "a": {"@b|<i>": 2.0}})
    model = replace(model, rules=(replace(model.rules[0], name="-2+3"), model.rules[1]))
    for name in ("book.csv", "book.xlsx"):
        write_codebook(model, tmp_path / name)
        back = read_rules(tmp_path / name).rules
        assert [(entry.label, entry.name, entry.rule) for entry in back] == [row[:3] for row in described(model)]
    assert [row["label"] for row in rows_of(tmp_path / "book.csv")] == ["'=cmd()", "'@b|<i>"]
    sheet = openpyxl.load_workbook(tmp_path / "book.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet[2][:2]] == [("=cmd()", "s"), ("-2+3", "s")]
    write_codebook(model, tmp_path / "book.md")
    assert r"| \@b\|\<i\> |  | a | 2.00 |" in (tmp_path / "book.md").read_text()


def test_corrections_are_overwritten_only_by_a_model_that_has_them(tmp_path):
    path = edited(fitted("fit"), tmp_path / "book.csv", lambda rows: rows[0].update(rule="refund OR zebra"))
    with pytest.raises(InputError, match="corrections that this model lacks"):
        write_codebook(fitted("fit"), path)
    write_codebook(taken_back("fit", path), path)
    assert rows_of(path)[0]["rule"] == "refund OR zebra"


def test_other_files_are_not_overwritten(tmp_path):
    (tmp_path / "data.csv").write_text("text,label\nhello,a\n")
    with pytest.raises(InputError, match="Cannot write"):
        write_codebook(fitted("fit"), tmp_path / "data.csv")


def test_a_table_of_ones_own_needs_only_rules(tmp_path):
    (tmp_path / "own.csv").write_text("Note,Rule\nmine,parcel OR courier\n,refund\n")
    assert [entry.label for entry in taken_back("fit", tmp_path / "own.csv").rules] == ["delivery", "billing"]


@given(st.dictionaries(st.text(min_size=1), st.floats(-1000, 1000), max_size=4))
def test_other_weights_read_back(weights):
    assert parse_weights(format_weights(weights)) == weights


EDITS = {
    "name": lambda rows: rows[0].update(name="mine"),
    "weight": lambda rows: rows[0].update(weight="9"),
    "label": lambda rows: rows[0].update(label="login"),
    "intercept": lambda rows: rows[0].update(intercept="3"),
    "seed": lambda rows: rows[0].update(seed="yes"),
    "deletion": lambda rows: rows.pop(),
    "order": lambda rows: rows.reverse(),
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_no_kind_of_correction_is_overwritten(edit, tmp_path):
    path = edited(fitted("concepts"), tmp_path / "book.csv", edit)
    for model in (fitted("concepts"), fitted("fit")):
        with pytest.raises(InputError, match="corrections that this model lacks"):
            write_codebook(model, path)


@pytest.mark.parametrize("kind", sorted(EDITS.keys() - {"seed"}))
def test_a_correction_that_was_taken_in_may_be_overwritten(kind, tmp_path):
    path = edited(fitted("concepts"), tmp_path / "book.csv", EDITS[kind])
    write_codebook(taken_back("concepts", path), path)
    write_codebook(fitted("fit"), path)
    assert len(rows_of(path)) == len(fitted("fit").rules)


def test_a_column_of_notes_is_not_overwritten(tmp_path):
    write_codebook(fitted("fit"), tmp_path / "book.xlsx")
    book = openpyxl.load_workbook(tmp_path / "book.xlsx")
    column = book.active.max_column + 1
    book.active.cell(1, column, "notes")
    book.active.cell(2, column, "ask again")
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="'notes' would be lost"):
        write_codebook(fitted("fit"), tmp_path / "book.xlsx")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_typed_weight_lasts(command, tmp_path):
    first = taken_back(command, edited(fitted(command), tmp_path / "a.csv", lambda rows: rows[0].update(weight="0.5")))
    write_codebook(first, tmp_path / "b.csv")
    for source in (first, tmp_path / "b.csv"):
        assert taken_back(command, source, noisy_tickets(330)).rules[0].weight == 0.5


def test_editing_one_tag_leaves_the_others_as_they_were(tmp_path):
    def edit(rows):
        rows[0].update(rule="refund OR invoice", threshold="90%")

    data = tagged_tickets()
    old = classifier_of("fit", multi_label=True).fit(*data).model_
    new = taken_back("fit", edited(old, tmp_path / "book.csv", edit), data)
    assert new.thresholds == (0.9, *old.thresholds[1:])
    assert new.intercepts[1:] == old.intercepts[1:]
    assert new.intercepts[0] != old.intercepts[0]


def without_column(model, path, column, edit=lambda rows: None):
    rows = rows_of(edited(model, path, edit))
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, [name for name in rows[0] if name != column], extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    return path


def test_without_its_record_an_edit_is_told_by_the_statistics(tmp_path):
    path = without_column(fitted("fit"), tmp_path / "book.csv", "saved", lambda rows: rows[0].update(rule="refund"))
    with pytest.warns(Notice, match="lost its column 'saved'"):
        assert taken_back("fit", path).training.refitted == 1


def test_rules_that_lose_their_other_weights_are_fitted_again(tmp_path):
    old = fitted("fit")
    first = replace(old.rules[0], weights=old.rules[0].weights | {"login": -1.0})
    old = replace(old, rules=(first, *old.rules[1:]))
    new = taken_back("fit", without_column(old, tmp_path / "book.csv", "other weights"))
    assert new.training.refitted == sum(bool(entry.other_weights) for entry in old.rules)


def test_class_weights_are_kept_unless_others_are_given(tmp_path):
    old = RuleClassifier(class_weight={"login": 20}, random_state=0).fit(*DATA).model_
    path = edited(old, tmp_path / "book.csv", lambda rows: rows[0].update(rule=rows[0]["rule"] + " OR zebra"))
    assert np.mean(taken_back("fit", path).predict(NEW_TEXTS) == old.predict(NEW_TEXTS)) > 0.97
    assert taken_back("fit", old, class_weight="balanced").training.refitted == len(old.rules)


@pytest.mark.parametrize(
    ("cell", "rule"),
    [
        ("who, team*;member,", "who OR team* OR member"),
        ("美味、好吃，快", "美味 OR 好吃 OR 快"),
        ("a, b, or c", "a OR b OR c"),
        ('"a, b" OR ";" OR 1,000', '"a, b" OR ";" OR "1,000"'),
    ],
)
def test_a_cell_may_list_its_terms(cell, rule):
    assert parse_list(cell) == Rule.parse(rule)


@pytest.mark.parametrize(("name", "first_line"), [("rules.txt", "# label, rule, notes"), ("rules.csv", "rule")])
def test_a_first_line_is_no_rule(name, first_line, tmp_path):
    (tmp_path / name).write_text(f"{first_line}\nrefund OR invoice\n")
    assert [str(entry.rule) for entry in read_rules(tmp_path / name).rules] == ["refund OR invoice"]
