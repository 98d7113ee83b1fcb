"""What may stand in a concept, and what must be shown before one is kept."""

import numpy as np
import pytest
from scipy import sparse

from gpboolean import ConceptClassifier
from gpboolean.search.concepts.pool import Derivatives, Pool
from gpboolean.search.concepts.purity import _grow, needed_similarity
from gpboolean.search.ensemble import L2, RuleEnsemble
from gpboolean.search.logistic import one_hot
from tests.samples import FILLER
from tests.search.synonyms import Synonyms, direction, reviews

pytestmark = pytest.mark.filterwarnings("ignore::gpboolean.Notice")


class Alike:
    """Finds all of some words alike, and gives those in `praise` and `blame` opposite signs on another axis."""

    def __init__(self, words, praise=(), blame=()):
        self.words = words
        self.signs = dict.fromkeys([*praise, "good", "best"], 1) | dict.fromkeys([*blame, "bad", "worst"], -1)

    def encode(self, strings):
        axes = np.eye(64)
        return np.array(
            [direction(w) + 24 * axes[0] * (w in self.words) + 8 * axes[1] * self.signs.get(w, 0) for w in strings]
        )


def planted(cues, count=800, seed=0):
    """Texts of which those labelled "yes" often have one of the cues."""
    random = np.random.default_rng(seed)
    labels = ["no", "yes"] * (count // 2)
    texts = []
    for label in labels:
        cue = [random.choice(cues)] if random.random() < (0.8 if label == "yes" else 0.04) else []
        texts.append(", ".join(random.permutation([*cue, *random.choice(FILLER, 6)])))
    return texts, labels


def fit(cues, vectors=None, **parameters):
    vectors = vectors or Alike({word for cue in cues for word in cue.replace("@", "").split()})
    return ConceptClassifier(vectors=vectors, random_state=0, **parameters).fit(*planted(cues)).model_


def lists_of(model):
    return [{str(term) for term in entry.rule.terms} for entry in model.rules]


@pytest.mark.parametrize("seed", range(3))
def test_one_planted_idea_gives_one_concept_and_no_other_term(seed):
    cues = ["refund", "repay", "rebate", "reimburse", "compensate"]
    model = ConceptClassifier(vectors=Alike(cues), random_state=0).fit(*planted(cues, seed=seed)).model_
    assert lists_of(model) == [set(cues)]
    assert not model.other_terms


def test_a_word_of_another_meaning_stays_out_however_well_it_fits():
    model = fit(["refund", "repay", "rebate", "zebra"], Alike(["refund", "repay", "rebate"]))
    assert sorted(lists_of(model), key=len) == [{"zebra"}, {"refund", "repay", "rebate"}]


@pytest.mark.parametrize("intruder", ["@bob", "1984", "xviii", "ll", "the", "three", "!"])
def test_what_expresses_no_idea_is_in_no_concept(intruder):
    model = fit(["refund", "repay", intruder])
    assert [terms for terms in lists_of(model) if terms.isdisjoint(FILLER)] == [{"refund", "repay"}]
    assert "bob" not in str([entry.rule for entry in model.other_terms])


def test_function_words_stand_only_with_their_own_kind():
    model = fit(["refund", "repay", "she", "her"])
    assert sorted(lists_of(model), key=sorted) == [{"her", "she"}, {"refund", "repay"}]


def test_opposites_stand_apart():
    cues = ["adore", "cherish", "loathe", "detest"]
    model = fit(cues, Alike(cues, praise=cues[:2], blame=cues[2:]))
    assert sorted(lists_of(model), key=sorted) == [{"adore", "cherish"}, {"detest", "loathe"}]
    assert not any({"usual", "unusual"} <= terms for terms in lists_of(fit(["usual", "unusual", "normal"])))


def test_a_phrase_is_whole_or_absent():
    terms = set().union(*lists_of(fit(["clean air act", "waste of the", "how long"])))
    assert terms.difference(FILLER) == {'"clean air act"', "waste", '"how long"'}


def test_inflections_are_one_term_that_counts_once_and_is_named_by_its_commonest_form():
    model = fit(["wasted", "wasted", "wasted", "waste", "wastes"])
    assert [(entry.name, str(entry.rule)) for entry in model.rules] == [("wasted", "wasted|waste|wastes")]
    assert model.transform(["Waste, wasted!", "wastes", "wasteful"]).ravel().tolist() == [1, 1, 0]


def test_the_out_of_fold_precision_holds_on_new_texts():
    model = ConceptClassifier(vectors=Synonyms(), random_state=0).fit(*reviews()).model_
    texts, labels = reviews(6000, seed=3)
    assert len(model.rules) == 4
    for entry, counts in zip(model.rules, model.transform(texts).T, strict=True):
        low, high = entry.evidence.interval
        assert low < np.mean(np.array(labels)[counts > 0] == entry.label) < high
        assert entry.evidence.base_rate == 0.5


def test_words_that_were_picked_to_fit_the_labels_have_no_evidence():
    """Among many alike words, some go with any labels. A list of those is precise in training alone."""
    random = np.random.default_rng(0)
    words = [f"{first}{second}o" for first in FILLER[:40] for second in "bcdfghjklm"]
    texts = [" ".join(random.choice(words, 4)) + " " + " ".join(random.choice(FILLER, 4)) for _ in range(600)]
    labels = random.integers(2, size=600)
    texts = [text + " cue" * int(labels[row] and row % 5 == 0) for row, text in enumerate(texts)]
    model = ConceptClassifier(vectors=Alike(set(words[:200])), random_state=0).fit(texts, labels).model_
    assert [entry.name for entry in model.rules] == ["cue"]


def test_the_seed_changes_nothing():
    first, second = (ConceptClassifier(vectors=Synonyms(), random_state=seed).fit(*reviews()) for seed in (0, 1))
    assert first.model_.voters == second.model_.voters


def test_without_pretrained_vectors_words_that_only_meet_stand_apart():
    model = fit(["armed forces", "armed brave forces", "forces armed"], "corpus", max_phrase=1)
    assert {len(terms) for terms in lists_of(model)} == {1}


def plain_growth(start, table, derivatives, to_join, needed):
    def least_alike(members):
        return table[np.ix_(members, members)].sum(axis=0).min() / (len(members) - 1)

    def gain(members):
        return derivatives.take(np.array(members)).gain()

    members = pure = list(start)
    while len(members) + 1 < len(needed):
        longer = [[*members, term] for term in range(len(table)) if term not in members]
        better = [own for own in longer if least_alike(own) >= to_join[len(own)] and gain(own) > gain(members)]
        if not better:
            break
        members = max(better, key=gain)
        pure = members if least_alike(members) >= needed[len(members)] else pure
    return pure, gain(pure)


def test_compiled_growth_agrees_with_a_plain_one():
    sizes = set()
    for seed in range(40):
        random = np.random.default_rng(seed)
        table = np.triu(random.uniform(0, 0.55, (15, 15)), 1).astype(np.float32)
        table += table.T
        derivatives = Derivatives(random.normal(2, 2, 15), random.uniform(1, 5, 15), random.uniform(0, 0.1, 15))
        needed = np.array([0, 0, *(needed_similarity(size, 1) for size in range(2, 8))])
        arguments = np.minimum(needed, needed[2 + seed % 5]), needed
        start = np.arange(1 + seed % 2)
        members, gain = _grow(start, table, np.array(derivatives), *arguments)
        assert (members.tolist(), pytest.approx(gain)) == plain_growth(start, table, derivatives, *arguments)
        sizes.add(len(members))
    assert len(sizes) > 4


def test_a_decisive_word_of_a_rare_label_does_not_share_its_weight_with_a_weak_one():
    random = np.random.default_rng(0)
    labels = random.random(3000) < 0.04
    has_weak = random.random(3000) < np.where(labels, 0.5, 0.1)
    texts = [
        " ".join([*random.choice(FILLER, 5), "wheat" * int(label and random.random() < 0.9), "farm" * int(weak)])
        for label, weak in zip(labels, has_weak, strict=True)
    ]
    model = ConceptClassifier(vectors=Alike(["wheat", "farm"]), target=True).fit(texts, labels).model_
    assert {"wheat"} in lists_of(model)
    assert model.predict(["wheat", "farm"]).tolist() == [True, False]


@pytest.mark.parametrize(("intercept", "weight"), [(0, 0.5), (-1, 1.5), (-4, 5)])
def test_the_fitted_gain_is_about_the_fall_in_the_penalised_loss(intercept, weight):
    random = np.random.default_rng(0)
    has_term = random.random((3, 4000)) < 0.02
    y = (intercept + weight * has_term.sum(axis=0) + random.logistic(size=4000) > 0).astype(int)
    ensemble = RuleEnsemble(one_hot(y, 2), np.ones(4000))
    pool = Pool(1, np.arange(3), sparse.csr_matrix(has_term, dtype=float), np.zeros(3))
    gain = pool.fitted_gain(ensemble.state, np.arange(3))
    before = ensemble.state.loss()
    member = ensemble.add(1, pool.rows(np.arange(3)))
    ensemble.refit(200)
    assert gain == pytest.approx(4000 * (before - ensemble.state.loss()) - L2 * member.own_weight**2 / 2, rel=0.03)
