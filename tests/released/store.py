"""Store a model file and a pickle of every kind, with their answers, for later releases to be held to.

Run it with the release that starts a new format version:

    python -m tests.released.store tests/released/versionN
"""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
from sklearn.pipeline import make_pipeline

import gpboolean
from tests.samples import tickets

TEXTS = ["A refund, please", "my parcel is late", "locked out, not charged", "invoices and couriers", "nothing"]
CODEBOOKS = ("boosted.csv", "concepts.xlsx", "multi-label.csv", "target-query.csv")


def classifiers():
    rules, query = gpboolean.RuleClassifier, gpboolean.QueryClassifier
    return {
        "boosted": rules(n_rules=4),
        "words": rules(n_rules=3, with_words=True, min_confidence=0.5),
        "stems": rules(n_rules=3, stem="english", negation=True),
        "target": rules(n_rules=2, target="billing"),
        "given": rules(rules=["refund* OR invoice*", "parcel AND NOT locked"]),
        "paper": rules(search="paper", n_rules=3, population_size=200, fitness=gpboolean.FBetaFitness(beta=0.5)),
        "concepts": gpboolean.ConceptClassifier(n_rules=5, vectors="corpus"),
        "routing-query": query(max_terms=4, tokenizer="fts5"),
        "target-query": query(max_terms=4, target="login", min_recall=0.8),
        "multi-label": rules(n_rules=4, multi_label=True, class_weight="balanced"),
    }


def transformers():
    published = gpboolean.BooleanTransformer
    return {
        "boosted-transformer": gpboolean.BoostedTransformer(n_components=3),
        "boolean-transformer": published(n_components=3, population_size=100, function_set=("or", "nand", "not")),
        "gplearn-engine": published(n_components=2, population_size=30, generations=2, engine="gplearn"),
    }


def model_answers(model):
    """What a model says of the `TEXTS`, as JSON holds it."""
    answers = {"decisions": model.decide(TEXTS), "rules": model.rules_, "explanation": model.explain(TEXTS[2])}
    return json.loads(json.dumps(answers))


def pipeline_answers(pipeline):
    """What a vectoriser and a transformer make of the `TEXTS`."""
    return {"names": pipeline.get_feature_names_out().tolist(), "values": pipeline.transform(TEXTS).tolist()}


def documents():
    texts, labels = tickets(150)
    for row in np.random.default_rng(0).choice(len(labels), 10):  # Noise, so that no figure is a round one.
        labels[row] = labels[row - 1]
    return texts, labels


def store_corrections(folder):
    """Store codebooks, and classifiers that start from one and from a model."""
    for name in CODEBOOKS:
        gpboolean.write_codebook(gpboolean.load(folder / f"{Path(name).stem}.json"), folder / name)
    sources = gpboolean.read_rules(folder / CODEBOOKS[0]), gpboolean.load(folder / "boosted.json")
    corrected = [gpboolean.RuleClassifier(rules=source).fit(*documents()) for source in sources]
    (folder / "corrected.pickle").write_bytes(pickle.dumps(corrected))


def store(folder):
    folder.mkdir(exist_ok=True)
    texts, labels = documents()
    answers, pickles = {}, {}
    for name, classifier in classifiers().items():
        classifier.set_params(random_state=0).fit(texts, labels)
        classifier.save(folder / f"{name}.json")
        answers[name] = model_answers(classifier.model_)
        pickles[name] = classifier
    for name, transformer in transformers().items():
        pickles[name] = make_pipeline(gpboolean.TermVectorizer(), transformer.set_params(random_state=0))
        answers[name] = pipeline_answers(pickles[name].fit(texts, labels))
    corpus = gpboolean.read_corpus("movie-reviews")
    pickles["others"] = {
        "corpus": gpboolean.Corpus(texts[:2], labels[:2], sources=corpus.sources),
        "export": gpboolean.export_rules("good AND NOT bad*", "dot"),
        "decisions": pickles["boosted"].model_.decide(TEXTS),
        "penalties": gpboolean.FBetaFitness().penalties(),
        "error": gpboolean.InputError("a mistake"),
        "notice": gpboolean.Notice("a remark"),
    }
    for name, value in pickles.items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(value))
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in answers.items())
    (folder / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    store_corrections(folder)


if __name__ == "__main__":
    store(Path(sys.argv[1]))
