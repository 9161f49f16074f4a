find_package(SQLite3 REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

add_custom_command(
  OUTPUT stored.pb.cc stored.pb.h
  COMMAND protobuf::protoc --cpp_out=${PROJECT_BINARY_DIR}
          --proto_path=${PROJECT_SOURCE_DIR} server/durability/storage/stored.proto
  DEPENDS stored.proto
  COMMENT "Generating the stored messages' C++ code")
add_library(physd_stored STATIC stored.pb.cc)
target_include_directories(physd_stored SYSTEM PUBLIC ${PROJECT_BINARY_DIR})
target_link_libraries(physd_stored PUBLIC protobuf::libprotobuf)
target_compile_options(physd_stored PRIVATE -w -O1)

add_library(physd_storage STATIC connection.cc database.cc item_codec.cc store.cc)
target_include_directories(physd_storage PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(physd_storage
  PUBLIC physd_scheduling physd_stored absl::statusor Threads::Threads
  PRIVATE absl::strings SQLite::SQLite3 PkgConfig::xxhash PkgConfig::zstd)
physd_build_as_unit(physd_storage)
