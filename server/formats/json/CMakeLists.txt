find_package(nlohmann_json REQUIRED)

physd_server_layer(physd_json)
target_link_libraries(physd_json
  PUBLIC physd_sim
  PRIVATE physd_gltf nlohmann_json::nlohmann_json)
