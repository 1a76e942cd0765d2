PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin

.PHONY: run install test lint

run: install
	@$(BIN)/tagsite prepare $(if $(DATA),"$(DATA)")
	@exec $(BIN)/tagsite serve --port $(PORT)

install: .venv/installed

test: .venv/installed-dev
ifdef ALL
	ALL=1 $(BIN)/python -m tests.both_databases
else
	$(BIN)/pytest -n auto
endif

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: requirements.txt pyproject.toml | $(BIN)/pip
ifdef TORCH_INDEX
	$(BIN)/pip install --quiet --no-deps --index-url $(TORCH_INDEX) $(shell grep ^torch== requirements.txt)
else
	@echo "Installing. On Linux, torch brings about 3 GB of CUDA; docs/deployment.md shows how to do without."
endif
	$(BIN)/pip install --quiet --editable .
	@$(BIN)/python -m compileall -q tagsite recommender survey transfer runs catalog core
	@touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@
