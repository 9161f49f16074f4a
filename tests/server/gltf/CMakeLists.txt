find_package(nlohmann_json REQUIRED)

add_executable(gltf_test
  bodies_test.cc
  files_test.cc
  godot_test.cc
  joints_test.cc
  meshes_test.cc
  messages_test.cc
  shapes_test.cc
  test_file.cc)
target_link_libraries(gltf_test
  PRIVATE physd_simulation physd_import absl::strings nlohmann_json::nlohmann_json GTest::gmock_main)
set_target_properties(gltf_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(gltf_test PRIVATE -O0)
gtest_discover_tests(gltf_test)
