physd_server_layer(physd_server_base)
target_link_libraries(physd_server_base
  PUBLIC physd::core physd_proto absl::cord absl::flat_hash_map absl::flat_hash_set absl::strings)
