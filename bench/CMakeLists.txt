# The programs that run.py times. It builds the ones that it needs.
add_library(bench-jobs STATIC EXCLUDE_FROM_ALL main.c jobs.c twins.c)
set_source_files_properties(twins.c PROPERTIES COMPILE_OPTIONS
                            "-O3;-march=native;-fopenmp;-ffp-contract=fast;-fno-math-errno")
target_link_libraries(bench-jobs PUBLIC gomp m)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(bench-c EXCLUDE_FROM_ALL backend_c.c)
target_link_libraries(bench-c PRIVATE bench-jobs)

add_executable(bench-opencl EXCLUDE_FROM_ALL backend_opencl.c)
target_compile_definitions(bench-opencl PRIVATE BENCH_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(bench-opencl PRIVATE bench-jobs OpenCL)

function(add_cuda_bench name source)
    cmake_parse_arguments(PARSE_ARGV 2 given "" "" "FLAGS;LIBRARIES")
    if(NOT given_FLAGS)
        set(given_FLAGS -O2 -arch=sm_90)
    endif()
    set(program ${CMAKE_CURRENT_BINARY_DIR}/bench-${name})
    add_custom_command(OUTPUT ${program}.o DEPENDS ${source} kernels.cuh rates.cuh bench.h
                       COMMAND ${HEDDLE_NVCC} ${given_FLAGS} -lineinfo -c -o ${program}.o
                               ${CMAKE_CURRENT_SOURCE_DIR}/${source})
    add_executable(bench-${name} EXCLUDE_FROM_ALL ${program}.o)
    set_target_properties(bench-${name} PROPERTIES LINKER_LANGUAGE C)
    target_link_libraries(bench-${name} PRIVATE ${given_LIBRARIES} cudart stdc++)
endfunction()

add_cuda_bench(cuda backend_cuda.cu LIBRARIES bench-jobs)
add_cuda_bench(rates rates.cu LIBRARIES cuda gomp mvec m
               FLAGS -O3 -gencode=arch=compute_90a,code=compute_90a -Xcompiler=-march=native,-fopenmp,-ffast-math)
add_cuda_bench(sort sort.cu)
add_cuda_bench(sgemm sgemm.cu LIBRARIES cublas openblas m)
add_cuda_bench(last_block last_block.cu)
add_cuda_bench(one_block one_block.cu)
add_cuda_bench(hello hello.cu)
add_cuda_bench(buffers buffers.cu)

add_executable(bench-scaling EXCLUDE_FROM_ALL scaling.c)
target_link_libraries(bench-scaling PRIVATE cuda cuda_headers)

foreach(job gemm fft)
    add_library(${job}-probe MODULE EXCLUDE_FROM_ALL gpu/tune/${job}_probe.c)
    target_link_libraries(${job}-probe PRIVATE kernels)
    set_target_properties(${job}-probe PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endforeach()
