find_package(OpenSSL REQUIRED)

add_library(physd_access STATIC byte_counters.cc endpoint.cc listener.cc
  socket_file.cc sockets.cc tls.cc tokens.cc)
target_link_libraries(physd_access
  PUBLIC physd_service
  PRIVATE absl::cleanup OpenSSL::SSL)
physd_build_as_unit(physd_access)
# Only the kernel's tcp.h has the counters, and it clashes with libc's.
set_source_files_properties(byte_counters.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
