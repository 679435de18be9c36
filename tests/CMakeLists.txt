# unit/NAME.c is a cmocka program, programs/AREA/NAME.cu a case for programs/case.py, and any
# FOLDER/test_NAME.py a pytest file that drives the command.
find_program(PYTHON python3 HINTS /usr/bin REQUIRED)

add_custom_target(unit-tests)
file(GLOB units CONFIGURE_DEPENDS unit/*.c)
foreach(source IN LISTS units)
    cmake_path(GET source STEM name)
    add_executable(test_${name} ${source})
    target_link_libraries(test_${name} PRIVATE vm check toolkit report cmocka cuda_headers)
    set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_dependencies(unit-tests test_${name})
    add_test(NAME unit/${name} COMMAND test_${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(unit/${name} PROPERTIES LABELS sanitize)
endforeach()

set(environment HEDDLE=$<TARGET_FILE:heddle> HEDDLE_CACHE=${PROJECT_BINARY_DIR}/cache
                HEDDLE_HAS_JIT=$<TARGET_EXISTS:heddle-jit> PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support)
if(HEDDLE_SANITIZE)
    # GCC's leak checker guesses the bounds of thread-local blocks, and crashes on a wrong guess.
    list(APPEND environment ASAN_OPTIONS=intercept_tls_get_addr=0)
endif()
set(toolkit_on_path PATH=path_list_prepend:${HEDDLE_TOOLKIT_BIN}
                    PATH=path_list_append:${PROJECT_SOURCE_DIR}/.toolkit/nvidia/cu13/bin)
function(add_command_test name)
    add_test(NAME ${name} COMMAND ${PYTHON} -B ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT "${environment}"
                         ENVIRONMENT_MODIFICATION "${toolkit_on_path}")
endfunction()

# The sanitizer's runtime must be the first library of a program that uses instrumented ones.
if(HEDDLE_SANITIZE)
    set(case_options -Xlinker=--no-as-needed,-lasan,--as-needed)
endif()
file(GLOB cases CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} programs/*/*.cu)
foreach(case IN LISTS cases)
    add_command_test(${case} programs/case.py ${case} ${case_options})
    file(STRINGS ${case} unsanitized REGEX "^// NOT SANITIZED")
    if(NOT unsanitized)
        set_tests_properties(${case} PROPERTIES LABELS sanitize)
    endif()
endforeach()

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.py)
list(FILTER scripts EXCLUDE REGEX ^integrations/)
foreach(script IN LISTS scripts)
    add_command_test(${script} -m pytest -q -p no:cacheprovider ${script})
    if(script MATCHES test_slow_)
        set_tests_properties(${script} PROPERTIES LABELS slow TIMEOUT 1800)
    endif()
endforeach()

# The longest start first, so that none is left running alone at the end.
set_tests_properties(conformance/test_conformance.py PROPERTIES COST 300)
set_tests_properties(cli/test_pipeline.py recorded/test_recorded.py PROPERTIES COST 100)

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} integrations/test_*.py)
foreach(script IN LISTS scripts)
    add_test(NAME ${script} CONFIGURATIONS integrations WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
             COMMAND ${PYTHON} -B -m pytest -q -p no:cacheprovider ${script})
    set_tests_properties(${script} PROPERTIES ENVIRONMENT "${environment}"
                         ENVIRONMENT_MODIFICATION "${toolkit_on_path}")
endforeach()

# For developers: lists the instructions in PTX files that the virtual GPU would refuse.
add_executable(survey EXCLUDE_FROM_ALL conformance/survey.c)
target_link_libraries(survey PRIVATE vm)
set_target_properties(survey PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_subdirectory(library)

if(HEDDLE_SANITIZE)
    file(GLOB debuggers RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} debug/test_*.py)
    set_tests_properties(${debuggers} PROPERTIES LABELS sanitize)
    set_property(TEST ${debuggers} APPEND PROPERTY ENVIRONMENT HEDDLE_LINK_OPTIONS=${case_options})
endif()

# Python is not linked with the sanitizer's runtime, so it is preloaded; and Python leaks.
if(HEDDLE_SANITIZE)
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so OUTPUT_VARIABLE asan
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
    set(both_engines conformance/test_conformance.py engines/test_engines.py)
    set_tests_properties(${both_engines} PROPERTIES LABELS sanitize)
    set_property(TEST ${both_engines} APPEND PROPERTY ENVIRONMENT "LD_PRELOAD=${asan} libstdc++.so.6"
                 ASAN_OPTIONS=detect_leaks=0)
endif()
