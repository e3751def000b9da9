PYTHON ?= python3
BIN := .venv/bin

.PHONY: run demo test lint install

run: install
	$(BIN)/tollmap run $(ARGS)

demo: install
	$(BIN)/tollmap demo $(ARGS)

test: install
	$(BIN)/pytest $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
