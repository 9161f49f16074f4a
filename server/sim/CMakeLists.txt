physd_server_layer(physd_sim FOLDERS commands components)
target_link_libraries(physd_sim
  PUBLIC physd_codec absl::flat_hash_set)
