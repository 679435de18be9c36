file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
file(GLOB_RECURSE device_sources CONFIGURE_DEPENDS *.cu *.cuh ${PROJECT_SOURCE_DIR}/include/*.cuh)

# NVRTC compiles the device sources at run time, so they travel inside the library, each under the
# name by which the others include it.
set(rows "")
foreach(path IN LISTS device_sources)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${path})
    string(REGEX REPLACE "^(src|include)/" "" name ${name})
    string(MAKE_C_IDENTIFIER ${name} identifier)
    string(APPEND rows "SOURCE(${identifier}, \"${name}\", \"${path}\")\n")
endforeach()
file(CONFIGURE OUTPUT sources.def CONTENT "${rows}" @ONLY)
set_source_files_properties(core/sources.c PROPERTIES OBJECT_DEPENDS "${device_sources}")

# Heddle's own programs link the objects, and so reach the internals too.
add_library(kernels OBJECT ${sources})
target_link_libraries(kernels PUBLIC base cuda_headers m)
target_include_directories(kernels PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(kernels PRIVATE USUAL_TOOLKIT="${HEDDLE_USUAL_TOOLKIT}")

add_library(libheddle SHARED)
target_link_libraries(libheddle PRIVATE kernels)
target_link_options(libheddle PRIVATE -Wl,-z,nodelete,-z,defs,--exclude-libs,ALL)
set_target_properties(libheddle PROPERTIES OUTPUT_NAME heddle SOVERSION 0
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
