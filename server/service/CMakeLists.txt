physd_server_layer(physd_service)
target_link_libraries(physd_service
  PUBLIC physd_hosting physd_import)
target_compile_definitions(physd_service
  PUBLIC PHYSD_VERSION="${PROJECT_VERSION}")
