find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(physd_client STATIC ${sources})
add_library(physd::client ALIAS physd_client)
target_include_directories(physd_client
  PUBLIC include
  PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(physd_client
  PUBLIC physd_proto absl::statusor
  PRIVATE physd_grpc absl::base absl::cleanup absl::cord absl::strings
          nlohmann_json::nlohmann_json)
# Library headers are most of the compile time, so they are parsed once.
set_target_properties(physd_client PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(physd_client PRIVATE $<$<CONFIG:Release>:-O1>)
