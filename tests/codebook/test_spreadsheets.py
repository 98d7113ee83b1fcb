"""A codebook means what a person sees in it, whatever a spreadsheet did."""

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font

from gpboolean import InputError, Rule, read_rules, write_codebook
from tests.codebook.test_codebook import DATA, described, edited, fitted, rows_of, taken_back
from tests.samples import COMMANDS, classifier_of, tagged_tickets

pytestmark = pytest.mark.filterwarnings("ignore::gpboolean.Notice")


def round_numbers(rows, decimals=2):
    for row in rows:
        row |= {
            name: f"{float(row[name]):.{decimals}f}" for name in ("weight", "intercept", "threshold") if row.get(name)
        }


def sort_visible_columns(rows):
    hidden = [row["saved"] for row in rows]
    rows.reverse()
    for row, saved in zip(rows, hidden, strict=True):
        row["saved"] = saved


def by_rule(model):
    return {(entry.label, entry.rule): (pytest.approx(entry.weight, abs=0.02), entry.typed) for entry in model.voters}


@pytest.mark.parametrize("command", ["fit", "concepts"])
@pytest.mark.parametrize(
    "changes",
    [
        [round_numbers],
        [lambda rows: round_numbers(rows, 1)],
        [sort_visible_columns],
        [round_numbers, sort_visible_columns],
    ],
)
def test_rounding_and_sorting_change_nothing_that_a_person_did(command, changes, tmp_path):
    def correct(rows):
        rows[0]["rule"] += " OR waa OR wab"

    def correct_and_save(rows):
        correct(rows)
        for change in changes:
            change(rows)

    expected = taken_back(command, edited(fitted(command), tmp_path / "a.csv", correct))
    found = taken_back(command, edited(fitted(command), tmp_path / "b.csv", correct_and_save))
    assert {(entry.label, entry.rule): (entry.weight, entry.typed) for entry in found.voters} == by_rule(expected)
    assert not any(entry.typed for entry in found.voters)


def test_a_typed_weight_survives_rounding_and_sorting(tmp_path):
    def edit(rows):
        rows[0]["weight"] = "7.5"
        round_numbers(rows)
        sort_visible_columns(rows)

    model = taken_back("concepts", edited(fitted("concepts"), tmp_path / "book.csv", edit))
    assert [entry.weight for entry in model.voters if entry.typed] == [7.5]


def test_rounded_thresholds_are_not_typed(tmp_path):
    old = classifier_of("fit", multi_label=True).fit(*tagged_tickets()).model_
    given = read_rules(edited(old, tmp_path / "book.csv", round_numbers))
    assert (given.typed_thresholds, given.thresholds) == ({}, old.label_thresholds)


def test_the_column_fixed_says_which_weights_are_kept(tmp_path):
    old = fitted("concepts")
    new = taken_back("concepts", edited(old, tmp_path / "a.csv", lambda rows: rows[0].update(rule="waa", fixed="yes")))
    assert (new.rules[0].weight, new.rules[0].typed) == (old.rules[0].weight, True)
    write_codebook(new, tmp_path / "b.csv")
    assert [row["fixed"] for row in rows_of(tmp_path / "b.csv")[:2]] == ["yes", ""]
    assert not read_rules(edited(new, tmp_path / "c.csv", lambda rows: rows[0].update(fixed=""))).rules[0].typed


def test_words_and_labels_that_a_spreadsheet_takes_for_values(tmp_path):
    def save(rows):
        assert [row["rule"] for row in rows] == ['"true"', '"007"']
        rows[0] |= {"rule": "TRUE", "name": "TRUE", "label": "25"}

    data = ["that is true", "call 007"] * 20, ["025", "25"] * 20
    old = classifier_of("concepts", rules=["true", "007"]).fit(*data).model_
    assert described(taken_back("concepts", edited(old, tmp_path / "book.csv", save), data)) == described(old)


def changed_workbook(path, change):
    write_codebook(fitted("concepts"), path)
    book = openpyxl.load_workbook(path)
    change(book.active)
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("attribute", "value"),
    [("font", Font(strike=True)), ("value", CellRichText(["late", TextBlock(InlineFont(strike=True), " OR parcel")]))],
)
def test_text_that_is_struck_through_is_a_question(attribute, value, tmp_path):
    with pytest.raises(InputError, match="struck through, in C3"):
        read_rules(changed_workbook(tmp_path / "book.xlsx", lambda sheet: setattr(sheet["C3"], attribute, value)))


def test_a_second_sheet_is_a_question(tmp_path):
    def add_a_copy(sheet):
        sheet.parent.copy_worksheet(sheet)["C2"] = "zebra"

    path = changed_workbook(tmp_path / "book.xlsx", add_a_copy)
    with pytest.raises(InputError, match="`rules_sheet='codebook Copy'`"):
        read_rules(path)
    assert read_rules(path, rules_sheet="codebook Copy").rules[0].rule == Rule.parse("zebra")


@pytest.mark.parametrize("cell", ["C1", "C3"])
def test_a_comment_is_never_written_over(cell, tmp_path):
    path = changed_workbook(
        tmp_path / "book.xlsx", lambda sheet: setattr(sheet[cell], "comment", Comment("Why?", "Jo"))
    )
    before = path.read_bytes()
    with pytest.raises(InputError, match=rf"comments \({cell}\)"):
        write_codebook(fitted("concepts"), path)
    assert path.read_bytes() == before


def test_a_codebook_that_was_taken_in_is_kept_beside_the_next(tmp_path):
    path = edited(fitted("fit"), tmp_path / "book.csv", lambda rows: rows[0].update(rule="refund"))
    before = path.read_bytes()
    write_codebook(taken_back("fit", path), path)
    assert (tmp_path / "book.old.csv").read_bytes() == before != path.read_bytes()


def test_a_title_may_stand_above_the_header(tmp_path):
    (tmp_path / "book.csv").write_text("Codebook v2,,\n,,\nlabel,name,rule\nlogin,reset,password\n")
    assert [entry.name for entry in read_rules(tmp_path / "book.csv").rules] == ["reset"]


@pytest.mark.parametrize(
    "line", ["refund*, „too late, sorry“", "refund*; « too late, sorry »", "refund* OR ‘too late, sorry’"]
)
def test_a_list_as_people_type_it(line, tmp_path):
    (tmp_path / "rules.txt").write_text(line, encoding="utf-8")
    assert read_rules(tmp_path / "rules.txt").rules[0].rule == Rule.parse('refund* OR "too late, sorry"')


@pytest.mark.parametrize("command", COMMANDS)
def test_extending_brings_back_no_struck_word_in_any_later_round(command, tmp_path):
    def strike(rows):
        rows[:] = [row for row in rows if "password" not in row["rule"] and "locked" not in row["rule"]]

    corrected = taken_back(command, edited(fitted(command), tmp_path / "book.csv", strike))
    assert {"password", "locked"} <= set(corrected.options["struck"])
    for rules in (tmp_path / "book.csv", corrected):
        extended = classifier_of(command, rules=rules, extend=True).fit(*DATA).model_
        assert not [entry for entry in extended.voters if "password" in str(entry.rule)]
