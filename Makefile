# The front door. Each target installs what it needs, and leaves the building to CMake.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
CTEST = ctest --output-on-failure --no-tests=error --parallel $(JOBS)
MAKEFLAGS += --no-print-directory

.NOTPARALLEL:
.PHONY: all setup setup-test setup-lint setup-bench setup-integrations demo test test-all \
        integrations sanitize lint format install package wheel clean

all: $(BUILD)/build.ninja
	cmake --build $(BUILD) --parallel $(JOBS)

$(BUILD)/build.ninja: | setup
	cmake -S . -B $(BUILD) -G Ninja

setup:
	@scripts/setup build

setup-test setup-lint setup-bench setup-integrations: setup
	@scripts/setup $(@:setup-%=%)

demo: all
	@scripts/demo $(BUILD)/bin/heddle

test: setup-test all
	$(CTEST) --test-dir $(BUILD) --label-exclude slow

test-all: setup-test all
	$(CTEST) --test-dir $(BUILD)

# Slower tests against other people's software: CUTLASS, MPI, Python's frameworks, and packaging.
integrations: setup-test setup-integrations all
	$(CTEST) --test-dir $(BUILD) --build-config integrations --tests-regex ^integrations/

sanitize: setup-test
	cmake -S . -B $(BUILD)/sanitize -G Ninja -DHEDDLE_SANITIZE=ON
	cmake --build $(BUILD)/sanitize --parallel $(JOBS) --target unit-tests heddle-all
	$(CTEST) --test-dir $(BUILD)/sanitize --label-regex sanitize

lint: setup-lint
	cmake -S . -B $(BUILD) -G Ninja
	@scripts/lint $(BUILD)

format: setup-lint
	@scripts/lint --fix

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

package: all
	cd $(BUILD) && cpack

wheel: setup
	python3 -m venv $(BUILD)/wheel-venv
	$(BUILD)/wheel-venv/bin/pip wheel --no-deps --wheel-dir $(BUILD) .

clean:
	rm -rf $(BUILD)

-include make/*.mk
