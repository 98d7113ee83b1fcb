from common.plots import new_figure
from common.size_plot import draw_sizes


def test_a_last_row_that_is_not_full_has_no_empty_panel():
    figure, panels = new_figure(5, 6, 4, rows=2)
    assert figure.axes == panels
    assert [axes.get_subplotspec().rowspan.start for axes in panels] == [0, 0, 0, 1, 1]


def test_sizes_are_drawn_whatever_a_set_is_called(tmp_path):
    draw_sizes({r"$\nosuch$": {"rules": [(10, 70), (100, 80)], "words": [(5000, 85)]}}, tmp_path / "sizes.png")
    assert (tmp_path / "sizes.png").read_bytes().startswith(b"\x89PNG")
