BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --no-compile -r requirements.txt
# Libraries are compiled as they are first imported. If that were not kept, every start would take many seconds.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run demo engine test lint bench pins always

run: .venv/.installed
	$(BIN)/variantry serve $(ARGS)

demo: .venv/.installed
	$(BIN)/variantry demo

# A real engine with the example: make engine ENGINE=flowable
engine: .venv/.installed
	$(BIN)/python -m examples.engines.loans $(ENGINE)

test: .venv/.installed-dev
	$(BIN)/pytest -n auto $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# All parts, or some: make bench ARGS="routing learning"
bench: .venv/.installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

# The latest releases that the ranges in pyproject.toml allow.
pins: .venv/.installed-dev
	$(BIN)/uv pip compile --quiet --system-certs --upgrade --universal --no-header --no-annotate pyproject.toml -o requirements.txt

# The script changes this file only when it makes .venv anew.
.venv/pyvenv.cfg: always
	@scripts/make-venv

.venv/.installed: .venv/pyvenv.cfg pyproject.toml requirements.txt
	$(INSTALL) -e .
	@touch $@

.venv/.installed-dev: .venv/.installed
	$(INSTALL) -e '.[dev]'
	@touch $@
