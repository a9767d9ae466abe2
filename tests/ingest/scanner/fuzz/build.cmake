# Every build compiles the target, so that it cannot rot. Only the script beside it links libFuzzer.
add_library(scanner_fuzz_target OBJECT ${CMAKE_CURRENT_LIST_DIR}/scanner_fuzzer.cc)
target_link_libraries(scanner_fuzz_target PUBLIC crashdb_ingest)
if(CRASHDB_SANITIZE MATCHES fuzzer)
  add_executable(scanner_fuzzer)
  target_link_libraries(scanner_fuzzer PRIVATE scanner_fuzz_target)
  target_link_options(scanner_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
