import subprocess
from xml.etree import ElementTree

from gpboolean import Rule
from gpboolean.export.dot import model_graph, write_rule
from gpboolean.rules.term import Term
from gpboolean.utils.printable import printable
from tests.export.models import model_of

SVG = "{http://www.w3.org/2000/svg}"


def draw(graphviz, graph, kind):
    """The texts of each node, edge or cluster in the picture."""
    done = subprocess.run([graphviz, "-Tsvg"], input=graph.encode(), capture_output=True, check=True)
    groups = [group for group in ElementTree.fromstring(done.stdout).iter(f"{SVG}g") if group.get("class") == kind]
    return ["".join(text.text for text in group.iter(f"{SVG}text")) for group in groups]


def test_a_rule_is_a_tree(graphviz):
    graph = write_rule(Rule.parse('a AND NOT (a XOR "AND" XOR <url>)'))
    assert sorted(draw(graphviz, graph, "node")) == sorted(["AND", "a", "NOT", "XOR", "a", '"AND"', "<url>"])
    assert len(draw(graphviz, graph, "edge")) == 6


def test_names_are_drawn_as_they_are_written(graphviz):
    names = ['a"]; x [label="', "end\\", r"\N\n\G", "&amp;&#65;", "<b>x</b>", "\x1b[31m", "line\nbreak", "好" * 6000]
    rules = [Rule(Term(name)) for name in names]
    graph = model_graph(model_of(rules, label='"}\\\x1b]0;&lt;'))
    assert "\x1b" not in graph
    assert draw(graphviz, graph, "node") == [printable(rule) for rule in rules]
    assert draw(graphviz, graph, "cluster")[0] == r'1. "}\\x1b]0;&lt; (precision 0.75)'
