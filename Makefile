# Needs Python 3.11 or later. Everything else is installed into .venv.

PORT ?= 8000
BIN := .venv/bin
RUNNABLE := .venv/.runnable
INSTALLED := .venv/.installed
NEW_ENOUGH := import sys; sys.exit(sys.version_info < (3, 11))
PYTHON ?= $(shell for name in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$name -c '$(NEW_ENOUGH)' 2>/dev/null && echo $$name && break; done)

.PHONY: up test lint install

up: $(RUNNABLE)
	@exec $(BIN)/keepwell up --port $(PORT)

# Many tests wait for processes, so three workers pay even on two cores. Each has its own database.
test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	@# manage.py starts a database, which must not be the one in the real data folder.
	export KEEPWELL_DATA_DIR="$$(mktemp -d)" KEEPWELL_DATABASE_URL= && trap 'rm -rf "$$KEEPWELL_DATA_DIR"' EXIT \
		&& $(BIN)/python manage.py makemigrations --check --dry-run

install: $(INSTALLED)

# Python compiles a module when it is first imported, and most never are.
PIP_INSTALL := $(BIN)/python -m pip install --no-compile --constraint requirements.lock --editable

$(RUNNABLE): pyproject.toml requirements.lock | $(BIN)/pip
	$(PIP_INSTALL) .
	@touch $@

$(INSTALLED): pyproject.toml requirements.lock | $(BIN)/pip
	$(PIP_INSTALL) '.[dev]'
	@touch $@ $(RUNNABLE)

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Keepwell needs Python 3.11 or later; name one with PYTHON=/path/to/python." >&2; exit 1; }
	$(PYTHON) -m venv .venv
