find_package(PkgConfig REQUIRED)
pkg_check_modules(OpenBLAS REQUIRED IMPORTED_TARGET openblas)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS routines.h)
heddle_stand_in(cublas USES cuda base PkgConfig::OpenBLAS m)
