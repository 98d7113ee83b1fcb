import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from gpboolean import ConceptClassifier, InputError, Notice, export_model, read_corpus
from gpboolean.rules.rule import Operator, Rule
from gpboolean.text.analyzer import Analyzer
from tests.export.models import model_of, selected
from tests.model import made_up

AWKWARD = ["no", "1.0", 'a: "b" # c\\', "- [x]\n!!python/none", "\x1b[2J\x85\u2028\ufeff好👍"]


def skipping(model):
    with pytest.warns(Notice):
        return export_model(model, "quanteda", skip_refused=True)


def named(model, names):
    entries = [replace(entry, name=name) for entry, name in zip(model.rules, names, strict=True)]
    return replace(model, rules=tuple(entries))


def test_concepts_are_nested_by_label_with_their_weights_in_comments():
    text = skipping(made_up.concepts()[0])
    assert yaml.safe_load(text) == {
        "neg": {"dullness": ["boring", "bland", "dull*", "soporific"], "waste": ["waste of", "boring"]},
        "pos": {"humour": ["witty"]},
    }
    assert '"pos":  # intercept 0.25\n  "humour":  # weight 0.75\n' in text


@pytest.mark.parametrize("branch", ['funny AND NOT "not funny"', "<url>", '"?"', '"***"'])
def test_a_branch_is_refused_by_name(branch):
    model = named(model_of([f"witty OR ({branch})"], kind="concepts"), ["humour"])
    with pytest.raises(InputError, match=f"humour, {re.escape(branch)}: .*\n.*skip_refused"):
        export_model(model, "quanteda")
    assert yaml.safe_load(skipping(model)) == {"yes": {"humour": ["witty"]}}


@pytest.mark.parametrize(
    ("model", "hint"), [(model_of(["a AND b"]), "empty"), (model_of(["a"], Analyzer(negation=True)), "negation")]
)
def test_a_model_of_which_nothing_is_left_is_refused(model, hint):
    with pytest.raises(InputError, match=hint):
        export_model(model, "quanteda", skip_refused=True)


def test_stems_become_their_forms_and_unspaced_words_their_characters():
    model = model_of(['"bored of" OR 好吃'], Analyzer(stem="english"), word_forms={"bore": ("bored", "boring")})
    assert yaml.safe_load(skipping(model)) == {"yes": {"rule 1": ["bored of", "boring of", "好 吃"]}}


@pytest.mark.parametrize("text", AWKWARD)
def test_labels_and_names_stay_text(text):
    model = named(made_up.model_of({"null OR 10": {text: 1.0, text + "!": -1.0}}, kind="concepts"), [text])
    assert yaml.safe_load(export_model(model, "quanteda")) == {text: {text: ["null", "10"]}}


def has_quanteda():
    probe = ["Rscript", "-e", "library(quanteda)"]
    return shutil.which("Rscript") and subprocess.run(probe, capture_output=True).returncode == 0


def found_in_r(model, texts, folder):
    """Run the manual's lines of R, and return the documents that each rule of the dictionary finds."""
    manual = Path(__file__).parents[2].joinpath("docs", "quanteda.md").read_text(encoding="utf-8")
    (lines,) = re.findall(r"```r\n(.*?)```", manual, re.DOTALL)
    (folder / "concepts.yml").write_text(export_model(model, "quanteda"), encoding="utf-8")
    (folder / "texts.txt").write_text("".join(" ".join(text.split()) + "\n" for text in texts), encoding="utf-8")
    report = 'for (key in seq_len(nfeat(hits))) cat(which(as.vector(hits[, key]) > 0) - 1, "\\n")'
    (folder / "run.R").write_text(f'texts <- readLines("texts.txt", encoding = "UTF-8")\n{lines}{report}', "utf-8")
    done = subprocess.run(["Rscript", "run.R"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [set(map(int, line.split())) for line in done.stdout.splitlines()]


def plain_branches(model):
    """The model as its dictionary has it: in the order of the labels, and with only the branches of one term."""
    entries = []
    for entry in sorted(model.rules, key=lambda entry: model.labels.index(entry.label)):
        if branches := [branch for branch in entry.rule.branches if branch.term and branch.term.text[0].isalnum()]:
            entries.append(replace(entry, rule=Rule.join(Operator.OR, branches)))
    return replace(model, rules=tuple(entries))


@pytest.mark.filterwarnings("ignore::gpboolean.Notice")
def test_quanteda_loads_it_and_finds_the_same_documents(tmp_path):
    if not has_quanteda():
        pytest.skip("R with quanteda is not installed")
    rules = ['"well made"', "don't", "dull*", '"waste of"', "好吃 OR エラー OR มาก", "café", '"!"', "10"]
    model = named(model_of(rules, label=AWKWARD[2], kind="concepts"), [*AWKWARD, "a", "b", "c"])
    texts = ["Well-made!", "DON’T", "dullest waste of", "waste. Of 10", "很好吃", "好的吃", "Café", "#dull", "100"]
    texts += ["エラーです", "ดีมากเลย", "@dull #waste 'dull'", "x.dull/well-made…"]
    assert found_in_r(model, texts, tmp_path) == selected(model, texts)

    reviews = read_corpus("movie-reviews")
    classifier = ConceptClassifier(vectors="corpus", generations=1, random_state=0)
    model = plain_branches(classifier.fit(reviews.texts[::4], reviews.labels[::4]).model_)
    pairs = zip(found_in_r(model, reviews.texts, tmp_path), selected(model, reviews.texts), strict=True)
    assert all(there == here for there, here in pairs)


def test_rules_of_one_name_get_distinct_keys():
    model = model_of(["a", "b"])
    model = replace(model, rules=tuple(replace(entry, name="same") for entry in model.rules))
    assert re.findall(r'^  "(.*?)":', export_model(model, "quanteda"), re.MULTILINE) == ["same", "same 2"]
