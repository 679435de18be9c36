include(Entries.cmake)
heddle_api(driver vm check profile events toolkit)

add_library(cuda SHARED ${CMAKE_CURRENT_BINARY_DIR}/entries.c)
# It has threads and signal handlers, so it must never be unloaded.
target_link_options(cuda PRIVATE -Wl,-z,nodelete,-z,defs,-Bsymbolic,--exclude-libs,ALL)
target_link_libraries(cuda PRIVATE driver_own)
set_target_properties(cuda PROPERTIES SOVERSION 1)
