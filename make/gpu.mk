# Targets for a machine with an NVIDIA card and the full CUDA toolkit.
NVCC ?= nvcc
PYTHON ?= python3
# `make bench-gpu TABLES=gemm` makes one table again.
PROGRAM_TABLES = $(basename $(notdir $(wildcard bench/gpu/*.cpp bench/gpu/*.cu)))
PYTHON_TABLES = filters_python pi
TABLES ?= $(PROGRAM_TABLES) $(PYTHON_TABLES)

WITH_LIBHEDDLE = PYTHONPATH=python:$$PYTHONPATH HEDDLE_LIBRARY=$(BUILD)/lib/libheddle.so $(PYTHON) -B
# A table replaces the last one only when it is complete.
KEEP_TABLE = $(if $(ROWS)$(PEERS)$(SHRINK)$(SEED),,> $(BUILD)/$*.tsv && mv $(BUILD)/$*.tsv $@)

.PHONY: test-gpu bench-gpu bench-gpu-programs fft-accuracy tune-gemm tune-fft FORCE

# The second run takes the portable twins where the first took Hopper's kernels.
test-gpu: setup-test all
	$(CTEST) --test-dir $(BUILD) --build-config card --tests-regex ^card/

bench-gpu: $(TABLES:%=bench/gpu/results/%.tsv) $(if $(filter fft,$(TABLES)),fft-accuracy)
	$(PYTHON) bench/gpu/publish.py

# This one needs no card. Each compiler takes up to 5 GB.
bench-gpu-programs: all
	$(MAKE) -f bench/gpu/programs.mk -j $(JOBS) BUILD=$(BUILD) \
		$(addprefix $(BUILD)/versus/,$(filter $(PROGRAM_TABLES),$(TABLES)))

fft-accuracy: all
	$(WITH_LIBHEDDLE) bench/gpu/accuracy.py

tune-gemm tune-fft: tune-%: all
	cmake --build $(BUILD) --target $*-probe
	$(PYTHON) -B bench/gpu/tune/$*.py $(BUILD)/lib/lib$*-probe.so

$(PROGRAM_TABLES:%=bench/gpu/results/%.tsv): bench/gpu/results/%.tsv: bench-gpu-programs
	$(BUILD)/versus/$* $(KEEP_TABLE)

$(PYTHON_TABLES:%=bench/gpu/results/%.tsv): bench/gpu/results/%.tsv: all
	$(WITH_LIBHEDDLE) bench/gpu/$*.py $(KEEP_TABLE)
