# Each target creates the virtual environment first, so the prerequisites are Python 3.11+ and make.
# Without cached bytecode, every subprocess of the tests would compile its imports again.
unexport PYTHONDONTWRITEBYTECODE
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test test-windows lint bench constraints

demo: .venv/has-jinlin
	$(BIN)/jinlin demo

test: .venv/has-dev
	$(BIN)/pytest $(PYTEST_OPTIONS)

# Also needs Wine and micromamba: see the top of the script.
test-windows: .venv/has-dev
	PATH="$(abspath $(BIN)):$$PATH" scripts/test_windows.sh $(PYTEST_OPTIONS)

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-bench
	$(BIN)/python -m benchmarks $(CASES)

# Pin the newest versions that pyproject.toml allows.
constraints: .venv/has-dev
	$(BIN)/uv pip compile pyproject.toml --all-extras --group dev --universal --python-version 3.11 \
		--upgrade --no-header --no-annotate --quiet --output-file constraints.txt

.venv/has-jinlin: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --upgrade "pip>=25.1"
	$(INSTALL) --editable .
	touch $@

.venv/has-dev .venv/has-bench: .venv/has-%: .venv/has-jinlin
	$(INSTALL) --editable ".[sql,gis,cluster]" --group $*
	touch $@
