"""Small made-up data sets with known answers."""

import csv

import numpy as np

import gpboolean

CUES = {
    "billing": ["refund", "invoice", "charged"],
    "delivery": ["parcel", "courier", "late"],
    "login": ["password", "locked", "reset"],
}
COMMANDS = ("fit", "concepts", "query")
FILLER = [f"w{first}{second}" for first in "abcdefgh" for second in "abcdefgh"]


def tickets(count=300, seed=0, labels=tuple(CUES)):
    """Texts that each hold one cue word of their label among filler."""
    random = np.random.default_rng(seed)
    chosen = [labels[index % len(labels)] for index in range(count)]
    words = ([random.choice(CUES[label]), *random.choice(FILLER, 6)] for label in chosen)
    return [" ".join(random.permutation(some)) for some in words], chosen


def tagged_tickets(count=300, seed=0):
    """Texts that each have any of the labels, with a cue word for each."""
    random = np.random.default_rng(seed)
    chosen = [[label for label in CUES if random.random() < 0.35] for _ in range(count)]
    words = ([*(random.choice(CUES[label]) for label in labels), *random.choice(FILLER, 6)] for labels in chosen)
    return [" ".join(random.permutation(some)) for some in words], chosen


def noisy_tickets(count=300, seed=0, labels=tuple(CUES), noise=0.15):
    """`tickets` of which some have the text of any label."""
    texts, chosen = tickets(count, seed, labels)
    random = np.random.default_rng(seed + 100)
    others, _ = tickets(count, seed + 100, labels)
    return [random.choice(others).item() if random.random() < noise else text for text in texts], chosen


def classifier_of(command, **parameters):
    """The classifier behind a command, with word vectors that need no download."""
    kinds = {"fit": "RuleClassifier", "concepts": "ConceptClassifier", "query": "QueryClassifier"}
    vectors = {"vectors": "corpus"} if command == "concepts" else {}
    return getattr(gpboolean, kinds[command])(**{"random_state": 0} | vectors | parameters)


def planted(documents=600, words=12, seed=0):
    """A matrix, and labels that are column 0 AND (column 1 XOR column 2)."""
    matrix = np.random.default_rng(seed).random((documents, words)) < 0.5
    return matrix, matrix[:, 0] & (matrix[:, 1] ^ matrix[:, 2])


def write_csv(path, texts, labels):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *zip(texts, labels, strict=True)])
    return str(path)
