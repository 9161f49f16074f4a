add_executable(e2e_test
  client_test.cc
  daemon.cc
  examples_test.cc
  physctl_test.cc
  pinball_test.cc
  process.cc)
target_include_directories(e2e_test PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(e2e_test
  PRIVATE physd::client absl::strings GTest::gmock_main)
target_compile_definitions(e2e_test PRIVATE
  PHYSD_PATH="$<TARGET_FILE:physd>"
  PHYSCTL_PATH="$<TARGET_FILE:physctl>"
  EXAMPLE_SCENES_PATH="${PROJECT_SOURCE_DIR}/examples/scenes")
add_dependencies(e2e_test physd physctl)
set_target_properties(e2e_test PROPERTIES UNITY_BUILD ON)
target_compile_options(e2e_test PRIVATE -O0)
gtest_discover_tests(e2e_test)
