find_package(Boost 1.81 CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)

add_library(physd_http STATIC connections.cc grpc_web.cc routes.cc web_call.cc)
target_link_libraries(physd_http PUBLIC physd_gate)
physd_build_as_unit(physd_http)

# Beast is slow to compile, so it is kept apart from all that changes.
add_library(physd_http_server STATIC server.cc)
target_link_libraries(physd_http_server
  PUBLIC physd_http
  PRIVATE absl::cleanup Boost::headers OpenSSL::SSL)
target_compile_options(physd_http_server PRIVATE $<$<CONFIG:Release>:-O1>)
