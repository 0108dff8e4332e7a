PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
# Commands start several times faster from bytecode, which Python may have been told not to write.
COMPILE := $(BIN)/python -m compileall -q orchweb

.PHONY: run test lint format constraints differential judge fuzz soak limits bench heat-schemas

run: .venv/run.stamp  ## Serve on 127.0.0.1; ARGS="--port 9000" passes options on
	$(COMPILE)
	$(BIN)/orchweb serve $(ARGS)

test: .venv/dev.stamp  ## Run the quick tests; ARGS gives pytest others, such as "tests" for all
	$(COMPILE)
	$(BIN)/pytest --numprocesses 4 --dist worksteal $(or $(ARGS),-m "not slow")

lint: .venv/dev.stamp  ## Style, types, layers and missing migrations
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	ORCHWEB_DATA_DIR=.venv/lint-data $(BIN)/mypy
	$(BIN)/lint-imports
	ORCHWEB_DATA_DIR=.venv/lint-data $(BIN)/python manage.py makemigrations --check --dry-run

format: .venv/dev.stamp
	$(BIN)/ruff check --fix --select I .
	$(BIN)/ruff format .

differential: .venv/dev.stamp  ## Compare the language with the real Heat at $HEAT_URL
	$(BIN)/python -m tests.system.differential $(ARGS)

judge: .venv/dev.stamp  ## Deploy the same templates by Heat and by orchweb, on the cloud in $TEST_CLOUDS_YAML
	$(BIN)/python -m tests.system.judge $(ARGS)

fuzz: .venv/dev.stamp  ## Look for 5xx answers with schemathesis, on a server of its own
	$(BIN)/python -m tests.system.trust.fuzz $(ARGS)

soak: .venv/dev.stamp  ## Kill workers at random under 200 stacks, on Redis and then on RabbitMQ
	.ci/services run redis $(BIN)/python -m tests.system.soak $(ARGS)
	.ci/services run rabbitmq $(BIN)/python -m tests.system.soak $(ARGS)

limits: .venv/dev.stamp  ## Go past each limit under a memory cap, and time the refusal
	$(BIN)/python -m tests.system.trust.limits $(ARGS)

bench: .venv/dev.stamp  ## Time orchweb, beside the real Heat at $HEAT_URL if that is set
	$(COMPILE)
	$(BIN)/python -m benchmarks $(ARGS)

heat-schemas:  ## Read the schemas of Heat's types again, from the virtual environment at $HEAT_VENV
	$(or $(HEAT_VENV),$(error Set HEAT_VENV to a virtual environment that has Heat))/bin/python -I \
		tests/system/heat/read_schemas.py orchweb/resources/stand_ins/schemas

constraints:  ## Pin the newest versions that pyproject.toml allows
	$(PYTHON) -m venv --clear build/constraints
	build/constraints/bin/pip install --quiet '.[dev]'
	build/constraints/bin/pip list --format freeze --exclude orchweb --exclude pip --exclude setuptools > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/run.stamp: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/dev.stamp: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/run.stamp
