"""From a classifier's parameters to a `Recipe`, with those that it inherits from the model that its rules came from."""

import os
from collections.abc import Iterable
from dataclasses import fields
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from gpboolean.codebook.given import GivenRules, Origin
from gpboolean.export.targets import WITH_TOKENIZER
from gpboolean.fitting.recipe import Recipe
from gpboolean.model.records import Options
from gpboolean.search.query.search import AIMS
from gpboolean.search.search import Search
from gpboolean.utils.checks import check_integer
from gpboolean.utils.errors import InputError, parameter
from gpboolean.utils.labels import Label

Parameters = dict[str, Any]

_ANALYZER_PARAMS = ("tokenizer", "stem", "negation")
_VOCABULARY_PARAMS = ("stop_words", "banned", "max_phrase", "prefixes", "min_df")
# What a model records beside its search's own options and its vocabulary's. It has other entries for the rest.
_RECORDED = ("n_rules", "with_words", "class_weight", "vectors")


def stated(parameters: Parameters) -> Parameters:
    """Return the parameters that were given. A list of words may be any iterable, which is read once."""
    given = {name: value for name, value in parameters.items() if value is not None}
    for name in ("stop_words", "banned"):
        words = given.get(name)
        if isinstance(words, Iterable) and not isinstance(words, str):
            given[name] = sorted(words, key=str) if isinstance(words, set | frozenset) else list(words)
    return given


def with_inherited(given: Parameters, origin: Origin, search: type[Search]) -> Parameters:
    """Return the `given` parameters, and for the others those of the model that the rules came from."""
    names = list(_VOCABULARY_PARAMS)
    if origin.options.get("search") == search.name:
        names += ["vectors", *_option_names(search)]
    inherited: Parameters = {name: origin.options[name] for name in names if name in origin.options}
    inherited |= {"min_confidence": origin.min_confidence, "class_weight": origin.class_weight}
    # An engine reads text in its own way.
    if given.get("tokenizer") not in WITH_TOKENIZER:
        inherited |= {name: getattr(origin.analyzer, name) for name in _ANALYZER_PARAMS}
    if origin.multi_label or not given["multi_label"]:
        targets = list(origin.targets) if origin.multi_label else next(iter(origin.targets), None)
        inherited |= {"default_label": origin.default_label, "target": targets if origin.targets else None}

    if given.keys() & AIMS:
        inherited = {name: value for name, value in inherited.items() if name not in AIMS}
    elif not inherited.keys() & AIMS:
        promise = origin.promise
        inherited |= {"beta": origin.beta} if promise is None else {f"min_{promise.figure}": promise.at_least}

    if "search_params" in inherited:
        overruled = {"n_components", *given}
        inherited["search_params"] = {
            name: value for name, value in inherited["search_params"].items() if name not in overruled
        }

    merged = stated(inherited) | given | {"multi_label": given["multi_label"] or origin.multi_label}
    # A ban adds to the earlier ones.
    if "banned" in inherited and isinstance(given.get("banned"), list):
        merged["banned"] = list(dict.fromkeys([*inherited["banned"], *given["banned"]]))
    return merged


def check_no_search(parameters: Parameters, search: type[Search]) -> None:
    """Refuse the parameters that only a search has a use for."""
    shared = {"other_terms", *(field.name for field in fields(Recipe))}
    names = ["n_rules", *(name for name in _option_names(search) if name not in shared), "banned"]
    if unused := ", ".join(parameter(name) for name in names if name in parameters):
        raise InputError(
            f"Given rules are used as they are, with no search. Leave out {unused}, or add `extend=True` to search."
        )


def make_recipe(parameters: Parameters, search: type[Search], given: GivenRules | None) -> Recipe:
    """Share out the parameters by name. What the search takes as its own option, the steps around it leave alone."""
    own = _pick(parameters, _option_names(search))
    others = {name: value for name, value in parameters.items() if name not in own and name != "search"}
    struck = _pick(given.origin.options, ["struck"]) if given and given.origin else {}
    return Recipe(
        search=search(seed=_seed_from(parameters.get("random_state")), n_jobs=parameters.get("n_jobs"), **own),
        given=given,
        term_params=_pick(parameters, (*_ANALYZER_PARAMS, *_VOCABULARY_PARAMS)),
        options=_to_options(parameters, search) | struck,
        **_pick(others, (field.name for field in fields(Recipe))),
    )


def _option_names(search: type[Search]) -> list[str]:
    shared = {field.name for field in fields(Search)}
    return [field.name for field in fields(search) if field.name not in shared]


def _pick(parameters: Parameters, names: Iterable[str]) -> Parameters:
    return {name: parameters[name] for name in names if name in parameters}


def _to_options(parameters: Parameters, search: type[Search]) -> Options:
    """Return what a model records: no code, and no path of this machine."""
    names = [
        *_RECORDED,
        *_VOCABULARY_PARAMS,
        *_option_names(search),
        *(["target"] if parameters["multi_label"] else []),
    ]
    recorded = {"search": search.name} | _pick(parameters, names)
    if (
        isinstance(recorded.get("vectors"), str)
        and os.path.exists(recorded["vectors"])
        and recorded["vectors"] != "corpus"
    ):
        del recorded["vectors"]
    return {name: plain for name, value in recorded.items() if (plain := _to_plain(value)) is not None}


def _to_plain(value: Any) -> Any:
    """Return a parameter as a label, a tuple of labels, or a dict of those; None if it is anything else."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, list | tuple):
        items = tuple(map(_to_plain, value))
        return items if all(isinstance(item, Label) for item in items) else None
    if isinstance(value, dict):
        entries = {
            str(key): plain for key, item in value.items() if isinstance(plain := _to_plain(item), Label | tuple)
        }
        return entries or None
    return value if isinstance(value, Label) else None


def _seed_from(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        check_integer("random_state", random_state, 0, 2**32 - 1)
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))
