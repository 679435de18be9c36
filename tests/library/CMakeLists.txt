# Each NAME.c is a cmocka program that uses libheddle as a user would. It runs under `heddle check`,
# and in the configuration `card` on the real GPU, with Hopper's kernels and with the portable ones.
set(options_of_pointers --gpus 2)
file(GLOB programs CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS programs)
    cmake_path(GET source STEM name)
    add_executable(library_${name} ${source})
    target_link_libraries(library_${name} PRIVATE libheddle cmocka m cuda_headers ${CMAKE_DL_LIBS})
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
