# make time-cases        on an H100: the probes, and the times that the estimate is compared with
# make score-estimate    anywhere: compares it with those times, and writes the result into the docs
CASES ?= $(basename $(wildcard bench/gpu/estimate/*/*.cu))

.PHONY: time-cases score-estimate
time-cases: $(CASES:=.tsv)

score-estimate: setup-bench all
	PATH="$$PATH:$(CURDIR)/.toolkit/nvidia/cu13/bin" \
	    .venv/bin/python -B bench/gpu/estimate/publish.py $(BUILD)/bin/heddle

# A table replaces the last one only when it is complete.
bench/gpu/estimate/%.tsv: bench/gpu/estimate/%.cu FORCE
	@mkdir -p $(dir $(BUILD)/cases/$*)
	$(NVCC) -O3 -std=c++17 --extended-lambda -gencode=arch=compute_90a,code=sm_90a -DON_CARD \
	    -o $(BUILD)/cases/$* $< -lcupti
	$(BUILD)/cases/$* > $(BUILD)/cases/$*.tsv
	mv $(BUILD)/cases/$*.tsv $@
