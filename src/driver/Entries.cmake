# Generates entries.c, names.h and errors.def for the driver or the runtime (see entries.py), and
# makes the current folder's C files the object library API_own.
find_package(Python3 REQUIRED COMPONENTS Interpreter)

function(heddle_api api)
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/entries.py)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script}
                 ${HEDDLE_CUDA_INCLUDE}/cuda.h)
    execute_process(COMMAND ${Python3_EXECUTABLE} ${script} ${api} ${CMAKE_C_COMPILER}
                            ${HEDDLE_CUDA_INCLUDE} ${CMAKE_CURRENT_BINARY_DIR}
                    COMMAND_ERROR_IS_FATAL ANY)
    # These functions only pass their arguments on, so optimising them would be time wasted.
    set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/entries.c PROPERTIES COMPILE_OPTIONS
                                "-O0;-Wno-deprecated-declarations")

    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
    list(FILTER sources EXCLUDE REGEX /releases/)
    add_library(${api}_own OBJECT ${sources})
    target_compile_options(${api}_own PRIVATE -include${CMAKE_CURRENT_BINARY_DIR}/names.h)
    target_compile_definitions(${api}_own PRIVATE CUDA_ENABLE_DEPRECATED)
    target_include_directories(${api}_own PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(${api}_own PUBLIC cuda_headers ${ARGN})
endfunction()
