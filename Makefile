PYTHON ?= python$(shell cat .python-version)
CORES ?= all
# More for Snakemake or pytest: make run ARGS="--configfile studies/english-spanish.yaml"
ARGS ?=

BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: run install test lint bench

run: $(INSTALLED)
	$(BIN)/snakemake --cores $(CORES) $(ARGS)

install: $(INSTALLED)

test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/snakemake --lint

# The Trainer needs accelerate, which is left out elsewhere since it slows every job's start.
# eflomal is a peer only, and under the GPL.
bench: $(INSTALLED)
	$(BIN)/python -m pip install --quiet --no-deps --upgrade --target .venv/bench accelerate==1.16.0 eflomal==2.0.0
	PYTHONPATH=.venv/bench $(BIN)/python -m benchmarks $(ARGS)

$(INSTALLED): pyproject.toml envs/pins.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(BIN)/python -c 'import sys; sys.version_info >= (3, 14) or sys.exit("lexgraft needs Python 3.14 or newer. Delete .venv, and name one: make PYTHON=/path/to/python")'
	$(BIN)/python -m pip install --constraint envs/pins.txt --editable ".[dev]"
	touch $@
