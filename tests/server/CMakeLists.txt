file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(server_tests ${sources})
target_link_libraries(server_tests
  PRIVATE physd_rpc physd_grpc physd_health GTest::gmock_main)
target_compile_definitions(server_tests
  PRIVATE PHYSD_PROGRAM="$<TARGET_FILE:physd>")
add_dependencies(server_tests physd)
target_compile_options(server_tests PRIVATE -O0)
set_target_properties(server_tests
  PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
gtest_discover_tests(server_tests)
