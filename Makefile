PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint constraints.txt

.PHONY: demo test lint pins

demo: .venv/has-s3  ## Read the sample archive into out/demo
	$(BIN)/patrec run data/archive --out out/demo --export txt,pdf
	$(BIN)/patrec score out/demo --truth data/transcriptions

test: .venv/has-test
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

# The checkers look at the package as it is installed, with flows/ inside it.
lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/lint && mkdir -p build/lint
	cp -R patrec_dask pyproject.toml build/lint && cp -R flows build/lint/patrec_dask
	cd build/lint && ../../$(BIN)/mypy --cache-dir ../../.mypy_cache patrec_dask
	cd build/lint && ../../$(BIN)/lint-imports --no-cache

pins: $(BIN)/uv  ## Write constraints.txt afresh, after a change to pyproject.toml
	$(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header \
		--no-annotate --extra test --extra lint --output-file constraints.txt

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/has-%: $(BIN)/uv pyproject.toml constraints.txt
	$(INSTALL) --editable '.[$*]'
	$(BIN)/python -m compileall -q patrec_dask flows
	touch $@
