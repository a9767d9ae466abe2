pkg_check_modules(pq REQUIRED IMPORTED_TARGET libpq)
target_link_libraries(crashdb_schema PRIVATE PkgConfig::pq)

# Builds of libpqxx 7 are C++17, and lack the exception constructors that their headers declare
# under C++20.
if(pqxx_VERSION VERSION_LESS 8)
  set_source_files_properties(schema/connection.cc PROPERTIES COMPILE_OPTIONS -std=c++17)
endif()
