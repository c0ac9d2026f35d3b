PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test test-install test-editors stress bench bench-history lint accuracy odd-inputs

demo: $(READY)
	$(BIN)/ropewalk demo

test: $(READY)
	$(BIN)/pytest -q

test-install: $(READY) .tools/nvim/bin/nvim .tools/code-server/bin/code-server
	$(BIN)/pytest -q tests/install

test-editors: test-nvim test-plain-editors test-vscode

stress: $(READY)
	$(BIN)/pytest -q -s --stress --timeout 7200 tests/stress

bench: $(READY) .tools/nvim/bin/nvim hosts
	$(BIN)/python -m tests.benchmarks.speed $(ARGS)

bench-history: $(READY)
	$(BIN)/python -m tests.benchmarks.history

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin -m ropewalk.platform.files
	$(BIN)/lint-imports

accuracy: $(READY)
	$(BIN)/python -m tests.benchmarks.symbols

odd-inputs: $(READY)
	$(BIN)/python -m tests.benchmarks.symbols.limits $(ARGS)

$(READY): pyproject.toml constraints.txt .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@

include editors/nvim.mk editors/plain.mk editors/vscode.mk tests/agents.mk tests/hosts.mk tests/platform.mk tests/servers.mk
