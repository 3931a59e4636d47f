# Each target sets up what it needs in .venv. It takes Python 3.11 or newer, and make.
PYTHON ?= $(shell for python in python3 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$python && break; done)
VENV ?= .venv
BIN := $(abspath $(VENV))/bin

export PATH := $(BIN):$(PATH)
export MLFLOW_DISABLE_TELEMETRY := true
# uv compiles nothing when it installs, so without this every start would compile the libraries again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo review test lint bench coverage sample wheel-check generated surface pins
.PRECIOUS: $(VENV)/.has-%

# Train two models, log them to MLflow, set a policy, report on the second, sign it off and promote it.
# Before that, for each kind of model: choose among synthetic trials, and recheck the approval.
demo: $(VENV)/.has-examples
	@.ci/system-packages pango || true
	$(VENV)/bin/python examples/every_task/demo.py
	$(VENV)/bin/python examples/breast_cancer/demo.py

# Register a version, get its approvers' mails and answer them, all on this machine. Ctrl-C ends it.
review: $(VENV)/.has-examples
	@.ci/system-packages pango || true
	$(VENV)/bin/python examples/review/demo.py

test: $(VENV)/.has-test
	@.ci/system-packages pango chromium poppler cjk-fonts java || true
	$(VENV)/bin/python -m pytest -n 2 --dist loadgroup $(PYTEST_FLAGS)

lint: $(VENV)/.has-test $(VENV)/.has-lint
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

# Time reportgen beside its peers, and each of its features. It takes about 20 minutes, and 2 GB of temporary files.
bench: $(VENV)/.has-bench $(VENV)/evidently/.ready
	@.ci/system-packages pango || true
	$(VENV)/bin/python -m benchmarks.speed --evidently $(VENV)/evidently/bin/python

# Simulate how often gates pass falsely and intervals hold. It takes about 25 minutes on two cores.
coverage: $(VENV)/.has-bench
	$(VENV)/bin/python -m benchmarks.coverage

# Remake examples/sample-report.pdf and the README's picture.
sample: $(VENV)/.has-examples
	@.ci/system-packages pango poppler || true
	$(VENV)/bin/python examples/make_sample.py

# Do the main job from the wheel, the sdist and a git URL, outside the checkout.
wheel-check: $(VENV)/bin/uv
	@.ci/system-packages pango cjk-fonts poppler git || true
	.ci/check-wheel

# Rewrite the JSON Schemas and the reference pages from the code.
generated: $(VENV)/.has-test
	$(VENV)/bin/python -m tests.settings.generated

# Add new flags, keys, finding codes and blocks to the promised public surface.
surface: $(VENV)/.has-test
	$(VENV)/bin/python -m tests.command.surface

# Bring constraints.txt in line with pyproject.toml. PIN_FLAGS=--upgrade moves to the newest versions.
pins: $(VENV)/bin/uv
	$(VENV)/bin/uv pip compile --quiet --system-certs --universal --python-version 3.11 --all-extras \
		--no-annotate --custom-compile-command "make pins" $(PIN_FLAGS) -o constraints.txt pyproject.toml

$(VENV)/bin/uv:
	@test -n "$(PYTHON)" || { echo "Python 3.11 or newer was not found. Name it: make PYTHON=..." >&2; exit 1; }
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || PYTHON=$(PYTHON) .ci/system-packages venv
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check 'uv>=0.11'

# Evidently needs an older pandas, and so an environment of its own.
$(VENV)/evidently/.ready: | $(VENV)/bin/uv
	$(VENV)/bin/uv venv --quiet --allow-existing --python $(VENV)/bin/python $(@D)
	$(VENV)/bin/uv pip install --quiet --system-certs --python $(@D) evidently 'pandas<3.1' pyarrow
	@touch $@

# uv is many times quicker, but only pip knows a mirror that pip.conf names.
$(VENV)/.has-%: pyproject.toml constraints.txt | $(VENV)/bin/uv
	$(VENV)/bin/uv pip install --quiet --system-certs --python $(VENV) -c constraints.txt -e '.[$*]' \
		|| $(VENV)/bin/python -m pip install -c constraints.txt -e '.[$*]'
	@touch $@
