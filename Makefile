PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOWEST := $(VENV)/lowest
# The tests that lean most on the dependencies' own behaviour, and are quick.
CORE_TESTS ?= -n 2 --dist loadfile tests/corpus tests/model tests/rules tests/text/test_inflections.py \
	tests/text/vectors tests/estimators/test_other_terms.py
# The experiments that `make experiments` runs, each with --quick.
EXPERIMENTS ?= $(shell grep -l '^if __name__' experiments/*.py)
OUT ?= results

.PHONY: demo test test-lowest experiments lint

demo: $(VENV)/.installed
	$(BIN)/gpboolean concepts movie-reviews

test: $(VENV)/.installed-dev
	$(BIN)/pytest -n 2 --dist loadfile

# Two versions of numba would overwrite each other's kernels in the checkout, so this one keeps its own.
test-lowest: $(VENV)/.installed-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable ".[test]"
	NUMBA_CACHE_DIR=$(abspath $(LOWEST))/numba $(LOWEST)/bin/pytest $(CORE_TESTS)

experiments: $(VENV)/.installed-dev
	for script in $(EXPERIMENTS); do $(BIN)/python $$script --quick --out $(OUT) >/dev/null || exit 1; done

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
