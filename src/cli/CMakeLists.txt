file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(heddle ${sources})
target_link_libraries(heddle PRIVATE debug_session report toolkit device elf)
add_dependencies(heddle heddle-dwarf heddle-loader heddle-host heddle-exec heddle-build-loader cuda cudart)
