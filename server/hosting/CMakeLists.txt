physd_server_layer(physd_hosting)
target_link_libraries(physd_hosting
  PUBLIC physd_durability)
