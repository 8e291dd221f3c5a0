# Every target sets up what it needs in .venv, at the versions in constraints.txt.
# PYTHON names the interpreter that .venv is made from, and ARGS goes to `folkmoot run` or pytest.

PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test lint bench quality reference constraints

demo: $(VENV)/has-base
	@$(BIN)/folkmoot run debate $(ARGS)

# Tests start hundreds of processes. Under PYTHONDONTWRITEBYTECODE each would compile the source.
test: $(VENV)/has-dev
	$(BIN)/python -m compileall -q src
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: $(VENV)/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict src
	$(BIN)/lint-imports

# Every figure in docs/performance.md. ARGS goes to overhead.py, as in ARGS=--no-peers.
# RECORDED names the file of recorded replies for the figure in docs/tune.md.
bench: $(VENV)/has-dev
	$(BIN)/python benchmarks/overhead.py $(ARGS)
	$(BIN)/python benchmarks/long_runs.py
	$(BIN)/python benchmarks/long_chats.py
	$(BIN)/python benchmarks/streaming.py
	$(BIN)/python benchmarks/caching.py
	$(BIN)/python benchmarks/crowd.py
	$(BIN)/python benchmarks/worlds.py
	$(BIN)/python benchmarks/long_memory.py
	$(BIN)/python benchmarks/embedded.py
	$(BIN)/python benchmarks/runtime.py
	$(BIN)/python benchmarks/search.py
	$(BIN)/python benchmarks/recall.py
	$(BIN)/python benchmarks/first_speech.py
	$(BIN)/python benchmarks/shortlist.py
	$(BIN)/python benchmarks/page.py
	$(BIN)/python benchmarks/tuning.py $(RECORDED)

# The figures in docs/quality.md. ARGS goes to quality.py, as in ARGS="--model ollama:qwen3".
quality: $(VENV)/has-base
	$(BIN)/python benchmarks/quality.py $(ARGS)

# docs/reference.md and the schema of a scenario, from the docstrings.
reference: $(VENV)/has-base
	$(BIN)/python scripts/reference.py
	$(BIN)/folkmoot check --schema > docs/scenario.schema.json

constraints: $(VENV)/has-pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--upgrade --no-annotate --custom-compile-command "make constraints" -o constraints.txt

$(VENV)/has-pip:
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else \
		"Folkmoot needs Python 3.11 or newer, and $(PYTHON) is %d.%d. " % sys.version_info[:2] \
		+ "Install a newer one and name it, as in: make demo PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
	@touch $@

$(VENV)/has-base: $(VENV)/has-pip pyproject.toml constraints.txt
	@echo "Installing Folkmoot in $(VENV)."
	@$(INSTALL) -e .
	@touch $@

$(VENV)/has-dev: $(VENV)/has-pip pyproject.toml constraints.txt
	@echo "Installing Folkmoot and its development tools in $(VENV)."
	@$(INSTALL) -e ".[dev]"
	@touch $@ $(VENV)/has-base
