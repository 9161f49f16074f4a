add_library(test_mirror STATIC mirror.cc)
target_include_directories(test_mirror PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(test_mirror PUBLIC physd_proto GTest::gtest)
target_compile_options(test_mirror PRIVATE -O0)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "/mirror[.]cc$")
add_executable(server_tests ${sources})
target_link_libraries(server_tests
  PRIVATE physd_rpc physd_grpc physd_health test_mirror GTest::gmock_main)
target_compile_definitions(server_tests
  PRIVATE PHYSD_PROGRAM="$<TARGET_FILE:physd>")
add_dependencies(server_tests physd)
target_compile_options(server_tests PRIVATE -O0)
set_target_properties(server_tests
  PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
gtest_discover_tests(server_tests)
