#!/bin/sh
# Prints kernels.tsv for a build of kernels.cu. It needs a card, and the right to read its counters.
set -eu
shared=l1tex__data_pipe_lsu_wavefronts_mem_shared_op
global=l1tex__t_sectors_pipe_lsu_mem_global_op
ncu --clock-control none --csv --page raw --print-units base \
    --metrics "${shared}_ld.sum,${shared}_st.sum,${global}_ld.sum,${global}_st.sum" "$1" |
    python3 -c '
import csv, sys
names = [f"{unit}_{op}.sum" for unit in sys.argv[1:] for op in ("ld", "st")]
rows = list(csv.DictReader(line for line in sys.stdin if line.startswith("\"")))[1:]
print("kernel\tshared_ld\tshared_st\tglobal_ld\tglobal_st")
for row in rows:
    kernel = row["Kernel Name"].removeprefix("void ").split("(")[0]
    print(kernel, *(int(float(row[name].replace(",", ""))) for name in names), sep="\t")
' "$shared" "$global"
