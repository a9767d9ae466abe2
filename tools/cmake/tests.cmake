find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# Tests spend their time in the product, so compiling them quickly matters more than their speed.
set(test_options -O0)

# What tests share: every file in tests/common.
file(GLOB common_sources CONFIGURE_DEPENDS tests/common/*.cc)
add_library(test_common STATIC ${common_sources})
crashdb_expose(test_common tests PUBLIC)
target_link_libraries(test_common PUBLIC crashdb_bisect GTest::gtest rapidcheck)
target_compile_options(test_common PUBLIC ${test_options})
set_source_files_properties(tests/common/paths.cc PROPERTIES COMPILE_DEFINITIONS
  "CRASHDB_BINARY=\"${PROJECT_BINARY_DIR}/crashdb\";CRASHDB_SOURCE=\"${PROJECT_SOURCE_DIR}\"")

# Each folder that holds *_test.cc files is one program: tests/ingest/source is test_ingest_source.
# Its tests carry the same name as their CTest label.
file(GLOB_RECURSE test_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} tests/*_test.cc)
list(TRANSFORM test_files REPLACE "/[^/]*$" "" OUTPUT_VARIABLE test_folders)
list(REMOVE_DUPLICATES test_folders)
foreach(folder IN LISTS test_folders)
  string(REGEX REPLACE "^tests" "test" name ${folder})
  string(REPLACE "/" "_" name ${name})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE test_common GTest::gtest_main)
  add_dependencies(${name} crashdb)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES LABELS ${name} TIMEOUT 600)
endforeach()

# Tests that are not GoogleTest programs declare themselves.
file(GLOB_RECURSE test_scripts CONFIGURE_DEPENDS tests/build.cmake)
foreach(script IN LISTS test_scripts)
  include(${script})
endforeach()
