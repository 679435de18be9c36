# What every target shares: the language, the warnings and the layout of the build folder.
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Libraries that stand in for NVIDIA's stay off the usual search path.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/heddle)

# Results must not depend on whether the host's compiler fuses a multiply with an add.
add_compile_options(-Wall -Wextra -Werror -Wno-unused-parameter -Wno-missing-field-initializers
                    -ffp-contract=off)
if(NOT PROJECT_IS_TOP_LEVEL)
    # Inside another project, the virtual GPU must still be fast, and a new warning must not stop it.
    add_compile_options(-O2 -Wno-error)
endif()
add_compile_definitions(_GNU_SOURCE HEDDLE_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)

option(HEDDLE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
if(HEDDLE_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
    add_link_options(-fsanitize=address,undefined)
    # Last on the line, so that it overrides each folder's level: optimising instrumented code is slow.
    string(APPEND CMAKE_C_COMPILE_OBJECT " -Og -Wno-error")
endif()

# Makes the C files in and below the current folder a static library, which may use the other
# arguments.
function(heddle_folder name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
    add_library(${name} STATIC ${sources})
    target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# The build folder has the shape of an installed tree, so `heddle run` finds libheddle's headers.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/hooks ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/python SYMBOLIC)
