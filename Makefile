VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin

.PHONY: lab reproduce test lint book assignments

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

book: .venv/installed-dev
	$(BIN)/ucqlab reproduce --out build/run $(ARGS)
	$(BIN)/python book/build.py build/run build/book
	@echo "Open build/book/index.html"

assignments: .venv/installed-dev
	$(BIN)/python -c 'from ucqlab.course import coursework; coursework.write_student_versions()'

$(BIN)/python:
	@$(PYTHON) --version | grep -qF "Python $(VERSION)." || \
		{ echo "ucqlab needs Python $(VERSION). Install it, or name it: make PYTHON=/path/to/python"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[dev,book]"
	touch $@ .venv/installed
