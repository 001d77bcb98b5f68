PYTHON ?= $(shell for p in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$p && break; done)
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip
# Where the newest release has no wheel for this system, as on macOS 13, pip takes an older one and builds none.
INSTALL := $(PIP) install --prefer-binary
# The release whose speed and results we measured. Only a Linux without a GPU is held to it, and only where it fits.
CPU_TORCH := torch==2.13.0+cpu
CPU_INDEX := https://download.pytorch.org/whl/cpu

.PHONY: demo app test quick lint install clean

demo: $(VENV)/.base
	$(BIN)/talk --image examples/face.png --audio examples/line.wav --output demo.mp4

app: install
	$(BIN)/python app.py

test: $(VENV)/.dev
	$(BIN)/python -m pytest -n 2 --dist loadfile

quick: $(VENV)/.dev
	$(BIN)/python -m pytest -n 2 -m "not weights"

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

install: $(VENV)/.app

clean:
	rm -rf $(VENV) demo.mp4

# On Linux, PyPI's torch brings gigabytes of CUDA libraries. Without a GPU we take the "+cpu" build: from wherever
# pip already looks if it is there, or else from PyTorch's own index. Its dependencies come in the next step, and
# on any other system so does the newest torch that runs there.
$(VENV)/.torch:
	@test -x $(BIN)/python || test -n "$(PYTHON)" || \
		{ echo "Python 3.11 or later is needed. Install one, or name it: make PYTHON=/path/to/python" >&2; exit 1; }
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@if [ "$$(uname -s)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1 && ! $(PIP) show --quiet torch 2>/dev/null; then \
		$(INSTALL) --no-deps $(CPU_TORCH) 2>/dev/null || $(INSTALL) --no-deps --index-url $(CPU_INDEX) torch; fi
	touch $@

# The demo and the tests import few of their dependencies' modules, so those are compiled as they run, and Python must
# keep the result.
$(VENV)/.base $(VENV)/.dev: INSTALL += --no-compile
unexport PYTHONDONTWRITEBYTECODE

# The stamp of each set of extras: what the demo, the studio and the tests need.
EXTRAS.app := [studio,captions,text]
EXTRAS.dev := [dev]
$(VENV)/.base $(VENV)/.app $(VENV)/.dev: pyproject.toml $(wildcard build_hooks/*.py) $(VENV)/.torch
	$(INSTALL) --editable '.$(EXTRAS$(@F))'
	$(BIN)/python -m compileall -q talkinghead
	touch $@ $(VENV)/.base
