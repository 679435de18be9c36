#!/bin/bash
# On a machine with an H100, writes what the card prints for a test program into a folder: NAME.tsv
# for one of this folder that has groups, and NAME.out for one of ../programs.
# usage: record.sh FOLDER FILE.cu...
set -euo pipefail
folder=$1
shift

record() {
    local source=$1 name program flags group
    name=$(basename "$source" .cu)
    program=$(mktemp)
    read -ra flags < <(sed -En 's,^// (FLAGS:|RUN: [a-z]*),,p' "$source" && echo)
    nvcc -arch=sm_90 -cudart shared -std=c++20 -w -o "$program" "$source" -lcuda "${flags[@]}"
    if grep -q run_group "$source"; then
        for group in $("$program"); do
            echo "# $group"
            timeout 60 "$program" "$group" || echo "status $?"
        done >"$folder/$name.tsv"
    else
        timeout 60 "$program" >"$folder/$(basename "$(dirname "$source")")_$name.out" ||
            echo "$source failed"
    fi
    rm "$program"
}

for source; do
    record "$source" &
done
wait
