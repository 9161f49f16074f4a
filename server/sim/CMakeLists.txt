physd_server_layer(physd_sim FOLDERS commands components)
target_link_libraries(physd_sim
  PUBLIC physd_codec absl::flat_hash_set)
# As in the engine, or a query would give other bits on a processor that fuses.
target_compile_options(physd_sim PRIVATE -ffp-contract=off)
