# The dynamic linker loads these apart from the program, where no sanitizer's runtime can be.
add_compile_options(-fno-sanitize=all)
add_link_options(-fno-sanitize=all)

add_library(heddle-loader MODULE audit.c)

file(GLOB host_sources CONFIGURE_DEPENDS host/*.c)
add_library(heddle-host MODULE ${host_sources})

add_library(heddle-build-loader MODULE build_audit.c)
target_link_libraries(heddle-build-loader PRIVATE toolkit)
target_link_options(heddle-build-loader PRIVATE -Wl,--exclude-libs,ALL)
