# NVIDIA's driver loads this into a program, and it then loads CUPTI.
find_path(HEDDLE_CUPTI_INCLUDE cupti.h HINTS ${HEDDLE_CUDA_INCLUDE}
          ${HEDDLE_TOOLKIT_BIN}/../extras/CUPTI/include)
if(NOT HEDDLE_CUPTI_INCLUDE)
    message(WARNING "The toolkit has no CUPTI, so `--device gpu` is left out")
    return()
endif()
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(heddle-trace MODULE ${sources})
target_include_directories(heddle-trace SYSTEM PRIVATE ${HEDDLE_CUPTI_INCLUDE})
target_link_options(heddle-trace PRIVATE -Wl,-z,nodelete,-z,defs,-Bsymbolic,--exclude-libs,ALL)
target_link_libraries(heddle-trace PRIVATE check device cuda_headers)
add_dependencies(heddle heddle-trace)
