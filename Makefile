# `make run ARGS="--port 9000"` and `make test ARGS="-k store"` pass arguments on.
PYTHON ?= python3
BIN := .venv/bin
NPM := $(shell node --version 2>/dev/null | grep -qE '^v(2[6-9]|[3-9][0-9])' && command -v npm)
NODE_MODULES := frontend/node_modules/.package-lock.json
PAGE := service/accforge/api/page/index.html
API_TYPES := $(BIN)/python scripts/openapi_schema.py | frontend/node_modules/.bin/openapi-typescript --default-non-nullable=false

.PHONY: install playground api-types screenshot run test test-fast test-gpu pack-gpu lint format docs lock benchmark benchmark-kernels benchmark-kernels-gpu benchmark-history benchmark-load

install: .venv/installed $(if $(NPM),playground)
	@test -n "$(NPM)" || echo "warning: the playground needs Node.js 26 or newer; install it and run: make playground"

playground: $(PAGE)

$(PAGE): $(NODE_MODULES) $(shell find frontend/src examples -type f) frontend/index.html frontend/vite.config.ts
	npm --prefix frontend run --silent build

$(NODE_MODULES): frontend/package-lock.json
	npm --prefix frontend ci

api-types: .venv/installed $(NODE_MODULES)
	$(API_TYPES) --output frontend/src/api/schema.ts

screenshot: install
	PYTHONPATH=tests $(BIN)/python tests/e2e/playground/screenshot.py docs/playground.png

.venv/installed: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("accforge needs Python 3.15 or newer: make PYTHON=python3.15")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	$(BIN)/python -m compileall -q service
	$(BIN)/python -c 'from accforge.device.build.toolchain import get_runner_path, get_runtime_library_path; get_runner_path(); get_runtime_library_path()' 2>/dev/null \
		|| echo "warning: running programs needs Linux, a C++17 compiler and binutils"
	touch $@

run: install
	exec $(BIN)/accforge serve $(ARGS)

test: install
	$(if $(NPM),npm --prefix frontend test)
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist loadfile $(ARGS)

test-fast: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist loadfile tests/unit tests/filecheck $(ARGS)

test-gpu: install
	$(BIN)/python -c 'from accforge.device.execution.gpus import find_gpus; import sys; find_gpus() or sys.exit("no GPU, or no PyCUDA: see scripts/install-pycuda")'
	$(BIN)/pytest -m gpu $(ARGS)

pack-gpu: install
	PYTHONPATH=scripts:tests:benchmarks $(BIN)/python -m gpu_pack $(ARGS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm --prefix frontend run --silent lint
	$(API_TYPES) | diff frontend/src/api/schema.ts - || { echo "the API has changed: run make api-types"; exit 1; }

format: install
	$(BIN)/ruff check --fix --exit-zero
	$(BIN)/ruff format
	npm --prefix frontend run --silent format

docs: install
	$(BIN)/python scripts/pass_reference.py > docs/users/passes.md

lock:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.15 --extra dev --no-annotate \
		--custom-compile-command "make lock" --output-file requirements.lock pyproject.toml

benchmark: install
	$(BIN)/python benchmarks/speed.py $(ARGS)

benchmark-kernels: install
	PYTHONPATH=benchmarks $(BIN)/python -m kernels.offline $(ARGS)

benchmark-kernels-gpu: install
	PYTHONPATH=benchmarks $(BIN)/python -m kernels.timing $(ARGS)

benchmark-history: install
	$(BIN)/python benchmarks/history.py $(ARGS)

benchmark-load: install
	PYTHONPATH=tests $(BIN)/python benchmarks/under_load.py $(ARGS)
