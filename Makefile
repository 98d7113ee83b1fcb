PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOWEST := $(VENV)/lowest
# The core tests: those that need no browser, search engine, cluster or peer library, less some slow ones of searches
# and commands that others run too.
SLOW_TESTS := cli/test_compare cli/test_concepts_command cli/test_concept_models cli/test_living cli/test_warnings \
	cli/test_auditing cli/test_query cli/test_slips cli/test_outputs cli/test_export estimators/test_extend \
	estimators/test_sampling estimators/test_holdout estimators/test_multi_label estimators/test_model_selection \
	estimators/test_query_classifier estimators/test_accuracy evaluation/test_harness search/test_boosted
CORE_TESTS ?= -n 2 --dist loadfile --ignore tests/experiments --ignore-glob "tests/export/test_real_*" \
	--ignore tests/report/test_page.py --ignore tests/utils/test_cluster.py $(SLOW_TESTS:%=--ignore tests/%.py)

.PHONY: demo test test-lowest lint

demo: $(VENV)/.installed
	$(BIN)/gpboolean concepts movie-reviews

test: $(VENV)/.installed-dev
	$(BIN)/pytest -n 2 --dist loadfile

# Two versions of numba would overwrite each other's kernels in the checkout, so this one keeps its own.
test-lowest: $(VENV)/.installed-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable ".[test]"
	NUMBA_CACHE_DIR=$(abspath $(LOWEST))/numba $(LOWEST)/bin/pytest $(CORE_TESTS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

$(VENV)/.installed: setup.cfg pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
