find_package(glm REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(physd_gltf STATIC
  accessors.cc
  buffer_source.cc
  container.cc
  foreign_files.cc
  geometry.cc
  godot.cc
  godot_joints.cc
  implicit_shapes.cc
  import.cc
  joint_description.cc
  joints.cc
  json.cc
  json_errors.cc
  meshes.cc
  motion.cc
  nodes.cc
  scene_builder.cc
  surfaces.cc
  transform.cc)
target_include_directories(physd_gltf PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(physd_gltf
  PUBLIC physd_proto absl::statusor
  PRIVATE absl::flat_hash_set absl::strings glm::glm
          nlohmann_json::nlohmann_json)
# Library headers are most of the compile time, so they are parsed once.
set_target_properties(physd_gltf PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(physd_gltf PRIVATE $<$<CONFIG:Release>:-O1>)
