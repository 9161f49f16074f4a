file(GLOB stems CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} physd/v1/*.proto)
list(TRANSFORM stems REPLACE "[.]proto$" "")
set(service physd/v1/world_service)
list(TRANSFORM stems APPEND .proto OUTPUT_VARIABLE protos)
list(TRANSFORM stems APPEND .pb.cc OUTPUT_VARIABLE sources)
list(TRANSFORM stems APPEND .pb.h OUTPUT_VARIABLE headers)

# For a browser, messages that work by reflection are slower but much less to download. A
# step writes only events, so those are generated again in the usual way.
if(EMSCRIPTEN)
  set(mode code_size:)
  set(for_speed COMMAND protobuf::protoc --cpp_out=${CMAKE_CURRENT_BINARY_DIR}
                physd/v1/event.proto physd/v1/geometry.proto)
endif()
add_custom_command(
  OUTPUT ${sources} ${headers}
  COMMAND protobuf::protoc --cpp_out=${mode}${CMAKE_CURRENT_BINARY_DIR} ${protos}
  ${for_speed}
DEPENDS ${protos}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Generating the API's C++ code")

# One translation unit, since Protobuf's headers are most of each file's cost.
# Every generated file has two static arrays with the same names.
set(includes "")
foreach(source IN LISTS sources)
  string(MAKE_C_IDENTIFIER ${source} suffix)
  string(APPEND includes
         "#define schemas schemas_${suffix}\n"
         "#define file_default_instances instances_${suffix}\n"
         "#include \"${source}\"\n"
         "#undef schemas\n"
         "#undef file_default_instances\n")
endforeach()
file(GENERATE OUTPUT messages.cc CONTENT "${includes}")

add_library(physd_proto STATIC ${CMAKE_CURRENT_BINARY_DIR}/messages.cc ${headers})
target_include_directories(physd_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(physd_proto PUBLIC protobuf::libprotobuf)

target_compile_options(physd_proto PRIVATE -w -g0 $<IF:$<BOOL:${EMSCRIPTEN}>,-Oz,-O1>)

if(TARGET gRPC::grpc++)
  add_custom_command(
    OUTPUT ${service}.grpc.pb.cc ${service}.grpc.pb.h
    COMMAND protobuf::protoc --grpc_out=${CMAKE_CURRENT_BINARY_DIR}
            --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>
            ${service}.proto
    DEPENDS ${protos}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Generating the API's gRPC code")
  add_library(physd_grpc STATIC ${service}.grpc.pb.cc)
  target_link_libraries(physd_grpc PUBLIC physd_proto gRPC::grpc++)
  target_compile_options(physd_grpc PRIVATE -w -O1 -g0)
endif()

# Protobuf's headers add members to maps under ThreadSanitizer, which the
# system's library lacks. The standard library must still know of it.
if(CMAKE_CXX_FLAGS MATCHES "sanitize=thread")
  target_compile_options(protobuf::libprotobuf INTERFACE -U__SANITIZE_THREAD__ -D_GLIBCXX_TSAN=1)
endif()
