find_package(benchmark REQUIRED)
find_package(hwy REQUIRED)

add_executable(bench_kernels kernels.cc)
target_link_libraries(bench_kernels PRIVATE physd_world benchmark::benchmark_main)
target_compile_options(bench_kernels PRIVATE -O2)

if(PHYSD_BUILD_SERVER)
  add_executable(bench_steps steps.cc)
  target_link_libraries(bench_steps PRIVATE physd_scene hwy::hwy)
  target_compile_options(bench_steps PRIVATE -O1)
endif()
