find_package(OpenSSL REQUIRED)

add_library(physd_access STATIC endpoint.cc  listener.cc tcp_counters.cc
  tls.cc tokens.cc)
target_link_libraries(physd_access PUBLIC physd_service PRIVATE OpenSSL::SSL)
physd_build_as_unit(physd_access)
# Only the kernel's tcp.h has the counters, and it clashes with libc's.
set_source_files_properties(tcp_counters.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
