"""Constructor parameters in scikit-learn's manner."""

from inspect import signature
from typing import Any


def store_parameters(estimator: object, arguments: dict[str, Any], owner: type) -> None:
    """Keep the arguments of `owner`'s constructor as attributes of the same names, unchanged."""
    for name in signature(owner).parameters:
        setattr(estimator, name, arguments[name])
