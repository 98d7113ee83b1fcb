import re

import numpy as np
import pytest

from gpboolean.gp import guided_mutation
from gpboolean.gp.bitsets import binarize
from gpboolean.gp.guided_mutation import Guide, breed_guided
from gpboolean.gp.inverted_index import InvertedIndex
from gpboolean.gp.random import make_rng
from gpboolean.gp.trees import Population, to_rule

# Term 0 comes with term 1 in a document that the rule should match, and with term 2 in one that it should not.
DOCUMENTS = [[1, 1, 0, 0, 0, 0], [1, 0, 1, 0, 0, 0], [0, 0, 0, 1, 1, 0]]
BENEFITS = [1.0, -1.0, 1.0]
PROMISING_TERM, MISSED_DOCUMENT = 5, 2


@pytest.mark.parametrize(
    ("mutation", "usual"),
    [
        ("ADD_TERM", "5 OR 0"),
        ("ADD_PAIR", r"\([34] AND [34]\) OR 0"),
        ("DROP_TERM", "0"),
        ("NARROW", "[01] AND 0"),
        ("NARROW_TO_EITHER", r"\([01] OR [01]\) AND 0"),
        ("EXCLUDE", "NOT [02] AND 0"),
        ("XOR_TERM", "[012] XOR 0"),
    ],
)
def test_each_mutation_does_what_its_name_says(mutation, usual):
    terms, missed, mutations = np.int32([[PROMISING_TERM], [MISSED_DOCUMENT], [getattr(guided_mutation, mutation)]])
    guide = Guide(InvertedIndex.from_matrix(binarize(DOCUMENTS)), np.array(BENEFITS), terms, missed, mutations, 9, 2)
    children = breed_guided(Population(np.int32([0]), np.array([0, 1])), np.zeros(1), 101, guide, make_rng(0))
    elite, *mutants = (str(to_rule(tree)) for tree in np.split(children.nodes, children.starts[1:-1]))
    assert elite == "0"
    assert sum(re.fullmatch(usual, mutant) is not None for mutant in mutants) > 95
