PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

# A strict editable install links file by file, so it is redone when a file comes or goes.
LAYOUT = pyproject.toml $(shell find src flows tasks cli -type d ! -name __pycache__ ! -path '*.egg-info*')
INSTALL = $(BIN)/pip install --quiet --config-settings editable_mode=strict --editable

.PHONY: demo test quick lint

demo: $(VENV)/.plain
	$(BIN)/sensiflow demo

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses=2 --dist=loadfile

quick: $(VENV)/.dev
	$(BIN)/pytest --numprocesses=2 --dist=loadfile -m quick -k 'not postgres'

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p sensiflow
	$(BIN)/lint-imports
	cd benchmarks && $(abspath $(BIN))/python -c 'import pkgutil; [__import__(each.name) for each in pkgutil.walk_packages(["."])]'

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.plain: $(LAYOUT) | $(BIN)/pip
	$(INSTALL) .
	touch $@

$(VENV)/.dev: $(LAYOUT) | $(BIN)/pip
	$(INSTALL) '.[dev]'
	touch $@ $(VENV)/.plain
