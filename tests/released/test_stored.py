"""What users stored with an earlier release opens whole, and gives the same answers."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from sklearn.base import clone

from gpboolean import InputError, Notice, Rule, load
from gpboolean.model.file import VERSION
from tests.released.store import CODEBOOKS, TEXTS, classifiers, documents, model_answers, pipeline_answers, transformers
from tests.samples import tickets

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


FOLDERS = [Path(__file__).with_name(f"version{version}") for version in range(1, VERSION + 1)]


@pytest.fixture(params=FOLDERS, ids=lambda folder: folder.name)
def folder(request):
    return request.param


def for_each_stored(names):
    """Run a test on what each version stored of these. Only the newest must have them all."""
    cases = [
        pytest.param(folder, name, id=f"{folder.name}-{name}")
        for folder in FOLDERS
        for name in names
        if folder == FOLDERS[-1] or name in json.loads((folder / "answers.json").read_text())
    ]
    return pytest.mark.parametrize(("folder", "name"), cases)


def unpickled(folder, name):
    return pickle.loads((folder / f"{name}.pickle").read_bytes())


def assert_same(found, stored):
    """Later releases may add keys, and another processor may round the last digit differently."""
    if isinstance(stored, dict):
        for key in stored:
            assert_same(found[key], stored[key])
    elif isinstance(stored, list):
        for pair in zip(found, stored, strict=True):
            assert_same(*pair)
    else:
        assert found == (pytest.approx(stored) if isinstance(stored, float) else stored)


def answers(folder, name):
    return json.loads((folder / "answers.json").read_text())[name]


@for_each_stored(classifiers())
def test_a_model_file_gives_the_same_answers_and_loses_nothing(folder, name, tmp_path):
    model = load(folder / f"{name}.json")
    assert_same(model_answers(model), answers(folder, name))
    model.save(tmp_path / "again.json")
    assert load(tmp_path / "again.json") == model
    stored = json.loads((folder / f"{name}.json").read_text())
    class_weight = stored["training"].pop("class_weight", model.options.get("class_weight"))
    assert model.options.get("class_weight") == class_weight
    assert stored["training"].pop("chosen_labels", False) == ("target" in model.options)
    assert_same(json.loads((tmp_path / "again.json").read_text()), stored | {"version": VERSION})


@pytest.mark.parametrize("folder", FOLDERS[1:], ids=lambda folder: folder.name)
@pytest.mark.parametrize("name", CODEBOOKS)
def test_a_codebook_gives_its_model_again(folder, name):
    old = load(folder / f"{Path(name).stem}.json")
    classifier = type(classifiers()[Path(name).stem])(rules=folder / name)
    new = classifier.fit(*documents()).model_
    assert [(entry.rule, entry.name, entry.weights) for entry in new.rules] == [
        (entry.rule, entry.name, entry.weights) for entry in old.rules
    ]
    assert (new.intercepts, new.thresholds, new.target) == (old.intercepts, old.thresholds, old.target)


@pytest.mark.parametrize("folder", FOLDERS[1:], ids=lambda folder: folder.name)
def test_a_pickled_classifier_keeps_the_rules_that_it_was_given(folder):
    for classifier in unpickled(folder, "corrected"):
        assert classifier.rules_ == load(folder / "boosted.json").rules_
        again = clone(classifier).fit(*documents()).model_
        assert [(own.rule, own.weights) for own in again.rules] == [
            (own.rule, own.weights) for own in classifier.model_.rules
        ]


def test_facts_that_old_files_held_in_a_sentence_are_recorded():
    assert load(FOLDERS[0] / "columns.json").training.second_fit
    assert not load(FOLDERS[0] / "boosted.json").training.second_fit


def test_a_classifier_pickles_none_of_its_models_classes():
    assert b"gpboolean.model" not in pickle.dumps(unpickled(FOLDERS[0], "boosted"))


@for_each_stored(classifiers())
def test_a_pickled_classifier_holds_its_model(folder, name):
    classifier = unpickled(folder, name)
    assert classifier.model_ == load(folder / f"{name}.json")
    assert_same(model_answers(classifier.model_), answers(folder, name))
    assert classifier.predict(TEXTS).tolist() == answers(folder, name)["decisions"][0]
    assert repr(clone(classifier)) == repr(classifiers()[name].set_params(random_state=0))


@for_each_stored(transformers())
def test_a_pickled_pipeline_gives_the_same_features_and_can_be_fitted_again(folder, name):
    pipeline = unpickled(folder, name)
    assert_same(pipeline_answers(pipeline), answers(folder, name))
    assert len(pipeline.fit(*tickets(90))[-1])


def test_a_pickled_transformer_keeps_its_history(folder):
    published = unpickled(folder, "boolean-transformer")[-1]
    assert len(published.at_generation(0).get_rules()) == 3
    assert len(published.best_of_run(0)) == published.generations
    boosted = unpickled(folder, "boosted-transformer")[-1]
    assert all(len(model.weights) == model.matches.shape[1] for model in boosted.rehearsals_)
    assert sum(len(model.split.test) for model in boosted.rehearsals_) == 150


def test_other_pickled_results_open(folder):
    others = unpickled(folder, "others")
    assert others["corpus"].sources[0].format == "bundled"
    assert others["export"][0].rule == Rule.parse("good AND NOT bad*")
    assert others["decisions"].labels == answers(folder, "boosted")["decisions"][0]
    assert others["penalties"].node_penalty == 0.005
    assert isinstance(others["error"], InputError)
    assert isinstance(others["notice"], Notice)


@pytest.mark.parametrize("name", ["target-query", "boolean-transformer"])
def test_a_pickle_opens_in_a_process_that_has_imported_nothing(folder, name):
    code = "import pickle, sys; print(type(pickle.load(open(sys.argv[1], 'rb'))).__name__)"
    done = subprocess.run([sys.executable, "-c", code, folder / f"{name}.pickle"], capture_output=True, text=True)
    assert done.stdout.strip() == type(unpickled(folder, name)).__name__, done.stderr
