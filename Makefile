PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: run test lint install

run: install  ## 11 small tables, to results/starter/report.html
	@$(BIN)/roll-bench run --progress starter --cores $(CORES)

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint

install: .venv/installed

.venv/installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --editable '.[dev]'
	$(BIN)/python -m compileall -q roll workflow
	touch $@
