add_library(physd_rpc STATIC server.cc streams.cc)
target_link_libraries(physd_rpc
  PUBLIC physd_runtime
  PRIVATE physd_grpc gRPC::grpc++_reflection)
physd_build_as_unit(physd_rpc)
