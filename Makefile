PYTHON ?= python3
BIN := .venv/bin

.PHONY: lab reproduce test lint assignments

lab: .venv/installed
	$(BIN)/ucqlab lab $(ARGS)

reproduce: .venv/installed
	$(BIN)/ucqlab reproduce $(ARGS)

test: .venv/installed-dev
	$(BIN)/python -m pytest -n auto $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

assignments: .venv/installed-dev
	$(BIN)/python -c 'from ucqlab.course import coursework; coursework.write_student_versions()'

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ucqlab needs Python 3.11 or newer: make PYTHON=python3.11 ...")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@ .venv/installed
