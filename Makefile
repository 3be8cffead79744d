PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -n auto --dist loadfile --no-loadscope-reorder
# The tests start dozens of processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo install test lint test-postgres pins

demo: install
	$(BIN)/python manage.py demo $(if $(PORT),--port $(PORT))

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e ".[dev]"
	touch $@

test: lint
	$(PYTEST) -m "not opt_in"

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	COUNTERSIGN_HOME=.venv/lint-home $(BIN)/mypy
	$(BIN)/lint-imports

# Tests with real processes choose their own database, so `make test` has run them on both already.
test-postgres: install
	$(BIN)/python -m tests.services $(PYTEST) -m "not opt_in and not processes"

pins:
	uv pip compile pyproject.toml --all-extras --universal --fork-strategy fewest --python-version 3.11 \
		--no-header --no-annotate --quiet -o constraints.txt
