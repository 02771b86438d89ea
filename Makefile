PYTHON ?= python3

export DO_NOT_TRACK := 1
export SAM_CLI_TELEMETRY := 0
export AWS_EC2_METADATA_DISABLED := true
# Scripts that give a tool an environment of its own call this uv.
export UV := $(CURDIR)/.tools/uv/bin/uv

BIN := .venv/bin

.PHONY: install demo test test-deployed lint example schemas bench

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet uv

install: $(UV)
	$(UV) sync --quiet --frozen

demo: install
	$(BIN)/ropagate demo

test: install
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

test-deployed: install
	$(BIN)/pytest -m deployed

lint: install
	$(UV) lock --check --quiet
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(UV) tool run --quiet cfn-lint template.yaml infra/aws/*.yaml

example: install
	$(BIN)/python -m tests.example.record

schemas: install
	$(BIN)/python infra/schemas/generate.py

bench: install
	$(BIN)/python -m tests.benchmarks.run
