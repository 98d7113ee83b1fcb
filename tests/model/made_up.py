"""Models with weights written out, so that the right answers can be worked out on paper."""

from dataclasses import replace

import numpy as np

from gpboolean.analysis.audit import audit
from gpboolean.model.base import KINDS
from gpboolean.model.records import Evidence, ModelRule, QueryStatistics, SizeStatistics, Training
from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term
from gpboolean.text.analyzer import Analyzer
from gpboolean.validation.fingerprint import Fingerprint
from gpboolean.validation.operating_point import Constraint
from gpboolean.validation.retrieval import Retrieval

SCRIPT = "</td></script><script>window.ran = 1</script>"
IMAGE = '"><img src=x onerror="window.ran = 1">'
RICH = "[bold red]loud[/nothing] :smile:"
ESCAPES = "\x1b[2J\x1b]0;title\x07\x9b31m\r\u202e"
AWKWARD_LABELS = (SCRIPT, IMAGE + RICH + ESCAPES)


def model_of(rules, labels=None, kind="vote", intercepts=None, **parts):
    """`rules` maps a rule's text to its weights, its own label's first."""
    entries = tuple(ModelRule(Rule.parse(text), next(iter(weights)), weights) for text, weights in rules.items())
    labels = tuple(labels or dict.fromkeys(label for weights in rules.values() for label in weights))
    intercepts = intercepts or (0.0,) * len(labels)
    return KINDS[kind](Analyzer(), labels, entries, intercepts, Training("given", 0), **parts)


def measure(model, texts, labels):
    found = audit(model, texts, labels)
    return found.model, found.outcomes.scores


def trained_on(model, texts, labels):
    fingerprint = Fingerprint.of(texts, [(label,) for label in labels], np.ones(len(texts)))
    model, scores = measure(model, texts, labels)
    return replace(
        model, training=replace(model.training, documents=len(texts), scores=scores, fingerprint=fingerprint)
    )


def reviews():
    """A model, and texts of which it gets the last two wrong."""
    rules = {
        "(good OR great) AND NOT not": {"pos": 2.0},
        'bad OR "waste of"': {"neg": 3.0},
        "fun*": {"pos": 0.5},
    }
    texts = ["Good", "great and funny", "fun", "not good", "a waste of time", "bad", "not bad at all", "good grief"]
    labels = ["pos", "pos", "pos", "neg", "neg", "neg", "pos", "neg"]
    return trained_on(model_of(rules, ["neg", "pos"], intercepts=(0.25, 0.0)), texts, labels), texts, labels


def concepts(names=("dullness", "humour", "waste"), vectors="some/vectors"):
    """A concept model, and texts of which it gets the last wrong."""
    rules = {
        "boring OR bland OR dull* OR soporific": {"neg": 0.5},
        '(funny AND NOT "not funny") OR witty OR (great AND NOT "not great")': {"pos": 0.75},
        '"waste of" OR boring': {"neg": 1.0},
    }
    model = model_of(rules, ["neg", "pos"], "concepts", intercepts=(0.0, 0.25), vectors=vectors)
    entries = [
        replace(entry, name=name, evidence=Evidence(20, 0.9, 0.4))
        for entry, name in zip(model.rules, names, strict=True)
    ]
    entries[0] = replace(entries[0], unlabelled_terms=(Term("soporific"),))
    model = replace(model, rules=tuple(entries), training=Training("concepts", 0, unlabelled=40))
    texts = ["boring, boring and bland", "dull, not funny", "a waste of time", "funny and witty", "bland yet dullish"]
    labels = ["neg", "neg", "neg", "pos", "pos"]
    return trained_on(model, texts, labels), texts, labels


def constrained(at_least=0.9, held_out_on="in 5 folds"):
    """A target's query, which found 19 of 20 unseen documents among 38 matches, and the texts of `reviews`."""
    _, texts, labels = reviews()
    model = model_of({"good OR great": {"pos": 0.6}}, ["neg", "pos"], "query", target="pos")
    small, large = Retrieval.from_counts(100, 20, 10, 8), Retrieval.from_counts(100, 20, 38, 19)
    sizes = SizeStatistics(1, 1.0, small), SizeStatistics(2, 1.8, large)
    statistics = QueryStatistics("pos", 4.0, Retrieval.from_counts(100, 20, 40, 20), large, sizes=sizes)
    training = replace(
        model.training, promise=Constraint("recall", at_least), queries=(statistics,), held_out_on=held_out_on
    )
    return trained_on(replace(model, training=training), texts, labels), texts, labels


def awkward():
    """The same for labels, terms and texts that hold markup, escape codes and several scripts."""
    first, second = AWKWARD_LABELS
    rules = {'cue OR "<img x>" OR "[/nothing]"': {first: 2.0}, "(טוב OR 好吃) AND NOT cue": {second: 1.0}}
    texts = [f"cue {SCRIPT}", f"{IMAGE} cue", f"{RICH} {ESCAPES} טוב", "זה טוב מאוד", "这个很好吃", "cue " + "x" * 900]
    labels = [first, second, second, second, first, first]
    return trained_on(model_of(rules), texts, labels), texts, labels


def many_labels(count=77, each=4):
    """The same for many labels, where each label's last text has its neighbour's cue."""
    names = [f"a_long_name_for_the_intent_number_{number}" for number in range(count)]
    rules = {f"cue{number} OR hint{number}": {name: 5 + number / 100} for number, name in enumerate(names)}
    places = [(number, copy) for number in range(count) for copy in range(each)]
    texts = [f"text {copy} has cue{(number + (copy == each - 1)) % count} in it" for number, copy in places]
    labels = [names[number] for number, _ in places]
    return trained_on(model_of(rules), texts, labels), texts, labels
