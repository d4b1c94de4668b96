# Every target does its own set-up. `make demo`, `make test` and `make lint` need only Python and git.

# Each is tried for real, because `python3` may be too old, or a stub that opens an app store.
PYTHON ?= $(shell for name in python3 python python3.14 python3.13 python3.12 python3.11 py; do \
	$$name -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$name && break; done)
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
VENV := .venv/installed
TOOLS_PATH := $$PWD/.tools/node_modules/.bin:$$PATH:$$PWD/.tools/go/bin:$$PWD/.tools/cargo/bin:$$PWD/.tools/gh/bin:$$PWD/.tools/glab/bin:$$PWD/.tools/bwrap/bin:$$PWD/.tools/socat/bin:$$PWD/.tools/rg/bin

.PHONY: demo test test-hosts lint docs plugin requirements

demo: $(VENV)
	@$(BIN)/dw demo

test: $(VENV)
	$(BIN)/python -m pytest -n auto --dist worksteal $(ARGS)

# The tests that need a real agent host, another toolchain or a package registry. Linux only.
test-hosts: $(VENV) .tools/installed
	PATH="$(TOOLS_PATH)" sh .ci/toolchains.sh
	sh .ci/agent-hosts.sh $(BIN)/python
	PATH="$(TOOLS_PATH)" $(BIN)/python -m pytest -n auto --dist worksteal -m hosts $(ARGS)

lint: $(VENV)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# After a change to a command's options.
docs: $(VENV)
	$(BIN)/python -X utf8 -m donewell.cli.reference > docs/commands.md

# After a change to the version, the dependencies, the roles or the hook table.
plugin: $(VENV)
	$(BIN)/python -c 'from donewell.hosts.claude.marketplace import regenerate; regenerate()'

# After a change to the dependencies. Pins that still fit are kept.
requirements: $(VENV)
	$(BIN)/uv pip compile pyproject.toml --extra browser --extra dask --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements-dev.txt

$(VENV): requirements-dev.txt pyproject.toml
	@echo "Setting up .venv"
	@$(BIN)/python -m pip --version >/dev/null 2>&1 || \
		$(or $(PYTHON),$(error Donewell needs Python 3.11 or newer. Name one with PYTHON=...)) -m venv .venv
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements-dev.txt -e .
	@touch $@

.tools/installed: .ci/npm-tools.txt
	@command -v npm >/dev/null || { echo "make test-hosts needs Node.js 20 or newer, with npm." >&2; exit 2; }
	npm install --prefix .tools --no-save --no-package-lock --no-audit --no-fund --loglevel=error $$(cat $<)
	@touch $@
