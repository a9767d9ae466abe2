pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
target_link_libraries(crashdb_ingest PRIVATE PkgConfig::isal)
