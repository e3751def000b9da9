PYTHON ?= python3
BIN := .venv/bin

.PHONY: run demo test lint install chain playground

run: install
	$(BIN)/tollmap run $(ARGS)

demo: install
	$(BIN)/tollmap demo $(ARGS)

test: install .venv/schemathesis/installed chain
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

# It pins an older jsonschema-rs than tollmap needs, so it gets an environment of its own.
.venv/schemathesis/installed:
	$(PYTHON) -m venv .venv/schemathesis
	.venv/schemathesis/bin/pip install --quiet schemathesis==4.32.5
	touch $@

playground: install chain
	$(BIN)/python -m tests.chain.playground "$$(mktemp -d)"

# Without Node.js the tests that need a local chain are skipped.
chain: $(if $(shell command -v npm),tests/chain/node_modules/installed)

tests/chain/node_modules/installed: tests/chain/package.json
	npm install --prefix tests/chain --ignore-scripts --no-package-lock --no-audit --no-fund --silent
	touch $@
