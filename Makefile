PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-local-model lint format schema

demo: .venv/core
	$(BIN)/assaymark demo

test: .venv/dev
	$(BIN)/pytest -n auto

test-local-model: .venv/dev
	$(BIN)/pytest -m local_model tests/local_model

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
