# These use no gRPC, so ThreadSanitizer can judge them.
file(GLOB sources CONFIGURE_DEPENDS *_test.cc)
add_executable(runtime_tests ${sources} ${PROJECT_SOURCE_DIR}/server/program/machine.cc)
target_link_libraries(runtime_tests PRIVATE physd_runtime GTest::gmock_main)
target_compile_options(runtime_tests PRIVATE -O0)
set_target_properties(runtime_tests
  PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
gtest_discover_tests(runtime_tests PROPERTIES LABELS threads)
