# Each target sets up .venv first if it has to. Options go in ARGS:  make report ARGS="05 --pdf"
PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check --constraint constraints.txt
READY := .venv/installed

.PHONY: report lab test lint notebooks install

report lab: $(READY)
	$(BIN)/python -m facepaper $@ $(ARGS)

test: lint
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

notebooks: $(READY)
	$(BIN)/python -m facepaper.report.refresh $(ARGS)

install: $(READY)

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 11) <= sys.version_info < (3, 15) else "facepaper needs Python 3.11 to 3.14. Name one: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) --editable '.[test]'
	$(INSTALL) --only-binary :all: dlib-bin || echo "dlib has no wheel for this system: your own photos will need landmark files."
	touch $@
