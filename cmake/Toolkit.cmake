# NVIDIA's toolkit: the one that `make setup` put in the checkout, or else the machine's own.
find_program(HEDDLE_NVCC nvcc REQUIRED
             HINTS ${PROJECT_SOURCE_DIR}/.toolkit/nvidia/cu13
             PATHS ENV CUDA_HOME /usr/local/cuda
             PATH_SUFFIXES bin)

# What is on the PATH may be a wrapper, so ask nvcc where it lives.
execute_process(COMMAND ${HEDDLE_NVCC} --dryrun -x cu -c none ERROR_VARIABLE nvcc_plan)
if(NOT nvcc_plan MATCHES "_HERE_=([^\n]+)")
    message(FATAL_ERROR "${HEDDLE_NVCC} does not run: ${nvcc_plan}")
endif()
file(REAL_PATH ${CMAKE_MATCH_1} HEDDLE_TOOLKIT_BIN BASE_DIRECTORY /)
find_path(HEDDLE_CUDA_INCLUDE cuda.h REQUIRED HINTS ${HEDDLE_TOOLKIT_BIN}/..
          PATH_SUFFIXES include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)

add_library(cuda_headers INTERFACE)
target_include_directories(cuda_headers SYSTEM INTERFACE ${HEDDLE_CUDA_INCLUDE})

# Where the products look for a toolkit if the PATH has none. One that is relative starts from their
# prefix: a wheel's is beside it among Python's packages.
if(HEDDLE_WHEEL)
    set(HEDDLE_USUAL_TOOLKIT ../../nvidia/cu13)
    set(HEDDLE_SPARE_TOOLKIT ${HEDDLE_USUAL_TOOLKIT})
else()
    cmake_path(GET HEDDLE_TOOLKIT_BIN PARENT_PATH HEDDLE_USUAL_TOOLKIT)
    set(HEDDLE_SPARE_TOOLKIT ${PROJECT_SOURCE_DIR}/.toolkit/nvidia/cu13)
endif()
