PYTHON ?= python3
BIN := .venv/bin

# An editable install would fetch its dependencies twice to compile kernels. PRECOMPILE uses those at hand.
INSTALL := HATCH_BUILD_NO_HOOKS=true $(BIN)/pip install --quiet
PRECOMPILE := $(BIN)/python -m tsheg.precompile tsheg.warm_up tsheg_app.warm_up

.PHONY: setup demo test test-stores golden lint bench

setup: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	$(PRECOMPILE)
	touch $@

# The tests were run with this release of torch.
.venv/installed-dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) torch==2.13.0 --editable ".[dev]"
	touch $@ .venv/installed

demo: setup
	$(BIN)/tsheg build examples/corpus --config examples/demo.toml --out out/demo
	$(BIN)/python examples/read_build.py out/demo

# Both workers would otherwise compile the same kernels.
test: .venv/installed-dev
	$(PRECOMPILE)
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# Rewrites the rows that every runner is held to. Read the diff before you commit it.
golden:
	PYTHONPATH=tests $(BIN)/python -m golden

# Apart from the other tests, since Beam would import these clients in every process that those start.
STORES := $(CURDIR)/.venv/stores
test-stores: .venv/installed-dev
	mkdir -p $(STORES) && $(BIN)/pip freeze --exclude-editable > $(STORES)/versions.txt
	$(BIN)/pip install --quiet --upgrade -c $(STORES)/versions.txt --target $(STORES)/python gcsfs adlfs gcp-storage-emulator
	npm install --silent --no-audit --ignore-scripts --prefix $(STORES) azurite
	PATH="$(STORES)/node_modules/.bin:$$PATH" PYTHONPATH="$(STORES)/python:$$PYTHONPATH" \
		$(BIN)/pytest tests/clusters/test_stores.py

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# DATA is a folder as `tsheg datasets --out` leaves it.
BENCHMARKS ?= startup formats web_pages segment tag near_duplicates build cores inputs search export pieces interfaces s3 scale
bench: setup
	@test -d "$(DATA)/corpus" || { echo "usage: make bench DATA=FOLDER, after tsheg datasets --out FOLDER" >&2; exit 2; }
	$(INSTALL) --editable ".[bench]"
	@for name in $(BENCHMARKS); do $(BIN)/python benchmarks/$$name.py "$(DATA)" || exit; done
