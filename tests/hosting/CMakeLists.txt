# These use no gRPC, so ThreadSanitizer can judge them.
file(GLOB sources CONFIGURE_DEPENDS *_test.cc)
add_executable(hosting_tests ${sources} ${PROJECT_SOURCE_DIR}/server/program/machine.cc)
target_link_libraries(hosting_tests PRIVATE physd_service GTest::gmock_main)
target_compile_options(hosting_tests PRIVATE -O0)
set_target_properties(hosting_tests
  PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
gtest_discover_tests(hosting_tests PROPERTIES LABELS threads)
