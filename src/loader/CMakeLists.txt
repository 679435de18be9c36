# The dynamic linker loads these apart from the program, where no sanitizer's runtime can be.
add_compile_options(-fno-sanitize=all)
add_link_options(-fno-sanitize=all)

# Their few helpers are compiled again, since the libraries that have them may be instrumented.
set(helpers cache.c cache_size.c channel.c error.c file.c process.c)
list(TRANSFORM helpers PREPEND ../base/)
add_library(loader_helpers STATIC ${helpers} ../toolkit/cubins.c)
target_compile_definitions(loader_helpers PRIVATE XXH_INLINE_ALL)
target_compile_options(loader_helpers PRIVATE -ffunction-sections)
target_link_options(loader_helpers INTERFACE -Wl,--gc-sections,-z,defs,-Bsymbolic)

add_library(heddle-loader MODULE audit.c ptxas.c)
target_link_libraries(heddle-loader PRIVATE loader_helpers)

# A wrapper needs NVIDIA's library by a name that audit.c knows, and an empty one lends it that name.
foreach(name nvrtc nvJitLink)
    foreach(major 12 13)
        set(file lib${name}.so.${major})
        set(wrapper wrapper-${name}${major})
        add_library(${wrapper}-needs SHARED wrappers/empty.c)
        set_target_properties(${wrapper}-needs PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${major}.vendor)
        add_library(${wrapper} MODULE wrappers/${name}.c wrappers/wrapped.c)
        set_target_properties(${wrapper} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${major}.wrapper)
        target_compile_definitions(${wrapper} PRIVATE WRAPPED_LIBRARY="${file}.vendor"
                                   WRAPPED_MAJOR=${major})
        target_link_options(${wrapper} PRIVATE -Wl,-soname,${file},--default-symver,--no-as-needed)
        target_link_libraries(${wrapper} PRIVATE loader_helpers ${wrapper}-needs)
        add_dependencies(heddle-loader ${wrapper})
    endforeach()
endforeach()

file(GLOB host_sources CONFIGURE_DEPENDS host/*.c)
add_library(heddle-host MODULE ${host_sources})

add_library(heddle-build-loader MODULE build_audit.c)
target_link_libraries(heddle-build-loader PRIVATE toolkit)
target_link_options(heddle-build-loader PRIVATE -Wl,--exclude-libs,ALL)

file(GLOB exec_sources CONFIGURE_DEPENDS exec/*.c)
add_library(heddle-exec MODULE ${exec_sources})
target_compile_options(heddle-exec PRIVATE -Wno-nonnull-compare)
target_link_libraries(heddle-exec PRIVATE loader_helpers)
target_link_options(heddle-exec PRIVATE -Wl,-z,now)
