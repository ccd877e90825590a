PYTHON ?= python3
BIN := .venv/bin

.PHONY: run demo test lint notebooks notebook-outputs pictures

run: .venv/.runtime
	@$(BIN)/tt || $(BIN)/tt demo

demo: .venv/.runtime
	@$(BIN)/tt session --root sample_data --db :memory:

test: .venv/.dev
	$(BIN)/pytest -q -n 3

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

notebooks: .venv/.notebook
	$(BIN)/jupyter lab notebooks

notebook-outputs: .venv/.dev
	$(BIN)/python scripts/run_notebooks.py

pictures: .venv/.dev
	$(BIN)/python scripts/draw_pictures.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.notebook: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[notebook]'
	@touch $@ .venv/.runtime

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/.runtime
