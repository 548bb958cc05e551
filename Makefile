PYTHON ?= python3
BIN := .venv/bin

# Some images set this, and then every run and every process that a test starts compiles the source again.
unexport PYTHONDONTWRITEBYTECODE

# Every core has a worker already, so BLAS's own threads would only spin against them. With `worksteal`,
# a worker that runs out of tests takes some from another.
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --dist worksteal

.PHONY: demo test test-slow test-integrations lint install

demo: .venv/.installed
	$(BIN)/evalledger demo

test: .venv/.installed-dev
	$(PYTEST)

test-slow: .venv/.installed-dev
	$(PYTEST) -m slow

# One at a time, since each starts a cluster of its own.
test-integrations: .venv/.installed-integrations
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest tests/integrations/test_*.py

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/.installed

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@

.venv/.installed-integrations: .venv/.installed-dev
	$(BIN)/pip install --quiet --editable '.[test-integrations]'
	@touch $@
