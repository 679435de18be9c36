function(debug_part name)
    cmake_parse_arguments(PARSE_ARGV 1 given "" "" "FOLDERS;USES")
    list(TRANSFORM given_FOLDERS APPEND /*.c)
    file(GLOB sources CONFIGURE_DEPENDS ${given_FOLDERS})
    add_library(${name} STATIC ${sources})
    target_link_libraries(${name} PUBLIC ${given_USES})
endfunction()

debug_part(debug_common FOLDERS common USES ptx)
debug_part(debug_dwarf FOLDERS dwarf USES debug_common dw elf)
# Inside the program, and inside the command.
debug_part(debug_agent FOLDERS trails state values why agent USES debug_common check toolkit)
debug_part(debug_session FOLDERS session USES debug_dwarf report toolkit edit)

# A plug-in, so that only a program under the debugger has libdw loaded into it.
add_library(heddle-dwarf MODULE dwarf/scopes.c)
target_link_options(heddle-dwarf PRIVATE -Wl,-z,defs,--exclude-libs,ALL)
target_link_libraries(heddle-dwarf PRIVATE debug_dwarf)
