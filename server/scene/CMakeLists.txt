find_package(nlohmann_json REQUIRED)

add_library(physd_scene STATIC
  batch.cc
  changes.cc
  describe.cc
  draft.cc
  errors.cc
  field_paths.cc
  frames.cc
  json_reader.cc
  json_scalars.cc
  json_writer.cc
  model.cc
  queries.cc
  read_messages.cc
  records.cc
  scene_file.cc
  shape_cache.cc
  simulation.cc
  write_messages.cc)
target_include_directories(physd_scene PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(physd_scene
  PUBLIC physd::core physd_gltf physd_proto absl::flat_hash_map absl::strings
  PRIVATE nlohmann_json::nlohmann_json)
physd_build_as_unit(physd_scene)
