physd_server_layer(physd_formats)
target_link_libraries(physd_formats PUBLIC physd_sim PRIVATE PkgConfig::xxhash)
