# Every target creates the virtual environment and installs what it needs.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SOURCES := pyproject.toml setup.py $(wildcard src_c/*.* src_c/simd/* fastcount/_native/*.pxd)
EXTRAS := plot,cluster,tokenizers,test,lint
PYTEST := $(abspath $(BIN))/pytest --numprocesses=auto --maxprocesses=8 --dist=worksteal

.PHONY: demo test test-slow test-simd test-hub test-checked lint bench clean

demo: $(VENV)/installed
	$(BIN)/fastcount demo

test: $(VENV)/installed-extras
	$(PYTEST) $(ARGS)

# Clusters, language models on Brown, very large inputs, and NEON under emulation.
test-slow: $(VENV)/installed-extras
	$(PYTEST) -m "slow and not hub" $(ARGS)

# The kernels' tests at each x86 SIMD level below the best one, which `make test` covers.
test-simd: $(VENV)/installed-extras
	set -e; best=$$($(BIN)/python -c "import fastcount; print(fastcount.get_simd_level())"); \
	for level in scalar avx2; do \
		[ $$level = $$best ] && break; \
		FASTCOUNT_SIMD=$$level $(PYTEST) $(addprefix tests/,engine text table analysis) $(ARGS); \
	done

# The real GPT-2 tokenizer, and files written by the `datasets` library.
test-hub: $(VENV)/installed-extras
	$(BIN)/pip install --quiet datasets
	$(BIN)/pytest -m hub $(ARGS)

# The suite on a separate build with bounds checks and AddressSanitizer (GCC on Linux).
test-checked: $(VENV)/installed-extras
	FASTCOUNT_CHECKED=1 $(BIN)/pip install --quiet --no-deps --upgrade --target build/checked-site .
	cd build/checked-site && PYTHONPATH=$$PWD ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
		LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
		ARROW_DEFAULT_MEMORY_POOL=system $(PYTEST) $(CURDIR)/tests $(ARGS)

lint: $(VENV)/installed-extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(abspath $(BIN)):$$PATH" cython-lint src_c fastcount/_native/*.pxd
	$(BIN)/mypy

bench: $(VENV)/installed-extras
	$(BIN)/python bench/report.py $(ARGS)

clean:
	rm -rf $(VENV) build dist *.egg-info fastcount/_native/*.so

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: $(SOURCES) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q fastcount
	touch $@

# association-measures is a test oracle. It works with pandas 3, but its metadata requires pandas 2,
# which has no build for this Python.
$(VENV)/installed-extras: $(SOURCES) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$(EXTRAS)]"
	$(BIN)/pip install --quiet --no-deps association-measures
	$(BIN)/python -m compileall -q fastcount
	touch $@ $(VENV)/installed
