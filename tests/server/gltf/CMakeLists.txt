add_executable(gltf_test
  bodies_test.cc
  files_test.cc
  joints_test.cc
  meshes_test.cc
  shapes_test.cc
  test_file.cc)
target_link_libraries(gltf_test PRIVATE physd_gltf absl::strings GTest::gmock_main)
set_target_properties(gltf_test PROPERTIES UNITY_BUILD ON)
target_compile_options(gltf_test PRIVATE -O0)
gtest_discover_tests(gltf_test)
