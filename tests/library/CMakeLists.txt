# Each NAME.c is a cmocka program that uses libheddle as a user would. It runs under `heddle check`,
# and in the configuration `card` on the real GPU, with Hopper's kernels and with the portable ones.
set(options_of_pointers --gpus 2)
# These reach past the public calls, to kernels that a user's sizes might choose.
set(inner_programs fft_routes gemm_tilings)
file(GLOB programs CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS programs)
    cmake_path(GET source STEM name)
    add_executable(library_${name} ${source})
    set(library libheddle)
    if(name IN_LIST inner_programs)
        set(library kernels)
    endif()
    target_link_libraries(library_${name} PRIVATE ${library} cmocka m cuda_headers ${CMAKE_DL_LIBS})
    set_target_properties(library_${name} PROPERTIES
                          RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_command_test(library/${name} no_findings.py ${options_of_${name}}
                     $<TARGET_FILE:library_${name}>)
    add_test(NAME card/${name} CONFIGURATIONS card COMMAND library_${name})
    add_test(NAME card/${name}/portable CONFIGURATIONS card COMMAND library_${name})
    set_tests_properties(card/${name} PROPERTIES ENVIRONMENT HEDDLE_TEST_CARD=1)
    set_tests_properties(card/${name}/portable PROPERTIES
                         ENVIRONMENT "HEDDLE_TEST_CARD=1;HEDDLE_PORTABLE=1")
endforeach()

# The oldest card takes every portable twin, and has the least shared memory.
foreach(name fft_routes gemm spmv)
    add_command_test(library/${name}/turing no_findings.py --device t4
                     $<TARGET_FILE:library_${name}>)
endforeach()
