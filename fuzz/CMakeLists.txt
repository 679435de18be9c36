# targets/NAME.c feeds one parser. With HEDDLE_FUZZ it is a libFuzzer target; otherwise it is a test that
# replays seeds/NAME, where every input that ever broke the parser is kept.
option(HEDDLE_FUZZ "Link the fuzz targets with libFuzzer" OFF)

file(GLOB targets CONFIGURE_DEPENDS targets/*.c)
foreach(source IN LISTS targets)
    cmake_path(GET source STEM name)
    add_executable(fuzz_${name} ${source})
    target_include_directories(fuzz_${name} PRIVATE .)
    target_link_libraries(fuzz_${name} PRIVATE vm check toolkit report cuda_headers)
    set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    if(HEDDLE_FUZZ)
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    else()
        target_sources(fuzz_${name} PRIVATE replay.c)
        add_dependencies(unit-tests fuzz_${name})
        add_test(NAME unit/fuzz_${name} COMMAND fuzz_${name} ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name})
    endif()
endforeach()
