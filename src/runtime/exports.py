"""What is particular to libcudart's exports: see exports/generate.py."""

END_CALL = "call_end"
UNWRAPPED = {"cudaGetLastError", "cudaPeekAtLastError"}
