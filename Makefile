# `make demo` and `make test` are all that a fresh machine needs: each sets up what it uses.

PYTHON ?= python3
BIN := .venv/bin
UV := $(shell uv --version >/dev/null 2>&1 && echo uv || echo .tools/bin/uv)
# Idle BLAS threads spin, and would take the core that the other test process needs.
PARALLEL := OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
# On frames this small, Polars spends more on waking its threads than they save.
SMALL_FRAMES := $(PARALLEL) POLARS_MAX_THREADS=1
BY_FILE := --numprocesses 2 --dist loadfile --no-loadscope-reorder
SERVICES := .venv-services/bin
SERVERS := .tools/servers
CONDA := $(firstword $(foreach name,micromamba mamba conda,$(shell command -v $(name))))
# That one keeps both cores busy for four minutes. Set this to its path to run it.
SERVICE_TESTS ?= tests/services --ignore tests/services/test_serve.py
# These run on PostgreSQL too. The others copy a home's folder, or would make the run too long.
STATE_TESTS := $(wildcard $(addprefix tests/,console/auth ingest/consent ingest/inbox ingest/suppression \
	operations/test_*.py operations/privacy operations/taxonomy pages/test_dead_letters.py pages/links \
	storage/state storage/work tagging/discovery tagging/models tagging/quality/test_tree_trials.py \
	tagging/reviews tagging/sensitivity taxonomy))

test-services: export PATH := $(PATH)$(addprefix :,$(lastword $(wildcard /usr/lib/postgresql/*/bin))):$(abspath $(SERVERS)/bin)

.PHONY: help install setup demo lint types style test run-tests test-fast test-services format

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile

install: $(filter .tools/%,$(UV)) ## Make .venv from uv.lock, with `tagging` in .venv/bin
	@echo "Syncing .venv with uv.lock"
	@$(UV) sync --locked --extra postgres --compile-bytecode
	@$(BIN)/python -m compileall -q assets resources tagging_platform

setup: install ## Also find or install Chromium, and download the model
	@$(BIN)/tagging setup

demo: install ## Run the pipeline on the example site, then open it in Dagster
	@$(BIN)/tagging demo

lint: types style ## Check types, style, layers and SQL

types: install
	$(BIN)/mypy

style: install
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/lint-imports
	$(BIN)/sqlfluff lint dbt_interest/models

test: ## Lint, and meanwhile run the tests
	@$(MAKE) --jobs 2 --keep-going --no-print-directory run-tests lint

run-tests: setup
	$(SMALL_FRAMES) $(BIN)/pytest $(BY_FILE)

test-fast: install ## Run the quick tests, which need no browser, dbt, model or other process
	$(SMALL_FRAMES) $(BIN)/pytest $(BY_FILE) -m "not slow"

test-services: $(filter .tools/%,$(UV)) $(SERVERS)/bin/weed ## Test on PostgreSQL, Redis, S3, ClickHouse and Spark
	UV_PROJECT_ENVIRONMENT=.venv-services $(UV) sync --locked --all-extras --group services --compile-bytecode
	$(SERVICES)/tagging setup
	$(PARALLEL) $(SERVICES)/pytest $(BY_FILE) $(SERVICE_TESTS)
	$(PARALLEL) $(SERVICES)/pytest $(BY_FILE) --postgres $(STATE_TESTS)

format: install ## Format Python and SQL
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(BIN)/sqlfluff fix dbt_interest/models

.tools/bin/uv:
	@echo "uv is not installed; fetching it into .tools/"
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet uv

# PostgreSQL and Java are fetched only if the machine has none.
$(SERVERS)/bin/weed:
	$(if $(CONDA),,$(error make test-services needs micromamba, mamba or conda to install its servers))
	$(CONDA) create --yes --quiet --prefix $(abspath $(SERVERS)) --override-channels --channel conda-forge \
		redis-server seaweedfs $$(command -v initdb >/dev/null || echo postgresql) \
		$$(command -v java >/dev/null || echo openjdk=21)
