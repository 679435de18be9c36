#pragma once

/* If nvcc is from NVIDIA's packages on PyPI, sets what builds need in order to use those. */
void complete_pypi_toolkit(void);
