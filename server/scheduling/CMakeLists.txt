find_package(prometheus-cpp CONFIG REQUIRED)

physd_server_layer(physd_scheduling)
target_link_libraries(physd_scheduling
  PUBLIC physd_simulation prometheus-cpp::core Threads::Threads)
