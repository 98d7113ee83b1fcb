import pytest

from gpboolean import Rule
from gpboolean.search.terms import default_min_df, term_costs


@pytest.mark.parametrize(
    ("documents", "length", "min_df"), [(19, 100, 1), (20, 100, 2), (2000, 3900, 5), (40, 10**6, 12)]
)
def test_the_cut_off_grows_with_the_amount_of_text(documents, length, min_df):
    assert default_min_df(["x" * length] * documents) == min_df


def test_plain_words_cost_least_in_any_script():
    terms = Rule.parse('good OR 好 OR mp3 OR refund* OR "not bad" OR 好吃 OR 10 OR "!" OR <url>').terms
    assert term_costs(terms).tolist() == [1, 1, 1, 1.1, 1.5, 1.5, 1.5, 2.5, 2.5]
