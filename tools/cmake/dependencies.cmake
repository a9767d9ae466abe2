find_package(Threads REQUIRED)
find_package(absl REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(tomlplusplus REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(git2 REQUIRED IMPORTED_TARGET libgit2)
pkg_check_modules(icu REQUIRED IMPORTED_TARGET icu-uc)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(pq REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(pqxx REQUIRED IMPORTED_TARGET libpqxx)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
# Some re2.pc files ask for an older language standard.
set_property(TARGET PkgConfig::re2 PROPERTY INTERFACE_COMPILE_OPTIONS "")

# The demangler links without the rest of LLVM, so LLVM's own CMake package is not needed.
file(GLOB llvm_prefixes /usr/lib/llvm-*)
list(SORT llvm_prefixes COMPARE NATURAL ORDER DESCENDING)
find_library(LLVM_DEMANGLE libLLVMDemangle.a PATHS ${llvm_prefixes} PATH_SUFFIXES lib REQUIRED)
cmake_path(GET LLVM_DEMANGLE PARENT_PATH llvm_lib)
cmake_path(GET llvm_lib PARENT_PATH llvm_prefix)
add_library(llvm_demangle STATIC IMPORTED)
set_target_properties(llvm_demangle PROPERTIES IMPORTED_LOCATION ${LLVM_DEMANGLE}
                      INTERFACE_INCLUDE_DIRECTORIES ${llvm_prefix}/include)
