find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc commands/*.cc ../base/*.cc ../codec/*.cc
  ../frames/*.cc ../formats/*.cc ../formats/json/*.cc)
add_library(physd_scene STATIC ${sources})
target_include_directories(physd_scene PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(physd_scene
  PUBLIC physd::core physd_gltf physd_proto absl::btree absl::flat_hash_map
         absl::flat_hash_set absl::strings
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::xxhash)
physd_build_as_unit(physd_scene)
