"""Shares from a coded random sample of the texts, by prediction-powered inference within each group."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from gpboolean.analysis.audit import are_training_texts
from gpboolean.analysis.outcomes import label_sets
from gpboolean.corpus.corpus import Corpus
from gpboolean.evaluation.adjusted_shares import Found
from gpboolean.model.base import Model
from gpboolean.utils.arrays import Flags, Floats, Indices
from gpboolean.utils.checks import as_texts
from gpboolean.utils.errors import InputError, counted, listing
from gpboolean.utils.groups import group_rows
from gpboolean.utils.labels import Label, speller
from gpboolean.validation.fingerprint import text_codes
from gpboolean.validation.inference import MIN_TUNING_TEXTS, Powered, powered_shares, stratified

# A sample is taken not to be random, or to have been learned from, only if chance would do that this seldom.
_SIGNIFICANCE = 0.001
_MAX_Z = 4
# Folds learn from each other's texts, so their errors go together. That adds up over the groups, in the share of all.
_CROSS_FITTED_SIZE = 0.8

Rows = dict[Hashable, list[int]]


def sampled_shares(model: Model, texts: list[str], probabilities: Floats, sample: Corpus, rows_of: Rows) -> Found:
    """Estimate the shares in all the texts and in each group's rows, given the model's `probabilities` for them."""
    coded = as_texts(sample.texts)
    if len(coded) != len(sample.labels):
        raise InputError(f"`sample` has {len(coded):,} texts and {len(sample.labels):,} labels. Give each text one.")
    sets = label_sets(model, list(sample.labels), warn=False)
    text_ids = text_codes(texts)
    coded_ids = text_codes(coded)
    kept = _without_repeats(text_ids, coded_ids, sets)
    warnings = []
    if len(kept) < len(coded):
        warnings.append(f"{len(coded) - len(kept):,} rows of the sample repeat others, and were left out.")
        coded = [coded[row] for row in kept]
        sets = [sets[row] for row in kept]
        coded_ids = coded_ids[kept]
        groups_of = None if sample.groups is None else [list(sample.groups)[row] for row in kept]
        sample = replace(sample, texts=coded, groups=groups_of)
    labels = list(dict.fromkeys([*model.labels, *(label for own in sets for label in own)]))
    codes = np.array([[label in own for label in labels] for own in sets], float)
    groups: Rows = rows_of or {None: list(range(len(texts)))}
    coded_of: Rows = _coded_rows(sample, groups) if rows_of else {None: list(range(len(coded)))}
    is_among = _are_among(text_ids, coded_ids, groups, coded_of)

    source = counted(len(coded), "coded text")
    is_learned = are_training_texts(model, coded) or _has_learned_from(model, text_ids, coded_ids)
    if is_learned:
        from gpboolean.evaluation.cross_fitting import cross_fitted

        predictions, probabilities = cross_fitted(model, coded, sets, texts)
        # The other folds learned from a coded text, and would be right about every copy of it.
        row_of = {text_id: row for row, text_id in enumerate(coded_ids.tolist())}
        copies = np.flatnonzero(np.isin(text_ids, coded_ids))
        probabilities[copies] = predictions[[row_of[text_id] for text_id in text_ids[copies].tolist()]]
        source += ", out of fold, since it learned from them"
    else:
        predictions = model.probabilities(model.scores(coded, model.values(coded)))
    padding = ((0, 0), (0, len(labels) - len(model.labels)))
    predictions, probabilities = np.pad(predictions, padding), np.pad(probabilities, padding)

    def within(own: Any, rows: Any) -> Powered:
        return powered_shares(codes[own], predictions[own], probabilities[rows], int(is_among[own].sum()))

    parts = {name: within(own, groups[name]) for name, own in coded_of.items()}
    counts = {name: len(coded_of.get(name, ())) for name in groups}
    totals = [len(groups[name]) for name in parts]
    overall = stratified(list(parts.values()), totals) if len(parts) == len(groups) else None
    if min(counts.values()) < MIN_TUNING_TEXTS and _is_proportional(counts, groups):
        overall = within(slice(None), slice(None))
    if overall and is_learned:
        overall = overall._replace(sizes=overall.sizes * _CROSS_FITTED_SIZE)

    if new := labels[len(model.labels) :]:
        warnings.append(f"The sample has {listing(new)}, which the model lacks. If that is a slip in typing, mend it.")
    if uncoded := [name for name, count in counts.items() if not count]:
        warnings.append(f"No coded text is in {listing(uncoded)}, so there is only the model's count. Code more.")
    if 2 * (missing := int(np.sum(~is_among))) > len(coded):
        warnings.append(
            f"{missing:,} of the {len(coded):,} coded texts are not among those counted. The shares hold only if both "
            "were drawn at random from the same texts."
        )
    if any(_is_unlike(predictions[own], probabilities[groups[name]]) for name, own in coded_of.items()):
        warnings.append("The coded texts get other labels than the rest do. Unless they are random, no interval holds.")
    estimates = {name: part.estimate() for name, part in parts.items()}
    return Found(labels, overall and overall.estimate(), estimates, source, warnings, counts)


def _without_repeats(text_ids: Indices, coded_ids: Indices, sets: list[tuple[Label, ...]]) -> list[int]:
    """Return the rows of a sample that count. One that was drawn from the texts has none more often than they do."""
    copies = Counter(text_ids.tolist())
    if not all(map(copies.__contains__, coded_ids.tolist())):
        return list(range(len(sets)))
    kept = []
    codes: dict[int, list[set[Label]]] = defaultdict(list)
    for row, text_id in enumerate(coded_ids.tolist()):
        if len(codes[text_id]) < copies[text_id]:
            kept.append(row)
            codes[text_id].append(set(sets[row]))
        elif set(sets[row]) not in codes[text_id]:
            raise InputError(f"Text {row + 1:,} of the `sample` is there already, with another label. Settle on one.")
    return kept


def _coded_rows(sample: Corpus, groups: Rows) -> Rows:
    if sample.groups is None:
        raise InputError("With `by`, the `sample` needs its groups: Corpus(texts, labels, groups).")
    spell: Any = speller(groups)  # type: ignore[arg-type]
    rows = group_rows([spell(group) for group in sample.groups], len(sample.texts))
    if unknown := [name for name in rows if name not in groups]:
        raise InputError(f"The `sample` has the groups {listing(unknown)}, which the texts lack. Draw it from them.")
    return rows


def _are_among(text_ids: Indices, coded_ids: Indices, groups: Rows, coded_of: Rows) -> Flags:
    """Flag the coded texts that have a row of their own among their group's texts."""
    flags = np.zeros(len(coded_ids), bool)
    for name, own in coded_of.items():
        copies = Counter(text_ids[groups[name]].tolist())
        for row in own:
            flags[row] = copies[coded_ids[row]] > 0
            copies[coded_ids[row]] -= 1
    return flags


def _has_learned_from(model: Model, text_ids: Indices, coded_ids: Indices) -> bool:
    """Tell whether more of the model's training texts are in the sample than a draw made after the fit would hold."""
    from scipy.special import bdtrc

    sketch = np.array(model.training.sketch, np.int64)
    everything = np.r_[text_ids, coded_ids[~np.isin(coded_ids, text_ids)]]
    hits = np.isin(sketch, coded_ids).sum()
    trials = np.isin(sketch, everything).sum()
    return bool(hits) and bdtrc(hits - 1, trials, min(len(coded_ids) / len(everything), 1)) < _SIGNIFICANCE


def _is_proportional(counts: dict[Hashable, int], groups: Rows) -> bool:
    from scipy.special import chdtrc

    observed = np.array(list(counts.values()))
    sizes = np.array(list(map(len, groups.values())))
    expected = observed.sum() * sizes / sizes.sum()
    return chdtrc(max(len(sizes) - 1, 1), ((observed - expected) ** 2 / expected).sum()) > _SIGNIFICANCE


def _is_unlike(predictions: Floats, everywhere: Floats) -> bool:
    n = len(predictions)
    errors = np.sqrt((everywhere.var(axis=0) + 1 / n) / n)
    return bool((np.abs(predictions.mean(axis=0) - everywhere.mean(axis=0)) > _MAX_Z * errors).any())
