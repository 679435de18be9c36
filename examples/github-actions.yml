# Checks a CUDA project on a runner with no GPU, and shows the findings on the pull request.
name: CUDA
on: [push, pull_request]
permissions:
  contents: read
  security-events: write

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - name: Install Heddle, which brings nvcc
        env:
          HEDDLE_WHEEL: ${{ vars.HEDDLE_WHEEL }} # the address or path of what `make wheel` made
        run: |
          python3 -m venv "$RUNNER_TEMP/heddle"
          "$RUNNER_TEMP/heddle/bin/pip" install "$HEDDLE_WHEEL"
          echo "$RUNNER_TEMP/heddle/bin" >> "$GITHUB_PATH"
      - name: Build and check # for a Python project: heddle check --sarif heddle.sarif pytest
        run: |
          heddle build cmake -B build
          heddle build cmake --build build
          heddle check --sarif heddle.sarif ctest --test-dir build --output-on-failure
      - uses: github/codeql-action/upload-sarif@v3
        if: always() && hashFiles('heddle.sarif') != ''
        with:
          sarif_file: heddle.sarif
