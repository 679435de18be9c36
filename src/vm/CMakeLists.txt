file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX /isa/simd/)
add_library(vm STATIC ${sources})
target_link_libraries(vm PUBLIC ptx device m)
target_compile_options(vm PRIVATE -fno-strict-aliasing)

# These handlers are compiled once for each width of vector; decode.c picks one at run time.
file(GLOB instructions CONFIGURE_DEPENDS isa/simd/*.c)
function(add_instructions variant)
    add_library(vm_${variant} OBJECT ${instructions})
    target_compile_definitions(vm_${variant} PRIVATE VECTORS=${variant})
    target_compile_options(vm_${variant} PRIVATE -O3 -fno-strict-aliasing -fno-math-errno
                           -fno-trapping-math ${ARGN})
    target_sources(vm PRIVATE $<TARGET_OBJECTS:vm_${variant}>)
endfunction()

add_instructions(baseline)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    add_instructions(avx2 -march=x86-64-v3)
    add_instructions(avx512 -march=x86-64-v4 -mprefer-vector-width=512)
endif()
