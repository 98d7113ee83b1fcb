"""The choice of the labels that a multi-label model learns."""

from collections import Counter
from typing import Any

from gpboolean.codebook.given import GivenRules
from gpboolean.utils.errors import InputError, counted, listing
from gpboolean.utils.labels import Label, find_label, label_key, labels_of

#: With fewer, a label has hardly any left to validate on.
MIN_EXAMPLES = 10


def choose_labels(
    target: Any, given: GivenRules | None, extend: bool, counts: Counter[Label], n_documents: int
) -> tuple[list[Label], list[str]]:
    """Return the labels for a multi-label model to learn, given how many documents have each, and any notices.

    Targets and the labels of given rules are learned however rare they are.
    """
    chosen = [] if target is None else [find_label(label, counts) for label in labels_of(target)]
    is_open = target is None
    if given is not None:
        chosen += [entry.find(entry.label, counts) for entry in given.rules if entry.label is not None]
        known = set(map(label_key, given.thresholds))
        chosen += [label for label in counts if label_key(label) in known]
        is_open &= extend or any(entry.label is None for entry in given.rules)
    notices = []
    if is_open:
        rare = [label for label, count in counts.most_common() if count < MIN_EXAMPLES and label not in chosen]
        chosen += counts.keys() - rare
        if not chosen:
            raise InputError(f"No label has {MIN_EXAMPLES} examples. Add some, or name those to learn with `target`.")
        if rare:
            notices.append(
                f"Left out {counted(len(rare), 'label')} of {len(counts):,} with fewer than {MIN_EXAMPLES} examples: "
                f"{listing(rare)}. To learn one all the same, name it and the others that you want with `target`."
            )
    if everywhere := [label for label, count in counts.items() if label in chosen and count == n_documents]:
        for entry in () if given is None else given.rules:
            if entry.label is not None and entry.find(entry.label, counts) in everywhere:
                raise entry.error(f"Every document has {entry.label!r}. Add some that do not, or delete its rules.")
        notices.append(f"Left out {listing(everywhere)}, which every document has.")
        chosen = [label for label in chosen if label not in everywhere]
    if not chosen:
        raise InputError(f"Every document has {listing(everywhere)}. Add documents that do not.")
    return chosen, notices
