find_package(PkgConfig REQUIRED)
pkg_check_modules(OpenBLAS REQUIRED IMPORTED_TARGET openblas lapacke)
heddle_folder(standins_dense standins_common PkgConfig::OpenBLAS)
