"""Reporting stages to a watcher."""

from gpboolean.utils.progress import SearchStage, advance, annotate_stages, tracked, watch


def test_counted_stages_get_the_remark_and_keep_their_type():
    steps = []
    with watch(lambda *step: steps.append(step)):
        with annotate_stages("again"):
            advance("Reading", 1, 2)
            list(tracked(SearchStage("Evolving"), "a", 1))
        advance("Reading", 2, 2)
    assert steps == [
        ("Reading (again)", 1, 2),
        ("Evolving (again)", 0, 1),
        ("Evolving (again)", 1, 1),
        ("Reading", 2, 2),
    ]
    assert [isinstance(stage, SearchStage) for stage, _, _ in steps] == [False, True, True, False]


def test_a_stage_of_unknown_length_keeps_its_name_to_its_end():
    steps = []
    with watch(lambda *step: steps.append(step)), annotate_stages("again"):
        advance("Compiling", 0, None)
        advance("Compiling", 1, 1)
    assert steps == [("Compiling", 0, None), ("Compiling", 1, 1)]
