PYTHON ?= python3
BIN := .venv/bin
# Through the environment and unexpanded, so that any character may be in the path.
export MOPN_VIDEO := $(value VIDEO)
unexport VIDEO

.PHONY: demo quick test lint benchmark

demo: .venv/base
	@$(BIN)/mopn demo $${MOPN_VIDEO:+-- "$$MOPN_VIDEO"}

quick: .venv/dev
	$(BIN)/pytest tests/unit

test: .venv/dev
	$(BIN)/pytest

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/dev .venv/peers/ready
	$(BIN)/python benchmarks/speed.py --peers .venv/peers/bin/python $${MOPN_VIDEO:+-- "$$MOPN_VIDEO"}

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/dev: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@

.venv/peers/ready: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv .venv/peers
	.venv/peers/bin/pip install --quiet --requirement $<
	@touch $@
