# MediaPipe has wheels for Python 3.11 and 3.12 only.
PYTHON ?= $(shell for p in python3 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(sys.version_info[:2] not in [(3, 11), (3, 12)])' 2>/dev/null && echo $$p && break; done)
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip
TORCH := 2.13.0
CPU_INDEX := https://download.pytorch.org/whl/cpu

.PHONY: demo app test lint install clean

demo: install
	$(BIN)/talk --image examples/face.png --audio examples/line.wav --output demo.mp4

app: install
	$(BIN)/python app.py

test: $(VENV)/.dev
	$(BIN)/python -m pytest

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: $(VENV)/.run

clean:
	rm -rf $(VENV) demo.mp4

# On Linux, PyPI's torch brings gigabytes of CUDA libraries. Without a GPU we take the "+cpu" build: from wherever
# pip already looks if it is there, or else from PyTorch's own index. Its dependencies come in the next step.
$(VENV)/.torch:
	@test -x $(BIN)/python || test -n "$(PYTHON)" || \
		{ echo "Python 3.11 or 3.12 is needed. Install one, or name it: make PYTHON=/path/to/python" >&2; exit 1; }
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@if $(PIP) show --quiet torch 2>/dev/null; then :; \
	elif [ "$$(uname -s)" != Linux ] || nvidia-smi -L >/dev/null 2>&1; then $(PIP) install torch==$(TORCH); \
	else $(PIP) install --no-deps torch==$(TORCH)+cpu 2>/dev/null || \
		$(PIP) install --no-deps --index-url $(CPU_INDEX) torch==$(TORCH)+cpu; fi
	touch $@

$(VENV)/.run: pyproject.toml $(VENV)/.torch
	$(PIP) install --editable '.[text]'
	$(BIN)/python -m compileall -q talkinghead
	touch $@

$(VENV)/.dev: pyproject.toml $(VENV)/.torch
	$(PIP) install --editable '.[text,train,cluster,dev]'
	touch $@ $(VENV)/.run
