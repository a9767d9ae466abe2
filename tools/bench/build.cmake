add_executable(bench_generate tools/bench/generate.cc)
target_link_libraries(bench_generate PRIVATE crashdb_support)
