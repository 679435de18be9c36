# make races    the race checker against a plain detector, and against programs with a barrier,
#               fence or wait taken out
RACE_PROGRAMS ?= 10000
RACES = HEDDLE=$(abspath $(BUILD))/bin/heddle PYTHONPATH=tests/support \
        PATH="$$PATH:$(CURDIR)/.toolkit/nvidia/cu13/bin" python3 -B

.PHONY: races
races: setup-test all
	$(RACES) tests/races/agreement.py $(RACE_PROGRAMS)
	$(RACES) tests/races/deletions.py
