add_executable(bench_generate tools/bench/generate.cc)
target_link_libraries(bench_generate PRIVATE crashdb_support)

add_executable(bisect_simulation tools/bench/bisect_simulation.cc tests/common/simulated_bisection.cc)
crashdb_expose(bisect_simulation tests PRIVATE)
target_link_libraries(bisect_simulation PRIVATE crashdb_bisect)
