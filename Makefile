PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-local-model test-real-agents lint format schema

demo: .venv/core
	$(BIN)/assaymark demo

test: .venv/dev
	$(BIN)/pytest -n auto

test-local-model: .venv/dev
	$(BIN)/pytest -m local_model tests/local_model

test-real-agents: .venv/examples
	PATH="$(CURDIR)/.venv/npm/node_modules/.bin:$$PATH" $(BIN)/pytest -m real_agents tests/real_agents

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

schema: .venv/core
	$(BIN)/assaymark schema > docs/receipt.schema.json

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/core

.venv/examples: .venv/dev
	$(BIN)/python -m pip install --quiet --editable ".[dev,examples]"
	npm install --silent --no-audit --no-fund --prefix .venv/npm opencode-ai@1.19.5
	touch $@
