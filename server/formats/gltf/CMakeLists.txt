find_package(glm REQUIRED)
find_package(nlohmann_json REQUIRED)

physd_server_layer(physd_gltf)
target_link_libraries(physd_gltf
  PUBLIC physd_server_base
  PRIVATE absl::flat_hash_set glm::glm nlohmann_json::nlohmann_json)
target_compile_options(physd_gltf PRIVATE $<$<CONFIG:Release>:-O1>)
# As in the engine, or a file would give another scene on a processor that fuses.
target_compile_options(physd_gltf PRIVATE -ffp-contract=off)
