"""A model as a LIWC dictionary: numbered categories between two lines of %, and then each word with its numbers."""

import re
from collections import defaultdict

from gpboolean.export.patterns import categories
from gpboolean.model.base import Model
from gpboolean.utils.names import distinct_name
from gpboolean.utils.printable import printable


def write_model(model: Model, *, skip_refused: bool = False) -> str:
    """Write the dictionary. It has no place for labels or weights, and a name may hold no space or parenthesis."""
    names: dict[str, int] = {}
    numbers = defaultdict(list)
    for number, category in enumerate(categories(model, "LIWC", "*%(<", skip_refused), start=1):
        name = re.sub(r"[\s()%]+", "_", printable(category.name))
        names[distinct_name(name, names, f"_{number}")] = number
        for pattern in category.patterns:
            numbers[printable(pattern)].append(str(number))
    words = ("\t".join([pattern, *numbers[pattern]]) for pattern in sorted(numbers))
    return "\n".join(["%", *(f"{number}\t{name}" for name, number in names.items()), "%", *words])
