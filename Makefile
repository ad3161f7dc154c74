PYTHON ?= python3
BIN := .venv/bin
PORT ?= 5006
INSTALL := $(BIN)/pip install --only-binary :all: -c constraints.txt -e

.PHONY: run quick test lint bench

run: .venv/.run
	$(BIN)/panel serve apps/explorer.py --address 127.0.0.1 --port $(PORT) \
		--allow-websocket-origin localhost:$(PORT) --allow-websocket-origin 127.0.0.1:$(PORT)

# Idle torch threads would otherwise spin on the core that the other worker needs.
test: .venv/.test
	OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

quick: .venv/.test
	OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest -m "not slow and not browser"

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.test
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/.test: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[test,lint]"
	touch $@ .venv/.run
