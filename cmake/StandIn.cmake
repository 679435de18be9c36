# heddle_stand_in(NAME [UNVERSIONED] [USES library...])
#
# Builds Heddle's library for a row of src/exports/libraries.def, in each of its versions, from the C
# files in and below the current folder. The newest is the target NAME, and an older one NAME12 or
# the like. releases/MAJOR.c goes into that version alone, where its OLDER() functions replace the
# generated ones. As in NVIDIA's libraries, each symbol carries its library's name, unless UNVERSIONED.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(HEDDLE_CXX_PREPROCESSOR NAMES c++ g++ clang++ REQUIRED)

function(heddle_stand_in name)
    cmake_parse_arguments(PARSE_ARGV 1 given UNVERSIONED "" USES)
    set(generator ${PROJECT_SOURCE_DIR}/src/exports)
    file(GLOB inputs CONFIGURE_DEPENDS ${generator}/*.py ${generator}/*.def exports.py releases/*.c)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${inputs}
                 ${HEDDLE_CUDA_INCLUDE}/cuda.h)
    execute_process(COMMAND ${Python3_EXECUTABLE} -B ${generator}/generate.py ${name}
                            ${HEDDLE_CXX_PREPROCESSOR} ${HEDDLE_CUDA_INCLUDE}
                            ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR}
                    OUTPUT_VARIABLE majors COMMAND_ERROR_IS_FATAL ANY)
    separate_arguments(majors UNIX_COMMAND "${majors}")
    if(NOT majors)
        message(WARNING "The toolkit lacks the headers of lib${name}, so it gets no stand-in")
        return()
    endif()

    # These functions only pass their arguments on, so optimising them would be time wasted.
    set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.c)
    set_source_files_properties(${exports} PROPERTIES COMPILE_OPTIONS "-O0;-Wno-deprecated-declarations")
    set(own_names -include${CMAKE_CURRENT_BINARY_DIR}/names.h)

    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
    list(FILTER sources EXCLUDE REGEX "/releases/[0-9]+\\.c$")
    add_library(${name}_own OBJECT ${sources})
    target_compile_options(${name}_own PRIVATE ${own_names})
    target_compile_definitions(${name}_own PRIVATE CUDA_ENABLE_DEPRECATED)
    target_include_directories(${name}_own PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(${name}_own PUBLIC cuda_headers ${given_USES})

    list(GET majors 0 newest)
    foreach(major IN LISTS majors)
        # Only the newest has the plain name that the linker looks for.
        if(major EQUAL newest)
            set(target ${name})
            set(naming SOVERSION ${major})
        else()
            set(target ${name}${major})
            set(naming OUTPUT_NAME ${name} SUFFIX .so.${major})
        endif()
        add_library(${target} SHARED ${exports})
        set_target_properties(${target} PROPERTIES ${naming} BUILD_RPATH_USE_ORIGIN ON)
        target_link_libraries(${target} PRIVATE ${name}_own)
        # They have threads and signal handlers, or hand work to those, so they are never unloaded.
        target_link_options(${target} PRIVATE -Wl,-z,nodelete,-z,defs,-Bsymbolic,--exclude-libs,ALL)
        if(NOT given_UNVERSIONED)
            target_link_options(${target} PRIVATE -Wl,--default-symver)
        endif()

        set(release ${CMAKE_CURRENT_SOURCE_DIR}/releases/${major}.c)
        if(EXISTS ${release})
            target_sources(${target} PRIVATE ${release})
            set_source_files_properties(${release} PROPERTIES COMPILE_OPTIONS ${own_names})
            file(STRINGS ${release} replaced REGEX "^OLDER")
            list(TRANSFORM replaced REPLACE "^[A-Z_]+\\(([A-Za-z0-9]+),.*" "OMIT_\\1")
            target_compile_definitions(${target} PRIVATE ${replaced})
        endif()
    endforeach()
endfunction()
