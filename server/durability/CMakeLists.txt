physd_server_layer(physd_durability)
target_link_libraries(physd_durability
  PUBLIC physd_streaming physd_storage PRIVATE PkgConfig::xxhash)
