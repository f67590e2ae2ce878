PYTHON ?= python3
BIN := .venv/bin

# .venv has a ROS of its own. One that the shell has sourced must not reach it.
unexport PYTHONPATH PYTHONHOME LD_LIBRARY_PATH AMENT_PREFIX_PATH CMAKE_PREFIX_PATH COLCON_PREFIX_PATH
unexport ROS_DISTRO ROS_VERSION ROS_PYTHON_VERSION RMW_IMPLEMENTATION _ROS_WHEELS_BOOTSTRAP_COMPLETE

# The user's words reach the demo through the environment, so neither make nor the shell reads them.
unexport IMAGE QUESTION CONFIG
export DEMO_IMAGE := $(value IMAGE)
export DEMO_QUESTION := $(value QUESTION)
export DEMO_CONFIG := $(value CONFIG)

# The same files as the extras in pyproject.toml: demo; then teach, tables and mcp; then dev.
DEMO_LIBRARIES := $(patsubst %,requirements/%.txt,base local vision ocr ros demo)
USER_LIBRARIES := $(DEMO_LIBRARIES) $(patsubst %,requirements/%.txt,teach tables mcp)
ALL_LIBRARIES := $(USER_LIBRARIES) $(patsubst %,requirements/%.txt,ray dev)

# The tested version of every library. `make test LOCK=` takes the newest versions instead.
# Older versions of pip apply the first variable to the build's own libraries too. Newer ones need the second.
LOCK := requirements/lock.txt
LOCKED := PIP_CONSTRAINT=$(LOCK) PIP_BUILD_CONSTRAINT=$(LOCK)

.PHONY: demo test lint install setup bench installs lock

# Most of pip's time goes into bytecode for modules that the demo never imports. Python writes the rest on first use.
unexport PYTHONDONTWRITEBYTECODE
demo: export PIP_COMPILE := false
demo: MEANWHILE := --pull --config "$$DEMO_CONFIG"
demo: .venv/package
	@$(BIN)/insightsee demo $${DEMO_CONFIG:+--config "$$DEMO_CONFIG"} \
		$${DEMO_IMAGE:+--image "$$DEMO_IMAGE"} $${DEMO_QUESTION:+--question "$$DEMO_QUESTION"}

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

installs:
	$(PYTHON) scripts/check_installs $(ARGS)

# Run this after a change of the requirements. It keeps every version that still fits, unless ARGS=--upgrade is given.
lock: build/uv/bin/uv
	sed -n '/^requires = \[/,/^]/s/^ *"\(.*\)",$$/\1/p' pyproject.toml | $< pip compile - $(ALL_LIBRARIES) \
		--universal --python-version 3.10 --only-binary :all: --no-binary empy --no-python-downloads \
		--quiet --no-annotate --custom-compile-command 'make lock' --output-file $(LOCK) $(ARGS)

build/uv/bin/uv:
	$(PYTHON) -m venv build/uv
	build/uv/bin/pip install --quiet uv

bench: setup
	$(BIN)/python benchmarks/embedded_speed.py
	$(BIN)/python benchmarks/debate_cost.py
	$(BIN)/python benchmarks/first_question.py
	$(BIN)/python benchmarks/calls_in_sequence.py
	$(BIN)/python benchmarks/node_overhead.py
	$(BIN)/python benchmarks/four_cameras.py
	$(BIN)/python benchmarks/faults.py
	$(BIN)/python benchmarks/follow_up.py
	$(BIN)/python benchmarks/near_duplicates.py
	$(BIN)/python benchmarks/watch_calls.py
	$(BIN)/python benchmarks/locate_positions.py
	$(BIN)/python benchmarks/eval_throughput.py
	$(BIN)/python benchmarks/eval_scale.py
	$(BIN)/python benchmarks/eval_cluster.py
	$(BIN)/python benchmarks/review_speed.py
	$(BIN)/python benchmarks/help_time.py
	$(BIN)/python benchmarks/teaching_time.py
	$(BIN)/python benchmarks/stations_speed.py
	$(BIN)/python benchmarks/live_cost.py
	$(BIN)/python benchmarks/ranking_speed.py
	$(BIN)/python benchmarks/memory_cost.py still
	$(BIN)/python benchmarks/memory_cost.py moving

install: .venv/for-users

setup: .venv/installed

# Each file below marks a finished step, so a later target installs only what is still missing.
.venv/libraries: $(DEMO_LIBRARIES) $(LOCK)
	@echo "==> Installing the libraries into .venv, once."
	@$(PYTHON) -m venv .venv
	@$(LOCKED) $(BIN)/pip install $(addprefix --requirement ,$(DEMO_LIBRARIES))
	@touch $@

.venv/package: .venv/libraries pyproject.toml setup.py CMakeLists.txt package.xml \
		$(wildcard msg/* srv/* action/* cmake/* launch/* config/* examples/*.*ml scripts/run_in_venv)
	@echo "==> Generating and compiling the ROS messages, once. This takes a minute or two."
	@$(LOCKED) $(BIN)/python scripts/install_editable $(MEANWHILE)
	@touch $@

.venv/for-users: .venv/package $(USER_LIBRARIES)
	@echo "==> Installing what teaching, spreadsheets and the MCP server need."
	@$(LOCKED) $(BIN)/pip install $(addprefix --requirement ,$(USER_LIBRARIES))
	@touch $@

.venv/installed: .venv/package $(ALL_LIBRARIES)
	@echo "==> Installing the optional parts, and the tools for tests."
	@$(LOCKED) $(BIN)/pip install $(addprefix --requirement ,$(ALL_LIBRARIES))
	@touch $@
