PYTHON ?= python3
VENV ?= .venv
QUICK = tests/aous tests/labels/test_claims.py tests/labels/test_paths.py tests/plan/test_design.py

# uv is much quicker than pip, so it is used where it is installed.
ifeq ($(shell command -v uv),)
PIP = $(VENV)/bin/python -m pip install --quiet --constraint requirements.lock
else
PIP = uv pip install --quiet --python $(VENV) --constraint requirements.lock
endif

# uv compiles nothing, so without the bytecode cache every process would compile its imports again.
unexport PYTHONDONTWRITEBYTECODE

# Otherwise numpy's idle threads spin in every process that a test starts.
test quick: export OPENBLAS_NUM_THREADS = 1

.PHONY: demo test quick lint lock

demo: $(VENV)/.base
	$(VENV)/bin/python -m ato.campaign --out runs/demo

# Reordered, the files with the fewest tests would come last, and those are the slowest.
test: $(VENV)/.test
	PATH="$(abspath $(VENV))/bin:$$PATH" python -m pytest --numprocesses auto --dist loadfile --no-loadscope-reorder

# The tests that start few processes.
quick: $(VENV)/.test
	$(VENV)/bin/python -m pytest --quiet --numprocesses auto --dist loadfile $(QUICK)

lint: $(VENV)/.lint
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

# Needs uv. The sed drops the markers that every line shares.
lock:
	uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --output-file requirements.lock
	sed -E -i.bak "s/ and sys_platform != 'emscripten'//g; s/python_full_version < '3.15' and //g; \
		s/( ;| and) python_full_version < '3.15'//g" requirements.lock && rm requirements.lock.bak

$(VENV)/bin/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ato needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml requirements.lock | $(VENV)/bin/python
	$(PIP) --editable .
	touch $@

$(VENV)/.test: pyproject.toml requirements.lock | $(VENV)/bin/python
	$(PIP) --editable '.[models,cluster,test]'
	touch $@ $(VENV)/.base

$(VENV)/.lint: $(VENV)/.test
	$(PIP) --editable '.[lint]'
	touch $@
