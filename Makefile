PYTHON ?= python3
BIN := .venv/bin
# How many processes run the tests. With JOBS=0 they run in pytest's own, as a debugger needs.
JOBS ?= 2

.PHONY: run demo test test-fast lint docs constraints install install-dev chain playground

run: install
	$(BIN)/tollmap run $(ARGS)

demo: install
	$(BIN)/tollmap demo $(ARGS)

test: install-dev .venv/schemathesis/installed chain
	$(BIN)/pytest -n $(JOBS) --dist worksteal $(ARGS)

# Needs no Node.js, PostgreSQL, browser or schemathesis.
test-fast: install-dev
	$(BIN)/pytest -n $(JOBS) --dist worksteal -m 'not slow' $(ARGS)

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install-dev
	$(BIN)/python -m docs.generate
	$(BIN)/python -m clients.generate

# Pins what a fresh environment gets. It keeps today's pins; with PINS=/dev/null it takes the newest versions.
PINS ?= constraints.txt
constraints:
	$(PYTHON) -m venv --clear .venv/pins
	.venv/pins/bin/pip install --quiet --constraint $(PINS) --editable '.[dev]'
	.venv/pins/bin/pip freeze --exclude-editable > .venv/pins/frozen
	{ head -n 1 constraints.txt; awk -F== '{ gsub(/[_.]/, "-", $$1); print tolower($$1) "==" $$2 }' .venv/pins/frozen; } > .venv/pins/constraints.txt
	mv .venv/pins/constraints.txt constraints.txt

install: .venv/installed
install-dev: .venv/installed-dev

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: .venv/installed clients/python/pyproject.toml
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]' --editable clients/python
	touch $@

# It pins an older jsonschema-rs than tollmap needs, so it gets an environment of its own.
.venv/schemathesis/installed:
	$(PYTHON) -m venv .venv/schemathesis
	.venv/schemathesis/bin/pip install --quiet schemathesis==4.32.5
	touch $@

playground: install-dev chain
	$(BIN)/python -m tests.chain.playground "$$(mktemp -d)"

# Without Node.js the tests that need a local chain are skipped.
chain: $(if $(shell command -v npm),tests/chain/node_modules/installed)

tests/chain/node_modules/installed: tests/chain/package.json
	npm install --prefix tests/chain --ignore-scripts --no-package-lock --no-audit --no-fund --silent
	touch $@
