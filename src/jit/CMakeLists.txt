# A plug-in that vm/tier/compiler.c loads when a kernel turns hot. Heddle works without it.
find_program(HEDDLE_LLVM_CONFIG NAMES llvm-config-19 llvm-config-20 llvm-config-21 llvm-config-18
                                      llvm-config-17 llvm-config-16 llvm-config-15 llvm-config)
if(HEDDLE_LLVM_CONFIG)
    execute_process(COMMAND ${HEDDLE_LLVM_CONFIG} --version --includedir --libfiles --link-shared
                    OUTPUT_VARIABLE llvm)
    string(REPLACE "\n" ";" llvm "${llvm}")
    list(POP_FRONT llvm llvm_version llvm_headers llvm_library)
endif()
if(NOT llvm_version VERSION_GREATER_EQUAL 15 OR NOT EXISTS ${llvm_headers}/llvm-c/LLJIT.h)
    message(WARNING "Without LLVM 15 or later (llvm-19-dev), every kernel will be interpreted")
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(heddle-jit MODULE ${sources})
target_include_directories(heddle-jit SYSTEM PRIVATE ${llvm_headers})
target_link_options(heddle-jit PRIVATE -Wl,-z,defs,--exclude-libs,ALL)
target_link_libraries(heddle-jit PRIVATE device ptx ${llvm_library})

add_executable(heddle-generate helper/main.c generate.c)
set_target_properties(heddle-generate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
target_include_directories(heddle-generate SYSTEM PRIVATE ${llvm_headers})
target_link_libraries(heddle-generate PRIVATE base ${llvm_library})
add_dependencies(heddle-jit heddle-generate)
