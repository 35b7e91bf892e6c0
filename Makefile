PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint pyodide

demo: $(VENV)/installed
	$(BIN)/attnkit demo

test: $(VENV)/installed-for-tests
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy autograder benchmarks tools solutions/*.py solutions/*/exercises/*.py

# A small Pyodide without matplotlib, for the browser tests. It needs npm.
pyodide: .pyodide/fetched

.pyodide/fetched: tests/pyodide-wheels.txt | $(VENV)/installed
	rm -rf .pyodide && mkdir .pyodide
	cd .pyodide && npm pack --loglevel=error pyodide@314.0.8 && tar -xzf *.tgz --strip-components=1 && rm *.tgz
	$(BIN)/python -m pip download --quiet --no-deps --only-binary :all: --python-version 3.14 \
		--platform pyemscripten_2026_0_wasm32 --requirement $< --dest .pyodide
	touch $@

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

$(VENV)/installed-for-tests: $(VENV)/installed
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[test,lint]"
	touch $@
