add_library(physd_gate STATIC gate.cc handler.cc methods.cc port_metrics.cc
  streams.cc uploads.cc)
target_link_libraries(physd_gate PUBLIC physd_access physd_service)
physd_build_as_unit(physd_gate)
