# Needs only make and Python 3.11 or later. Every target sets up .venv first.
PYTHON ?= python3
VENV ?= .venv
# The extras to install, separated by commas. `models` is left out: it brings PyTorch.
EXTRAS ?= collective,dev,embeddings,langgraph,mcp,openai-agents,scale

# Without cached bytecode every node and command starts three times as slowly.
unexport PYTHONDONTWRITEBYTECODE

BIN := $(VENV)/bin
protoc = $(BIN)/python -m grpc_tools.protoc -Iproto --python_out=$(1) --pyi_out=$(1) \
	proto/seedwire/v1/*.proto

define install
@echo "Installing Deep Seed and its dependencies into $(VENV)"
$(BIN)/python -m pip install --quiet --disable-pip-version-check \
	--constraint constraints.txt --editable '$(1)'
@touch $@ $(VENV)/.installed
endef

# Each starts dozens of nodes, which would starve any test that ran beside it.
ANNEX := tests/conformance/annex/test_whole_suite.py tests/shardnode/scale/test_conformance.py

.PHONY: demo test test-all annex lint proto bench pins setup

# The demo needs no extra.
demo: $(VENV)/.installed
	$(BIN)/deepseed demo

test: setup
	$(BIN)/pytest -n 3 -m "not slow" $(ARGS)

# ARGS picks among all but the Annex C suite.
test-all: setup
	$(BIN)/pytest -n 3 $(ANNEX:%=--ignore %) $(ARGS)
	$(if $(ARGS),,$(BIN)/pytest $(ANNEX))

annex: setup
	$(BIN)/pytest $(ANNEX) $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/buf lint proto
	@fresh=$$(mktemp -d) && trap 'rm -rf "$$fresh"' EXIT && $(call protoc,"$$fresh") && \
	diff -rq -x '*.proto' -x '__*' "$$fresh/seedwire/v1" proto/seedwire/v1 || \
	{ echo "The generated code is out of date: run 'make proto'." >&2; exit 1; }

proto: setup
	$(call protoc,proto)
	@for file in proto/seedwire/v1/*_pb2.py; do \
		test -e "$${file%_pb2.py}.proto" || rm -f "$$file" "$${file}i"; done

bench: setup $(VENV)/.installed-bench $(VENV)/tahoe/bin/tahoe
	TAHOE=$(abspath $(VENV))/tahoe/bin/tahoe $(BIN)/python -m conformance.bench $(ARGS)

# Apart, because its pins are not ours.
$(VENV)/tahoe/bin/tahoe: | $(BIN)/pip
	$(PYTHON) -m venv $(VENV)/tahoe
	$(VENV)/tahoe/bin/pip install --quiet --disable-pip-version-check tahoe-lafs==1.20.0

# Keeps the pins that still fit; ARGS=--upgrade takes the newest. Unlike pip, uv resolves for every
# platform and Python at once. This skips setup, which the old pins may be what breaks.
pins: | $(BIN)/pip
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --quiet --python $(BIN)/python --all-extras --universal \
		--python-version 3.11 --no-header --no-annotate --output-file constraints.txt $(ARGS)

setup: $(VENV)/.installed-$(EXTRAS)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(call install,.)

$(VENV)/.installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(call install,.[$*])

# The target is pip, since a venv that fails half way leaves a python behind.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
	{ echo "Deep Seed needs Python 3.11 or later: try 'make PYTHON=python3.11'." >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)
