from hypothesis import given
from hypothesis import strategies as st

from gpboolean.report.passages import GAP, Mark, Part, passage


@st.composite
def marked_texts(draw):
    text = draw(st.text("ab 好", min_size=1, max_size=40)) * draw(st.sampled_from([1, 30]))
    starts = draw(st.lists(st.integers(0, len(text) - 1), max_size=6))
    ends = [min(len(text), start + draw(st.integers(1, 8))) for start in starts]
    roles = st.sampled_from(["for", "against"])
    return text, [
        Mark(start, end, draw(roles), draw(st.sampled_from("xyz"))) for start, end in zip(starts, ends, strict=True)
    ]


@given(marked_texts())
def test_a_text_that_fits_is_whole_and_marked_exactly(case):
    text, marks = case
    parts = passage(text, marks, len(text))
    assert "".join(part.text for part in parts) == text
    lit = [part.role is not None for part in parts for _ in part.text]
    marked = [any(mark.start <= place < mark.end for mark in marks) for place in range(len(text))]
    for letter, is_lit, is_marked in zip(text, lit, marked, strict=True):
        assert is_lit <= is_marked if letter == " " else is_lit == is_marked
    assert all(part.text == part.text.strip() for part in parts if part.role)


@given(marked_texts())
def test_a_long_text_is_cut_but_keeps_a_mark(case):
    text, marks = case
    marks = [mark for mark in marks if text[mark.start : mark.end].strip()]
    parts = passage(text, marks, 60)
    assert sum(len(part.text) for part in parts) < 240
    assert any(part.role for part in parts) == bool(marks)
    assert all(part.text in text for part in parts if part is not GAP)


def test_cuts_fall_between_words():
    text = "alpha " * 20 + "cue" + " omega" * 20
    expected = [GAP, Part("alpha alpha "), Part("cue", "for"), Part(" omega omega"), GAP]
    assert passage(text, [Mark(120, 123, "for", "cue")], 20) == expected


def test_where_marks_overlap_the_weightier_shows():
    marks = [Mark(0, 3, "other", "w"), Mark(2, 5, "for", "x"), Mark(1, 6, "against", "y")]
    assert passage("abcdef", marks, 6) == [("a", "other"), ("b", "against"), ("cde", "for"), ("f", "against")]


def test_the_space_between_overlapping_phrases_is_not_highlighted():
    marks = [Mark(10, 14, "against", "card"), Mark(0, 14, "for", "i lost my card")]
    assert passage("I lost my card", marks, 99) == [("I lost my", "for"), (" ", None), ("card", "against")]
