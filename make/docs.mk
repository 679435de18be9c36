# make docs    writes the pages that come from the tables in src/
.PHONY: docs
docs: all
	python3 -B src/findings/kinds_page.py > docs/reference/kinds.md
	python3 -B src/exports/function_page.py $(BUILD)/lib/heddle > docs/reference/api-functions.md
	python3 -B tests/conformance/page.py
