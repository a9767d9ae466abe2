cmake_minimum_required(VERSION 3.22)
project(crashdb VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Crash deduplication database with a bisect helper")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  unset(CMAKE_CXX_COMPILER_LAUNCHER CACHE)
endif()

option(BUILD_TESTING "Build the tests and benchmarks" ON)
set(CRASHDB_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

add_compile_options(-Wall -Wextra)
# Warnings are errors with the compiler that CI uses. A newer one's must not stop an install.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.")
  add_compile_options(-Werror)
endif()
add_compile_options(-Wno-missing-field-initializers)
add_link_options(LINKER:--as-needed)
if(CRASHDB_SANITIZE)
  add_compile_options(-fsanitize=${CRASHDB_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${CRASHDB_SANITIZE})
endif()

include(tools/cmake/dependencies.cmake)
include(tools/cmake/layers.cmake)

crashdb_layer(support PUBLIC absl::statusor absl::strings absl::str_format absl::time
              absl::flat_hash_map absl::flat_hash_set absl::cleanup absl::function_ref
              Threads::Threads PRIVATE PkgConfig::icu PkgConfig::re2 PkgConfig::xxhash)
crashdb_layer(signature PUBLIC crashdb_support PkgConfig::re2
              PRIVATE llvm_demangle tomlplusplus::tomlplusplus)
crashdb_layer(schema PUBLIC crashdb_signature PRIVATE PkgConfig::pqxx PkgConfig::pq)
crashdb_layer(ingest PUBLIC crashdb_schema nlohmann_json::nlohmann_json
              PRIVATE PkgConfig::archive PkgConfig::icu PkgConfig::isal pugixml::pugixml)
crashdb_layer(bisect PUBLIC crashdb_ingest PRIVATE PkgConfig::git2)

# Builds of libpqxx 7 are C++17, and lack the exception constructors that their headers declare
# under C++20.
if(pqxx_VERSION VERSION_LESS 8)
  set_source_files_properties(schema/connection.cc PROPERTIES COMPILE_OPTIONS -std=c++17)
endif()

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS tools/crashdb/*.cc)
add_executable(crashdb ${cli_sources})
crashdb_expose(crashdb tools PRIVATE)
target_link_libraries(crashdb PRIVATE crashdb_bisect CLI11::CLI11)
target_compile_definitions(crashdb PRIVATE CRASHDB_VERSION="${PROJECT_VERSION}")

include(tools/cmake/package.cmake)
include(tools/bench/build.cmake)
if(BUILD_TESTING)
  enable_testing()
  include(tools/cmake/tests.cmake)
endif()
