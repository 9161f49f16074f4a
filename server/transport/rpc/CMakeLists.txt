add_custom_command(
  OUTPUT health.pb.cc health.pb.h
  COMMAND protobuf::protoc --cpp_out=${PROJECT_BINARY_DIR}
          --proto_path=${PROJECT_SOURCE_DIR} server/transport/rpc/health.proto
  DEPENDS health.proto
  COMMENT "Generating the health service's C++ code")
add_library(physd_health STATIC health.pb.cc)
target_include_directories(physd_health SYSTEM PUBLIC ${PROJECT_BINARY_DIR})
target_link_libraries(physd_health PUBLIC protobuf::libprotobuf)
target_compile_options(physd_health PRIVATE -w -O1)

add_custom_command(
  OUTPUT reflection.pb.cc reflection.pb.h
  COMMAND protobuf::protoc --cpp_out=${PROJECT_BINARY_DIR}
          --proto_path=${PROJECT_SOURCE_DIR} server/transport/rpc/reflection.proto
  DEPENDS reflection.proto
  COMMENT "Generating the reflection service's C++ code")
add_library(physd_reflection STATIC reflection.pb.cc)
target_include_directories(physd_reflection SYSTEM PUBLIC ${PROJECT_BINARY_DIR})
target_link_libraries(physd_reflection PUBLIC protobuf::libprotobuf)
target_compile_options(physd_reflection PRIVATE -w -O0)

add_library(physd_rpc STATIC credentials.cc health.cc peers.cc queue.cc
  raw_service.cc reactor.cc reflection.cc server.cc service.cc)
target_link_libraries(physd_rpc
  PUBLIC physd_gate
  PRIVATE physd_health physd_reflection gRPC::grpc++)
physd_build_as_unit(physd_rpc)
